package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func answer(body string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, body) }
}

func TestGPTGoesOverResponsesWhereThatIsServed(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	for id, want := range map[string]llm.API{"gpt-6.2-sol": llm.Responses, "team/gpt-5.5": llm.Responses, "gpt-oss-120b": llm.ChatCompletions} {
		must(t, w.send(w.open(w.registry(), "gateway:"+id), readTool))
		equal(t, id, w.server.Last().API, want)
	}
	for _, status := range []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusBadRequest} {
		w := newWorld(t)
		w.gateway("http://localhost:1/v1")
		refusals := 0
		w.others = map[string]http.HandlerFunc{"/v1/responses": func(out http.ResponseWriter, _ *http.Request) {
			refusals++
			out.WriteHeader(status)
		}}
		connection := w.open(w.registry(), "gateway:gpt-5.5")
		must(t, w.send(connection, readTool))
		must(t, w.send(connection, readTool))
		equal(t, "refusals", refusals, 1)
		equal(t, "API", connection.Model().API, llm.ChatCompletions)
	}
}

func TestAPolicyRefusalIsNotSentAgainInAnyForm(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	w.server.Play(llmtest.Replies(llmtest.Reply{Status: http.StatusBadRequest, Body: `{"error": {"code": "bio_policy", "message": "no effort to help"}}`}))
	equal(t, "kind", llm.KindOf(w.send(w.open(w.registry(), "gateway:gpt-6.2-sol"))), llm.KindPolicy)
	equal(t, "requests", len(w.server.Requests()), 1)
}

func TestAModelThatIsNamedAloneGoesToAProviderThatIsSetUp(t *testing.T) {
	w := newWorld(t, "OPENROUTER_API_KEY="+exportedKey, "AZURE_OPENAI_API_KEY="+exportedKey, "AZURE_OPENAI_ENDPOINT=https://mine.openai.azure.com/")
	reg := w.registry()
	for _, c := range [][3]string{
		{"sonnet", "", "openrouter " + catalog.Catalog{}.Default(catalog.OpenRouter)},
		{"Sonnet", "anthropic", "anthropic " + catalog.Catalog{}.Default(catalog.Anthropic)},
		{"gpt-6.1-sol", "", "azure gpt-6.1-sol"},
		{"gpt-6.1-sol", "chatgpt", "chatgpt gpt-6.1-sol"},
	} {
		connection, err := reg.Open(t.Context(), c[0], c[1])
		must(t, err)
		equal(t, c[0]+" from "+c[1], connection.Model().Provider+" "+connection.Model().ID, c[2])
	}
	must(t, w.send(w.open(reg, "azure:my-deployment")))
	equal(t, "Azure's address", strings.Contains(fmt.Sprint(w.urls()), "https://mine.openai.azure.com/openai/v1/responses"), true)
}

func (w *world) urls() (urls []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.sent {
		urls = append(urls, r.URL.String())
	}
	return urls
}

func TestVertexHasAWayToEachKindOfModel(t *testing.T) {
	w := newWorld(t, "GOOGLE_CLOUD_PROJECT=p", "GOOGLE_OAUTH_ACCESS_TOKEN="+exportedKey)
	const base = "/v1/projects/p/locations/global"
	w.others = map[string]http.HandlerFunc{
		base + "/publishers/anthropic/models/claude-opus-5-6:streamRawPredict": answer(`{"content": []}`),
		base + "/endpoints/openapi/chat/completions":                           answer(`{"choices": [{}]}`),
	}
	for _, id := range []string{"claude-opus-5-6", "google/gemini-4-argon"} {
		must(t, w.send(w.open(w.registry(), "vertex:"+id)))
	}
}

func TestANewModelIsKnownFromTheListOfTheLastRun(t *testing.T) {
	w := newWorld(t, "ANTHROPIC_API_KEY="+exportedKey)
	w.others = map[string]http.HandlerFunc{"/v1/models": answer(`{"data": [{"id": "claude-opus-9", "max_input_tokens": 2000000,
		"capabilities": {"effort": {"low": {"supported": true}, "high": {"supported": true}}}}]}`)}
	first := w.open(w.registry(), "anthropic:claude-opus-9")
	equal(t, "the family's window", first.Model().ContextWindow, 1_000_000)
	must(t, w.send(first))
	equal(t, "thinks", strings.Contains(string(w.server.Last().Body), "adaptive"), true)
	<-first.inspected

	next := w.open(w.registry(), "anthropic:claude-opus-9").Model()
	equal(t, "the listed window", next.ContextWindow, 2_000_000)
	equal(t, "the highest level", next.Level(llm.ThinkingMax), llm.ThinkingHigh)
}

