package coding_test

import (
	"context"
	"fmt"
	"log"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/coding"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/openai"
)

// A program calls [coding.Main] first, and can then put a model to work.
func Example() {
	project, err := coding.Open(coding.Options{Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	defer project.Close()

	conversation := project.NewConversation(llm.Model{ID: "qwen3-coder"})
	conversation.Say("Make the tests pass.")
	a := agent.Agent{Provider: openai.NewChat(llm.Endpoint{BaseURL: "http://localhost:8080/v1"}), Tools: conversation.Tools}
	reply, err := a.Run(context.Background(), conversation)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(reply.Message.Text())
}
