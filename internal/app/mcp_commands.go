package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// mcpCommands show and manage the MCP servers.
type mcpCommands struct {
	console *console
	mcp     *mcp.Hub
}

// promptCommand makes a slash command of a server's prompt.
func promptCommand(p mcp.Prompt) command {
	return command{name: p.Name, args: p.Usage(), help: p.Description, expand: func(ctx context.Context, args string) ([]prompt.Part, error) {
		content, err := p.Get(ctx, prompt.SplitArguments(args))
		return verbatim(content.Text), err
	}}
}

func mcpOptions(context.Context) []ask.Option {
	return []ask.Option{{Value: "restart", Description: "Connect to a server afresh"}, {Value: "login", Description: "Sign in to a server"}, {Value: "logout", Description: "Forget a server's tokens"}}
}

// manageMCP is /mcp.
func (c mcpCommands) manageMCP(ctx context.Context, args string) (err error) {
	if c.mcp.Empty() {
		c.console.inform(`no MCP servers; assay mcp add NAME -- COMMAND adds one`)
		return nil
	}
	switch verb, name, _ := strings.Cut(args, " "); {
	case verb == "":
		c.mcp.Start()
	case (verb == "restart" || verb == "login") && name != "":
		err = c.mcp.Restart(ctx, strings.TrimSpace(name))
	case verb == "logout" && name != "":
		err = c.mcp.SignOut(strings.TrimSpace(name))
	default:
		return errors.New("use /mcp, or /mcp restart, login or logout with a server's name")
	}

	var rows [][]string
	for _, s := range c.mcp.Status(ctx) {
		detail := fmt.Sprintf("%s, %s, %s", words.Plural(s.Tools, "tool"), words.Plural(s.Prompts, "prompt"), words.Plural(s.Resources, "resource"))
		if s.Err != nil {
			detail = strings.Join(strings.Fields(s.Err.Error()), " ")
		}
		rows = append(rows, []string{s.Name, string(s.State), s.Target, detail})
	}
	c.console.print(table(rows))
	return err
}
