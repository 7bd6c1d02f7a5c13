package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools/mcp"
	"github.com/assay-agent/assay/llm"
)

type mcpArgs struct {
	Query     string          `json:"query,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Resource  string          `json:"resource,omitempty"`
}

// mcpTool is the one tool through which all of the servers' tools are reached,
// so that the tool list stays the same whatever the servers do.
func mcpTool(w *Workspace) Tool {
	tool := declare(w, spec[mcpArgs]{
		name:        "mcp",
		description: "Use MCP servers. query (words, or a server's name) finds tools and their arguments; tool calls one; resource reads a URI.",
		subject:     func(args mcpArgs) string { return cmp.Or(args.Tool, args.Query, args.Resource) },
		missing:     func() bool { return w.MCP == nil || w.MCP.Empty() },
		effect: func(ctx context.Context, args mcpArgs) (effect, error) {
			switch {
			case args.Tool != "":
				return args.call(ctx, w)
			case args.Resource != "":
				return args.read(ctx, w)
			}
			return harmless(func() (agent.Result, error) {
				text, err := w.MCP.Search(ctx, args.Query)
				return w.mcpResult(mcp.Content{Text: text}, err)
			}), nil
		},
	})
	// Skills name a server's tool as mcp__SERVER__TOOL, and models then call it so.
	tool.guarded.Adopt = func(call llm.ToolCall) (string, bool) {
		arguments, err := json.Marshal(mcpArgs{Tool: call.Name, Arguments: json.RawMessage(call.Arguments)})
		return string(arguments), err == nil && strings.Contains(call.Name, "__") && !tool.missing()
	}
	return tool
}

func (args mcpArgs) call(ctx context.Context, w *Workspace) (effect, error) {
	// Models often write an object that has no schema as a string of JSON.
	var quoted string
	if len(args.Arguments) == 0 || json.Unmarshal(args.Arguments, &quoted) == nil {
		args.Arguments = json.RawMessage(cmp.Or(strings.TrimSpace(quoted), "{}"))
	}
	var shown bytes.Buffer
	if args.Arguments[0] != '{' || json.Indent(&shown, args.Arguments, "", "  ") != nil {
		return nil, errors.New(`"arguments" must be a JSON object`)
	}
	tool, err := w.MCP.Tool(ctx, args.Tool)
	if err != nil {
		return nil, err
	}
	call := func() (agent.Result, error) { return w.mcpResult(tool.Call(ctx, args.Arguments, w.reporter(ctx))) }
	return callingServer{server: tool.Server, tool: tool.Name, sent: shown.String(), then: call}, nil
}

// read reads unasked only what the server itself has listed: any other URI can
// name any file, or carry data away.
func (args mcpArgs) read(ctx context.Context, w *Workspace) (effect, error) {
	resource, err := w.MCP.Resource(ctx, args.Resource)
	if err != nil {
		return nil, err
	}
	read := func() (agent.Result, error) { return w.mcpResult(resource.Read(ctx)) }
	if resource.Listed && w.Guard.Mode() != guard.Plan {
		return harmless(read), nil
	}
	return callingServer{server: resource.Server, tool: resource.Server + "__resources", sent: resource.URI, resource: true, then: read}, nil
}

func (w *Workspace) mcpResult(content mcp.Content, err error) (agent.Result, error) {
	if err != nil {
		return agent.Result{}, err
	}
	// Redact before cutting: half of a secret would not be recognised.
	text := w.Guard.Redactor().RedactOutput(content.Text)
	note := words.Count(strings.Count(strings.TrimSpace(text), "\n")+1, "line", "lines")
	text = w.Fit(text)
	if content.Images != nil && !w.Model().Sees() {
		text, content.Images = text+"\n[images left out: this model cannot see]", nil
	}
	var images []llm.Image
	for _, data := range content.Images {
		if picture, _, err := FitImage(data); err != nil {
			text += fmt.Sprintf("\n[left out: an image that %v]", err)
		} else {
			images = append(images, picture)
		}
	}
	if text == "" && content.Images == nil {
		text = "(no output)"
	}
	return agent.Result{Text: text, Images: images, IsError: content.IsError, Detail: Detail{Note: note}}, nil
}

// Fit cuts text to the budget of a result, and says where the whole is.
func (w *Workspace) Fit(text string) string {
	size := w.Budget() - noteRoom
	if len(text) <= size {
		return text
	}
	return fmt.Sprintf("%s\n[cut from %d bytes; %s]", words.FirstPage(text, size), len(text), keepResult(w, text))
}

// keepResult saves text where the model may read it, and says where.
func keepResult(w *Workspace, text string) string {
	folder := guard.OutputFolder(w.Dirs)
	_ = os.MkdirAll(folder, 0o700) // the next step reports a failure
	file, err := os.CreateTemp(folder, "mcp-*.txt")
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "the rest could not be saved: " + err.Error()
	}
	return "read or grep the whole in " + file.Name()
}
