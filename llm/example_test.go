package llm_test

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/llmtest"
)

func Example() {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(llmtest.Say("Paris, of course.")))
	defer server.Close()

	// Without a BaseURL, this is Anthropic's own server.
	provider := llm.WithRetry(anthropic.New(llm.Endpoint{BaseURL: server.URL, Key: llm.StaticKey("key")}))
	request := llm.Request{
		Model:    llm.Model{ID: "claude-sonnet-4-5"},
		Messages: []*llm.Message{llm.UserText("What is the capital of France?")},
	}
	for event, err := range provider.Stream(context.Background(), request) {
		if err != nil {
			fmt.Println(llm.KindOf(err), err)
			return
		}
		switch event := event.(type) {
		case llm.TextDelta:
			fmt.Print(event.Text)
		case llm.Done:
			fmt.Printf(" (%d tokens)\n", event.Usage.Output)
		}
	}
	// Output: Paris, of course. (8 tokens)
}
