// This program embeds assay's loop, with a tool and a hook of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/openai"
)

type shoutArgs struct {
	Text string `json:"text" help:"What to shout"`
}

func main() {
	shout := agent.NewTool("shout", "Put text in capitals.", func(_ context.Context, args shoutArgs) (agent.Result, error) {
		return agent.Result{Text: strings.ToUpper(args.Text)}, nil
	})
	a := agent.Agent{
		Provider: llm.WithRetry(openai.NewChat(llm.Endpoint{BaseURL: os.Args[1]})),
		Tools:    []agent.Tool{shout},
		Hooks: agent.Hooks{BeforeTool: func(_ context.Context, call *llm.ToolCall) (*agent.Result, error) {
			fmt.Println("calling", call.Name)
			return nil, nil // lets the call through
		}},
	}

	conversation := &agent.Memory{Model: llm.Model{ID: os.Args[2]}}
	conversation.Say("Shout hello.")
	reply, err := a.Run(context.Background(), conversation)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Message.Text())
}
