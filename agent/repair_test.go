package agent_test

import (
	"context"
	"testing"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

type viewArgs struct {
	Path     string `json:"path" alias:"file_path"`
	FromLine int    `json:"from_line,omitempty"`
	All      bool   `json:"all,omitempty"`
}

func viewTool() agent.Tool {
	return agent.NewTool("view", "", func(_ context.Context, args viewArgs) (agent.Result, error) {
		return agent.Result{Text: args.Path}, nil
	})
}

func TestOnlyWhatIsCertainIsRepaired(t *testing.T) {
	for written, want := range map[string]string{
		`{"path":"a&b","from_line":"2","all":"True"}`:     `{"all":true,"from_line":2,"path":"a&b"}`,
		`{"filePath":7,"fromLine":2.0,"description":"x"}`: `{"from_line":2,"path":"7"}`,
		`"{\"path\":\"a\"}"`:                              `{"path":"a"}`,
		`{"path":"a","file_path":"b"}`:                    "",
		`{"path":"a","from_line":2.5}`:                    "",
		`{"path":"a","dry_run":true}`:                     "",
		`{"path":"a", "all":true}`:                        "",
		`{"path":`:                                        "",
	} {
		got := agent.Repair([]agent.Tool{viewTool()}, llm.ToolCall{Name: "View", Arguments: written})
		if got.Name != "view" || want != "" && got.Arguments != want || want == "" && got.Arguments != written {
			t.Errorf("%s became %+v", written, got)
		}
	}
}

func TestNoSpellingGetsPastAHook(t *testing.T) {
	var hooked llm.ToolCall
	a := &agent.Agent{Provider: llmtest.Provider(llmtest.Replies(llmtest.Call("VIEW", `{"file_path":"a"}`))), Tools: []agent.Tool{viewTool()}}
	a.Hooks.BeforeTool = func(_ context.Context, call *llm.ToolCall) (*agent.Result, error) {
		hooked = *call
		return nil, nil
	}
	if got, _, err := run(t.Context(), a); err != nil || got[0] != "a" || hooked.Name != "view" || hooked.Arguments != `{"path":"a"}` {
		t.Errorf("got %q, %v; the hook saw %+v", got, err, hooked)
	}
}