func TestTheWindowThatOllamaIsAskedFor(t *testing.T) {
	const large = `{"model_info": {"general.architecture": "x", "x.context_length": 262144}`
	for name, c := range map[string]struct {
		shown, loaded, env, entry string
		memory, want              int
	}{
		"by default":          {shown: large + "}", loaded: "4096", want: 32_768},
		"a small model":       {shown: strings.Replace(large, "262144", "8192", 1) + "}", want: 8192},
		"its Modelfile's":     {shown: large + `, "parameters": "stop   x\nnum_ctx     65536"}`, want: 65_536},
		"as it is loaded":     {shown: large + "}", loaded: "131072", want: 131_072},
		"the user's variable": {shown: large + "}", env: "OLLAMA_CONTEXT_LENGTH=16000", want: 16_000},
		"the user's entry":    {shown: large + "}", entry: `{"id": "m", "provider": "ollama", "api": "openai-completions", "contextWindow": 100000}`, want: 100_000},
		"in the cloud":        {shown: large + `, "remote_host": "h"}`, want: 262_144},
		"short of memory":     {shown: large + "}", memory: 10_000, want: 8192},
	} {
		w := newWorld(t, c.env)
		w.write("models.json", "["+c.entry+"]")
		w.others = map[string]http.HandlerFunc{"/api/show": answer(c.shown), "/api/ps": answer(`{"models": [{"name": "m:latest", "context_length": ` + c.loaded + `}]}`)}
		w.server.Play(func(r llmtest.Request) llmtest.Reply {
			if c.memory > 0 && r.Window > c.memory {
				return llmtest.Reply{Status: http.StatusInternalServerError, Body: `{"error": "cudaMalloc failed: out of memory"}`}
			}
			return llmtest.Say("done")
		})
		connection := w.open(w.registry(), "ollama:m")
		must(t, w.send(connection))
		equal(t, name, w.server.Last().Window, c.want)
		equal(t, name+", as compaction sees it", connection.Model().ContextWindow, c.want)
		equal(t, "sampling is overridden", strings.Contains(string(w.server.Last().Body), "temperature"), false)
	}
}

func TestOllamaUnderAnotherNameIsNotSentALongRequestThatItWouldCut(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	w.others = map[string]http.HandlerFunc{"/api/show": answer(`{}`), "/api/ps": answer(`{"models": []}`)}
	connection := w.open(w.registry(), "gateway:m")
	<-connection.inspect()
	_, err := llm.Complete(t.Context(), connection, llm.Request{Messages: []*llm.Message{llm.UserText(strings.Repeat("word ", 5000))}})
	must(t, err)
	equal(t, "window", w.server.Last().Window, ollamaWindow)
}

func TestALongRequestWaitsOnlyUntilTheServerIsKnownNotToBeOllama(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	firstTwoOfARun := func() string {
		connection, before := w.open(w.registry(), "gateway:m"), len(w.sent)
		_, err := llm.Complete(t.Context(), connection, llm.Request{Messages: []*llm.Message{llm.UserText(strings.Repeat("word ", 5000))}})
		must(t, err)
		<-connection.inspect()
		return w.sent[before].URL.Path + " " + w.sent[before+1].URL.Path
	}
	w.others = map[string]http.HandlerFunc{"/api/ps": http.NotFound}
	equal(t, "the first run", firstTwoOfARun(), "/api/ps /v1/chat/completions")
	equal(t, "the second", firstTwoOfARun(), "/v1/chat/completions /api/ps")
	w.others = map[string]http.HandlerFunc{"/api/show": answer(`{}`), "/api/ps": answer(`{"models": []}`)}
	firstTwoOfARun()
	equal(t, "once Ollama has been seen there", firstTwoOfARun(), "/api/ps /api/show")
}

func TestAShortNameDoesNotLeadToACloudLoginMeantForOtherWork(t *testing.T) {
	w := newWorld(t, exported, "AWS_PROFILE=work", "GOOGLE_CLOUD_PROJECT=work")
	for _, name := range []string{"sonnet", catalog.Catalog{}.Default(catalog.Anthropic)} {
		equal(t, name, w.open(w.registry(), name).Model().Provider, catalog.Anthropic)
	}
}

func TestLMStudioGivesTheWindowOfALoadedModel(t *testing.T) {
	w := newWorld(t)
	w.others = map[string]http.HandlerFunc{
		"/v1/models":     answer(`{"data": [{"id": "text-embedding"}, {"id": "m"}]}`),
		"/api/v0/models": answer(`{"data": [{"id": "m", "max_context_length": 131072, "loaded_context_length": 20000}]}`),
	}
	chooser := w.start(Start{Flags: Flags{Provider: "lmstudio"}})
	must(t, chooser.Prepare(t.Context()))
	equal(t, "window", chooser.Chosen().Model().ContextWindow, 20_000)
}

func TestOnlyAVendorThatReportsItsBillNeedsNoPrice(t *testing.T) {
	w := newWorld(t)
	for name, priced := range map[string]bool{"openrouter:openrouter/auto": true, "groq:maker/new": false} {
		equal(t, name, w.open(w.registry(), name).Model().Cost != nil, priced)
	}
}

func TestOpenRoutersDialectStaysAtOpenRouter(t *testing.T) {
	w := newWorld(t, exported, "GROQ_API_KEY="+exportedKey, "OPENROUTER_API_KEY="+exportedKey)
	w.gateway("http://localhost:1/v1")
	for provider, want := range map[string]bool{"openrouter": true, "groq": false, "gateway": false} {
		must(t, w.send(w.open(w.registry(), provider+":openai/gpt-oss-120b")))
		equal(t, provider, strings.Contains(string(w.server.Last().Body), `"reasoning":{`), want)
	}
}
