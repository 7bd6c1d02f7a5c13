// Package sdkcheck has the vendors' own SDKs read the scripted server, so that
// it is known to be faithful. It is a module of its own, to keep them out of assay's.
package sdkcheck

import (
	"fmt"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/assay-agent/assay/llm/llmtest"
)

var reply = llmtest.Reply{Reasoning: "Let me think.", Text: "Two reads, then."}.And("read", `{"path":"a,b"}`).And("ls", `{}`)

func serve(t *testing.T) string {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(reply))
	t.Cleanup(server.Close)
	return server.URL
}

func check(t *testing.T, err error, got, want string) {
	t.Helper()
	if err != nil || got != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestChatCompletions(t *testing.T) {
	client := openai.NewClient(option.WithBaseURL(serve(t)+"/v1"), option.WithAPIKey("key"))
	stream := client.Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hi")},
	})
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	if len(whole.Choices) == 0 {
		t.Fatal(stream.Err())
	}
	got := whole.Choices[0].Message.Content
	for _, call := range whole.Choices[0].Message.ToolCalls {
		got += call.Function.Name + call.Function.Arguments
	}
	check(t, stream.Err(), fmt.Sprint(got, whole.Choices[0].FinishReason, whole.Usage.PromptTokens), `Two reads, then.read{"path":"a,b"}ls{}tool_calls8`)
}

func TestResponses(t *testing.T) {
	client := openai.NewClient(option.WithBaseURL(serve(t)+"/v1"), option.WithAPIKey("key"))
	stream := client.Responses.NewStreaming(t.Context(), responses.ResponseNewParams{Model: "m", Input: responses.ResponseNewParamsInputUnion{
		OfInputItemList: responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("hi", "user")},
	}})
	var got string
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseReasoningSummaryTextDeltaEvent:
			got += event.Delta
		case responses.ResponseTextDeltaEvent:
			got += event.Delta
		case responses.ResponseFunctionCallArgumentsDeltaEvent:
			got += event.Delta
		case responses.ResponseCompletedEvent:
			got += fmt.Sprint(event.Response.OutputText(), event.Response.Output[2].Name, event.Response.Usage.InputTokens)
		case nil:
			t.Errorf("unknown event %s", stream.Current().RawJSON())
		}
	}
	check(t, stream.Err(), got, `Let me think.Two reads, then.{"path":"a,b"}{}Two reads, then.read8`)
}

func TestMessages(t *testing.T) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(serve(t)), anthropicoption.WithAPIKey("key"))
	params := anthropic.MessageNewParams{Model: "m", MaxTokens: 100, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("hi"))}}
	stream := client.Messages.NewStreaming(t.Context(), params)
	var whole anthropic.Message
	for stream.Next() {
		if err := whole.Accumulate(stream.Current()); err != nil {
			t.Fatal(err)
		}
	}
	var got string
	for _, block := range whole.Content {
		got += block.Thinking + block.Text + block.Name + string(block.Input)
	}
	check(t, stream.Err(), fmt.Sprint(got, whole.StopReason, whole.Usage.InputTokens), `Let me think.Two reads, then.read{"path":"a,b"}ls{}tool_use8`)

	// The server takes back what the SDK makes of its reply.
	params.Messages = append(params.Messages, whole.ToParam(), anthropic.NewUserMessage(
		anthropic.NewToolResultBlock(whole.Content[2].ID, "a", false), anthropic.NewToolResultBlock(whole.Content[3].ID, "b", false)))
	if _, err := client.Messages.New(t.Context(), params); err != nil {
		t.Error(err)
	}
}

func TestConverse(t *testing.T) {
	client := bedrockruntime.New(bedrockruntime.Options{BaseEndpoint: new(serve(t)), Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("id", "secret", "")})
	out, err := client.ConverseStream(t.Context(), &bedrockruntime.ConverseStreamInput{ModelId: new("m"), Messages: []types.Message{
		{Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: "hi"}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for event := range out.GetStream().Events() {
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockStart:
			got += *event.Value.Start.(*types.ContentBlockStartMemberToolUse).Value.Name
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			switch delta := event.Value.Delta.(type) {
			case *types.ContentBlockDeltaMemberText:
				got += delta.Value
			case *types.ContentBlockDeltaMemberToolUse:
				got += *delta.Value.Input
			}
		case *types.ConverseStreamOutputMemberMessageStop:
			got += string(event.Value.StopReason)
		case *types.ConverseStreamOutputMemberMetadata:
			got += fmt.Sprint(*event.Value.Usage.InputTokens)
		}
	}
	check(t, out.GetStream().Err(), got, `Two reads, then.read{"path":"a,b"}ls{}tool_use8`)
}
