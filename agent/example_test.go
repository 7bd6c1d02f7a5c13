package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

type sumArgs struct {
	A int `json:"a"`
	B int `json:"b"`
}

func sumTool() agent.Tool {
	return agent.NewTool("sum", "Add two numbers.", func(_ context.Context, args sumArgs) (agent.Result, error) {
		return agent.Result{Text: strconv.Itoa(args.A + args.B)}, nil
	})
}

// model calls sum, and repeats what it gets.
var model = llmtest.Provider(func(r llmtest.Request) llmtest.Reply {
	if r.LastResult() == "" {
		return llmtest.Call("sum", `{"a":2,"b":3}`)
	}
	return llmtest.Say("The tool says: " + r.LastResult())
})

func Example() {
	a := agent.Agent{Provider: model, Tools: []agent.Tool{sumTool()}}

	conversation := &agent.Memory{System: "You do sums."}
	conversation.Say("What is 2 + 3?")
	reply, err := a.Run(context.Background(), conversation)
	fmt.Println(reply.Message.Text(), err)
	// Output: The tool says: 5 <nil>
}

func ExampleHooks() {
	a := agent.Agent{Provider: model, Tools: []agent.Tool{sumTool()}}
	a.Hooks.BeforeTool = func(_ context.Context, call *llm.ToolCall) (*agent.Result, error) {
		return nil, errors.New(call.Name + " is not allowed today")
	}

	conversation := &agent.Memory{}
	conversation.Say("What is 2 + 3?")
	reply, _ := a.Run(context.Background(), conversation)
	fmt.Println(reply.Message.Text())
	// Output: The tool says: sum is not allowed today
}
