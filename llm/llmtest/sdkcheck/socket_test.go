package sdkcheck

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
	ours "github.com/assay-agent/assay/llm/openai"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestResponsesOverWebSocket(t *testing.T) {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(llmtest.Reply{Reasoning: "Hm.", Text: "One."}, llmtest.Say("Two.")))
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL+"/v1"), option.WithAPIKey("key"))
	socket, err := client.Responses.Connect(t.Context(), responses.ResponseConnectionOptions{})
	must(t, err)
	defer socket.Abort()
	create := responses.ResponsesClientEventResponseCreateParam{Model: "m", Store: openai.Bool(false)}
	create.Input.OfResponse = &responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("hi", "user")}
	for _, want := range []string{"One.", "Two."} {
		must(t, socket.Create(t.Context(), create))
		response, err := socket.FinalResponse(t.Context())
		must(t, err)
		check(t, server.Breaches(), response.OutputText(), want)
		create.PreviousResponseID = openai.String(response.ID)
	}
	check(t, nil, server.Last().Text(), "hi\nOne.\nhi\n")

	create.PreviousResponseID = openai.String("resp_1")
	must(t, socket.Create(t.Context(), create))
	event, err := socket.Recv(t.Context())
	refusal, _ := event.AsAny().(responses.ResponsesServerEventResponseWsError)
	check(t, err, fmt.Sprint(refusal.Status, refusal.Error.Code), "400previous_response_not_found")
}

// The SDK's type for the client's event must have each field that assay sends.
func TestOurMessagesAreTheSDKs(t *testing.T) {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(reply))
	defer server.Close()
	sockets := ours.NewSockets(nil)
	defer sockets.Close()
	provider := ours.NewResponses(llm.Endpoint{BaseURL: server.URL + "/v1"})
	provider.UseSockets(sockets)
	req := llm.Request{
		Model: llm.Model{ID: "gpt-6.2-sol", Reasoning: true}, System: "Be brief.", CacheKey: "session", MaxTokens: 1000,
		Tools: []llm.Tool{{Name: "read", Description: "Read."}}, Messages: []*llm.Message{llm.UserText("hi")},
	}
	must(t, provider.Warm(t.Context(), req.Model))
	for _, previous := range []string{"", "resp_1"} {
		done, err := llm.Complete(t.Context(), provider, req)
		must(t, err)
		req.Messages = append(req.Messages, done.Message, llm.UserText("go on"))

		sent := server.Last().Message
		var typed responses.ResponsesClientEventResponseCreateParam
		must(t, json.Unmarshal(sent, &typed))
		check(t, nil, typed.PreviousResponseID.Value, previous)
		again, err := json.Marshal(typed)
		must(t, err)
		var before, after map[string]any
		if json.Unmarshal(sent, &before) != nil || json.Unmarshal(again, &after) != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("sent %s\nwhich the SDK reads as %s", sent, again)
		}
	}
}
