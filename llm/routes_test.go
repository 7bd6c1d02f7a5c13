package llm_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/bedrock"
	"github.com/assay-agent/assay/llm/llmtest"
)

func wantSent(t *testing.T, sent string, has, lacks []string) {
	t.Helper()
	for _, text := range has {
		if !strings.Contains(sent, text) {
			t.Errorf("%s is missing from %s", text, sent)
		}
	}
	for _, text := range lacks {
		if strings.Contains(sent, text) {
			t.Errorf("%s is in %s", text, sent)
		}
	}
}

func (c *canned) sent() string {
	body, _ := io.ReadAll(c.last.Body)
	return fmt.Sprint(c.last.URL, c.last.Header, string(body))
}

func TestPrices(t *testing.T) {
	list := &llm.Cost{Input: 2, Output: 10, Tier: &llm.Tier{Above: 272_000, Cost: llm.Cost{Input: 4, Output: 15, CachedRead: 1}}}
	for usage, want := range map[llm.Usage]float64{
		{Input: 272_000}: 0.544,
		{Input: 200_000, CacheRead: 100_000, Output: 100_000}: 2.4,
		{Input: 400_000, Billed: 0.25}:                        0.25,
	} {
		if got := list.Of(usage); got != want {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

func TestAToolWithAGrammarTakesFreeText(t *testing.T) {
	arguments := `{"input":"*** Begin Patch\n+if a < b {\n*** End Patch"}`
	for _, plan := range []bool{false, true} {
		server, req := serve(t, llmtest.Reply{Reasoning: "hm"}.And("patch", arguments)), hello(llm.Responses)
		req.Tools, req.Model.Compat.ChatGPTPlan = append(req.Tools[:1:1], llm.Tool{Name: "patch", Grammar: "start: /.+/"}), plan
		events, done, err := collect(t.Context(), providerFor(llm.Responses, llm.Endpoint{BaseURL: server.URL}), req)
		if err != nil {
			t.Fatal(err)
		}
		ready, _ := events[len(events)-2].(llm.CallReady)
		progress, _ := events[len(events)-3].(llm.CallDelta)
		if ready.Call.Arguments != arguments || progress.Name != "patch" || progress.Text != "Patch" {
			t.Fatalf("got %+v", events)
		}
		req.Messages = append(req.Messages, done.Message, llm.UserMessage(llm.ToolResult{CallID: ready.Call.ID, Text: "applied"}))
		for _, api := range apis {
			if _, err := llm.Complete(t.Context(), providerFor(api, llm.Endpoint{BaseURL: server.URL}), req); err != nil {
				t.Errorf("%s: %v", api, err)
			}
			if custom := strings.Contains(string(server.Last().Body), "custom_tool_call_output"); custom != (api == llm.Responses) {
				t.Errorf("%s got %s", api, server.Last().Body)
			}
		}
	}
}

func TestAChatGPTPlanGetsOnlyWhatItTakes(t *testing.T) {
	server, req := answering(""), hello(llm.Responses)
	req.Model.Compat.ChatGPTPlan, req.Model.ID, req.NoStream, req.MaxTokens, req.Temperature = true, "next", true, 100, new(0.5)
	_, _ = llm.Complete(t.Context(), server.provider(llm.Responses), req)
	wantSent(t, server.sent(), []string{`"stream":true`, `"store":false`, `"type":"namespace"`}, []string{"max_output_tokens", "temperature"})
}

func TestClaudeByTokenAndOnVertex(t *testing.T) {
	server := answering("")
	e := llm.Endpoint{BaseURL: "http://127.0.0.1:1", Client: &http.Client{Transport: server}, Key: llm.StaticKey("Bearer t"), Header: http.Header{"X-Team": {"blue"}}}
	_, _ = llm.Complete(t.Context(), anthropic.New(e), hello(llm.Messages))
	wantSent(t, server.sent(), []string{"[Bearer t]", "X-Team:[blue]", `"eager_input_streaming":true`}, []string{"X-Api-Key"})

	e.Key = llm.StaticKey("t")
	_, _ = llm.Complete(t.Context(), anthropic.NewVertex(e), hello(llm.Messages))
	wantSent(t, server.sent(), []string{"[Bearer t]", "/publishers/anthropic/models/claude-opus-5-5:streamRawPredict", "vertex-2023-10-16"}, []string{`"model"`})
}

func TestAnApplicationProfileIsLookedUpInItsOwnRegion(t *testing.T) {
	for answer, has := range map[string][]string{
		`{"models":[{"modelArn":"arn:aws:bedrock:ap-northeast-1::foundation-model/anthropic.claude-sonnet-5-5"}]}`: {"cachePoint", "adaptive"},
		`{"message":"not allowed"}`: {"cachePoint"},
	} {
		server, req := answering(answer), hello(llm.Converse)
		req.Model.ID = "arn:aws:bedrock:ap-northeast-1:1:application-inference-profile/abc"
		_, _ = llm.Complete(t.Context(), bedrock.New(llm.Endpoint{Client: &http.Client{Transport: server}}), req)
		wantSent(t, server.sent(), append(has, "https://bedrock-runtime.ap-northeast-1.amazonaws.com/", "/ap-northeast-1/bedrock/aws4_request"), nil)
	}
}

func TestMistralGetsOtherModelsCallsUnderShortIDs(t *testing.T) {
	server, req := answering(""), hello(llm.ChatCompletions)
	req.Model.Provider = "mistral"
	req.Messages = append(req.Messages, &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.ToolCall{ID: "toolu_long_one", Name: "read"}}})
	_, _ = llm.Complete(t.Context(), server.provider(llm.ChatCompletions), req)
	wantSent(t, server.sent(), []string{`"id":"000000000"`, `"tool_call_id":"000000000"`}, []string{"toolu", "reasoning_content"})
}

// pause is a silence in a body, which the request's end cuts short.
type pause struct{ server *canned }

func (p pause) Read([]byte) (int, error) {
	select {
	case <-time.After(12 * time.Minute):
		return 0, io.EOF
	case <-p.server.last.Context().Done():
		return 0, p.server.last.Context().Err()
	}
}

func TestOnlyAToolCallMayBeSilentForLong(t *testing.T) {
	for start, outlasted := range map[string]bool{calls(`{"id":"1","function":{"name":"read"}}`): true, delta(`"content":"a"`): false} {
		synctest.Test(t, func(t *testing.T) {
			server := new(canned)
			server.body = func() io.Reader {
				return io.MultiReader(strings.NewReader(sse(start)), pause{server}, strings.NewReader(sse(stop)))
			}
			if _, err := llm.Complete(t.Context(), server.provider(llm.ChatCompletions), hello(llm.ChatCompletions)); (err == nil) != outlasted {
				t.Errorf("after %s: %v", start, err)
			}
		})
	}
}

func TestBedrockGoesByTheEnvironmentThatItIsHanded(t *testing.T) {
	server, home := serve(t), t.TempDir()
	if err := os.CopyFS(home, fstest.MapFS{
		".aws/config":      {Data: []byte("[profile work]\nregion = ap-south-1\n")},
		".aws/credentials": {Data: []byte("[work]\naws_access_key_id = AKIDWORK\naws_secret_access_key = secret\n")},
	}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_REGION", "")
	for want, env := range map[string]map[string]string{
		`AKIDWORK/\d+/ap-south-1/`: {"AWS_PROFILE": "work", "AWS_ENDPOINT_URL": server.URL},
		`AKIDHANDED/\d+/sa-east-1/`: {"AWS_PROFILE": "work", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.URL,
			"AWS_ACCESS_KEY_ID": "AKIDHANDED", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "sa-east-1"},
	} {
		env["HOME"], env["USERPROFILE"] = home, home
		// Whatever address the provider settles on, only the test's server is dialled.
		client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}}}
		p := bedrock.New(llm.Endpoint{Client: client, Getenv: func(name string) string { return env[name] }})
		if _, err := llm.Complete(t.Context(), p, hello(llm.Converse)); err != nil {
			t.Fatal(err)
		}
		if signed := server.Last().Header.Get("Authorization"); !regexp.MustCompile(want).MatchString(signed) {
			t.Errorf("%v signed with %s", env, signed)
		}
	}
}
