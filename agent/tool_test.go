package agent_test

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

type place struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
}

type step struct {
	Mode  string `json:"mode" enum:"add,drop"`
	Steps []step `json:"steps,omitempty"`
}

type planArgs struct {
	place
	Line  string           `json:"line,omitempty"`
	Steps []step           `json:"steps,omitempty"`
	Named map[string]place `json:"named,omitempty"`
	Tags  []string         `json:"tags,omitempty" enum:"a,b"`
	When  time.Time        `json:"when,omitzero"`
	Data  []byte           `json:"data,omitempty" help:"The file"`
	Host  *netip.Addr      `json:"host,omitempty"`
}

func planTool() agent.Tool {
	return agent.NewTool("plan", "", func(_ context.Context, args planArgs) (agent.Result, error) {
		return agent.Result{Text: fmt.Sprintf("ran %s %s %d %s", args.Path, args.Line, args.When.Year(), args.Data)}, nil
	})
}

func TestSchemaFollowsEncodingJSON(t *testing.T) {
	const want = `{"type":"object","properties":{"path":{"type":"string"},"line":{"type":"string"},` +
		`"steps":{"type":"array","items":{"type":"object","properties":{"mode":{"type":"string","enum":["add","drop"]},` +
		`"steps":{"type":"array","items":{"type":"object"}}},"required":["mode"]}},` +
		`"named":{"type":"object"},"tags":{"type":"array","items":{"type":"string","enum":["a","b"]}},` +
		`"when":{"type":"string","format":"date-time"},"data":{"type":"string","description":"The file (base64)"},` +
		`"host":{"type":"string"}},"required":["path"]}`
	if got := string(planTool().Schema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSchemaOfTypesThatHoldThemselves(t *testing.T) {
	type list []list
	type table map[string]table
	type Chain struct {
		*Chain
		List  list  `json:"list"`
		Table table `json:"table"`
	}
	tool := agent.NewTool("chain", "", func(context.Context, Chain) (agent.Result, error) { return agent.Result{}, nil })
	if _, err := tool.Run(t.Context(), llm.ToolCall{Arguments: `{"list":[[[]]],"table":{"a":{"b":{}}}}`}); err != nil {
		t.Error(err)
	}
}

func TestArgumentsAreCheckedAtEveryDepth(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"path":"p","line":"x","when":"2020-01-02T03:04:05Z","data":"aGk="}`: "ran p x 2020 hi",
		`{}`:                         `"path" is missing`,
		`{"path":"p","steps":[{}]}`:  `"steps[0].mode" is missing`,
		`{"path":"p","steps":[1]}`:   `must be of type object, not number`,
		`{"path":"p","tags":["c"]}`:  `"tags[0]" must be one of a, b`,
		`{"path":"p","when":"soon"}`: `steps?: [{mode: string, steps?: [object]}]`,
		`{"path":"p","named":{"n":{"path":"q","lines":1}}}`:                `there is no argument "named.n.lines"`,
		`{"path":"p","steps":[{"mode":"add","steps":[{"mode":"other"}]}]}`: `"steps[0].steps[0].mode" must be one of add, drop`,
	} {
		result, err := planTool().Run(t.Context(), llm.ToolCall{Arguments: arguments})
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func explode() { panic("oops") }

func TestAPanicLeavesItsStackForTheHostAlone(t *testing.T) {
	crash := agent.NewTool("crash", "", func(context.Context, struct{}) (agent.Result, error) { explode(); return agent.Result{}, nil })
	for name, hooks := range map[string]agent.Hooks{
		"the tool":   {},
		"BeforeTool": {BeforeTool: func(context.Context, *llm.ToolCall) (*agent.Result, error) { explode(); return nil, nil }},
		"AfterTool":  {AfterTool: func(context.Context, llm.ToolCall, *agent.Result) { explode() }},
	} {
		var stack string
		a := &agent.Agent{Provider: llmtest.Provider(llmtest.Replies(llmtest.Call("crash", ""))), Tools: []agent.Tool{crash}, Hooks: hooks}
		a.OnEvent = func(event agent.Event) {
			if finished, ok := event.(agent.ToolFinished); ok {
				stack = finished.Result.Stack
			}
		}
		got, _, err := run(t.Context(), a)
		if err != nil || len(got) != 1 || got[0] != "the crash tool crashed: oops" || !strings.Contains(stack, "explode") {
			t.Errorf("in %s: got %q, %v, and the stack %q", name, got, err, stack)
		}
	}
}
