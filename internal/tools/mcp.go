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
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

type mcpArgs struct {
	Query     string          `json:"query,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Resource  string          `json:"resource,omitempty"`
}

// MCPTool returns the one tool through which all of the hub's are reached, so
// that the tool list stays the same whatever the servers do.
func (w *Workspace) MCPTool(hub *mcp.Hub) agent.Tool {
	const description = "Use MCP servers. query (words, or a server's name) finds tools and their arguments; tool calls one; resource reads a URI."
	return agent.NewTool("mcp", description, func(ctx context.Context, args mcpArgs) (agent.Result, error) {
		var content mcp.Content
		var err error
		switch {
		case args.Tool != "":
			content, err = w.callMCP(ctx, hub, args)
		case args.Resource != "":
			content, err = w.readMCP(ctx, hub, args.Resource)
		default:
			content.Text, err = hub.Search(ctx, args.Query)
		}
		if err != nil {
			return agent.Result{}, err
		}
		return w.mcpResult(content), nil
	})
}

func (w *Workspace) callMCP(ctx context.Context, hub *mcp.Hub, args mcpArgs) (mcp.Content, error) {
	// Models often write an object that has no schema as a string of JSON.
	var quoted string
	if len(args.Arguments) == 0 || json.Unmarshal(args.Arguments, &quoted) == nil {
		args.Arguments = json.RawMessage(cmp.Or(strings.TrimSpace(quoted), "{}"))
	}
	var shown bytes.Buffer
	if args.Arguments[0] != '{' || json.Indent(&shown, args.Arguments, "", "  ") != nil {
		return mcp.Content{}, errors.New(`"arguments" must be a JSON object`)
	}
	if w.Guard.HoldsMask(shown.String()) {
		return mcp.Content{}, errors.New("refused: the arguments hold the mask of a secret, which would be sent in the secret's place")
	}
	tool, err := hub.Tool(ctx, args.Tool)
	if err == nil {
		err = w.Guard.MCP(ctx, tool.Server, tool.Name, shown.String())
	}
	if err == nil {
		err = w.BeforeChange(ctx, "")
	}
	if err != nil {
		return mcp.Content{}, err
	}
	return tool.Call(ctx, args.Arguments, func(text string) { agent.Report(ctx, text) })
}

// readMCP reads unasked only what the server itself has listed: any other URI
// can name any file, or carry data away.
func (w *Workspace) readMCP(ctx context.Context, hub *mcp.Hub, uri string) (mcp.Content, error) {
	resource, err := hub.Resource(ctx, uri)
	if err == nil && (!resource.Listed || w.Guard.Mode() == guard.Plan) {
		err = w.Guard.MCP(ctx, resource.Server, resource.Server+"__resources", resource.URI)
	}
	if err != nil {
		return mcp.Content{}, err
	}
	return resource.Read(ctx)
}

func (w *Workspace) mcpResult(content mcp.Content) agent.Result {
	text := w.Guard.Mask(content.Text)
	note := count(strings.Count(strings.TrimSpace(text), "\n")+1, "line", "lines")
	if size := w.Budget() - noteRoom; len(text) > size {
		text = fmt.Sprintf("%s\n[cut from %d bytes; %s]", paginate(text, size)[0], len(text), w.keep(text))
	}
	if content.Images != nil && !w.Model().Sees() {
		text, content.Images = text+"\n[images left out: this model cannot see]", nil
	}
	if text == "" && content.Images == nil {
		text = "(no output)"
	}
	return agent.Result{Text: text, Images: content.Images, IsError: content.IsError, Detail: Detail{Note: note}}
}

// keep saves text where the model may read it, and says where.
func (w *Workspace) keep(text string) string {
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
