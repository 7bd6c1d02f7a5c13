package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// configureMCP tells the hub which servers there are, and starts none.
func (a *App) configureMCP() {
	servers := map[string]config.MCPServer{}
	maps.Copy(servers, a.settings.MCPServers)
	if a.trusted {
		project, err := mcp.ProjectServers(a.dirs)
		a.report(err)
		maps.Copy(servers, project)
	}
	maps.Copy(servers, a.options.MCPServers)
	a.mcp.Configure(servers)
}

// promptCommand makes a slash command of a server's prompt.
func promptCommand(p mcp.Prompt) command {
	return command{name: p.Name, args: p.Usage(), help: p.Description, expand: func(ctx context.Context, args string) (string, error) {
		content, err := p.Get(ctx, prompt.SplitArguments(args))
		return content.Text, err
	}}
}

func (a *App) mcpOptions(context.Context) []ask.Option {
	return []ask.Option{{Value: "restart", Description: "Connect to a server afresh"}, {Value: "login", Description: "Sign in to a server"}, {Value: "logout", Description: "Forget a server's tokens"}}
}

// manageMCP is /mcp.
func (a *App) manageMCP(ctx context.Context, args string) (err error) {
	if a.mcp.Empty() {
		a.inform(`no MCP servers; add them under "mcpServers" in settings.json, or in the project's .mcp.json`)
		return nil
	}
	switch verb, name, _ := strings.Cut(args, " "); {
	case verb == "":
		a.mcp.Start()
	case (verb == "restart" || verb == "login") && name != "":
		err = a.mcp.Restart(ctx, strings.TrimSpace(name))
	case verb == "logout" && name != "":
		err = a.mcp.SignOut(strings.TrimSpace(name))
	default:
		return errors.New("use /mcp, or /mcp restart, login or logout with a server's name")
	}

	var rows [][]string
	for _, s := range a.mcp.Status(ctx) {
		detail := fmt.Sprintf("%s, %s, %s", plural(s.Tools, "tool"), plural(s.Prompts, "prompt"), plural(s.Resources, "resource"))
		if s.Err != nil {
			detail = strings.Join(strings.Fields(s.Err.Error()), " ")
		}
		rows = append(rows, []string{s.Name, string(s.State), s.Target, detail})
	}
	a.print(table(rows))
	return err
}
