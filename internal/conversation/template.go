package conversation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Fill returns the text of an expanded template, with the output of its commands
// and the files that it names with @. The template may come with a clone, so each
// of those is a call such as the model could make, under the same guard and hooks.
// What typed names is left for [Conversation.Say] to attach.
func (c *Conversation) Fill(ctx context.Context, parts []prompt.Part, typed string) (string, error) {
	c.chooseTools()
	var text, attached strings.Builder
	named := mentions(c.workspace.Dirs, typed)
	for _, part := range parts {
		if part.IsCommand {
			text.WriteString(c.callForTemplate(ctx, "bash", templateArgs{Command: part.Text}))
			continue
		}
		text.WriteString(part.Text)
		if part.IsVerbatim {
			continue
		}
		for _, m := range mentions(c.workspace.Dirs, part.Text) {
			if slices.Contains(named, m) {
				continue
			}
			named = append(named, m)
			args := templateArgs{Path: m.path, Offset: m.first}
			if m.last > 0 {
				args.Limit = m.last - m.first + 1
			}
			fmt.Fprintf(&attached, "\n\n[attached: %s]\n%s", m.path, c.callForTemplate(ctx, "read", args))
		}
	}
	return strings.TrimSpace(text.String()) + attached.String(), ctx.Err()
}

// templateArgs are those of bash and read that a template can set.
type templateArgs struct {
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
	Offset  int    `json:"offset,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

// callForTemplate returns a call's output, or why there is none.
func (c *Conversation) callForTemplate(ctx context.Context, name string, args templateArgs) string {
	arguments, _ := json.Marshal(args) // it holds only strings and numbers
	call := llm.ToolCall{ID: "template", Name: name, Arguments: string(arguments)}
	runner := agent.Agent{Tools: c.agent.Tools, Hooks: agent.Hooks{BeforeTool: func(ctx context.Context, call *llm.ToolCall) (*agent.Result, error) {
		return nil, c.hooks.beforeCall(ctx, call)
	}}}
	result := runner.Call(ctx, call)
	switch detail, _ := result.Detail.(tools.Detail); {
	case detail.Command == nil && result.IsError:
		return fmt.Sprintf("[%s: %s]", args.Command+args.Path, result.Text)
	case detail.Command != nil && detail.Command.Exit == 0:
		return strings.TrimSpace(detail.Command.Output(result.Text))
	}
	return result.Text
}
