package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func mcpCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the servers, and where each is set up", Args: cobra.NoArgs, RunE: listServers}
	cmd := &cobra.Command{Use: "mcp", Short: "Add, list or remove MCP servers", Args: cobra.NoArgs, RunE: listServers}
	cmd.AddCommand(addServerCommand(), list, removeServerCommand())
	return cmd
}

func listServers(cmd *cobra.Command, _ []string) error {
	table, err := app.ServerTable(".", os.Environ())
	if table != "" {
		fmt.Fprintln(cmd.OutOrStdout(), termtext.Clean(table))
	} else if err == nil {
		cmd.PrintErrln("no MCP servers; assay mcp add NAME -- COMMAND adds one")
	}
	return err
}

// serverFlags are those of Claude Code and Codex, so that the line in a server's
// README works with only the program's name changed.
type serverFlags struct {
	scope, transport, url, tokenVariable string
	env, headers                         []string
}

func addServerCommand() *cobra.Command {
	var f serverFlags
	cmd := &cobra.Command{
		Use:     "add NAME (URL | -- COMMAND [ARG...])",
		Short:   "Add a server",
		Example: "  assay mcp add docs https://example.com/mcp\n  assay mcp add db -e 'DSN=${DSN}' -- npx -y some-server",
		RunE:    f.add,
	}
	set := cmd.Flags()
	set.StringVarP(&f.scope, "scope", "s", "user", "save it for the `SCOPE` user, or project for .mcp.json")
	set.StringVarP(&f.transport, "transport", "t", "", "reach it by `KIND`: stdio, http or sse")
	set.StringVar(&f.url, "url", "", "reach it at `URL`")
	set.StringArrayVarP(&f.env, "env", "e", nil, "give its command the variable `NAME=VALUE` (repeatable)")
	set.StringArrayVarP(&f.headers, "header", "H", nil, "send it the header `'NAME: VALUE'` (repeatable)")
	set.StringVar(&f.tokenVariable, "bearer-token-env-var", "", "send it the token in the variable `NAME`")
	return cmd
}

func (f *serverFlags) add(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) == 1 && f.url == "" {
		return errors.New("give a name, and then a URL or -- and a command; see assay mcp add --help")
	}
	server, err := f.server(args[1:])
	if err != nil {
		return err
	}
	name, taken := args[0], false
	path, err := saveServers(f.scope, func(servers config.Servers) {
		_, taken = servers[name]
		if !taken {
			servers[name] = server
		}
	})
	switch {
	case err != nil:
		return err
	case taken:
		return fmt.Errorf("%s has a server %q already; assay mcp remove takes it out", path, name)
	}
	cmd.PrintErrf("added %q to %s; /mcp shows whether it connects\n", name, path)
	return nil
}

func (f *serverFlags) server(target []string) (s config.MCPServer, err error) {
	isURL := len(target) == 1 && (strings.HasPrefix(target[0], "http://") || strings.HasPrefix(target[0], "https://"))
	switch {
	case f.url != "" && len(target) > 0:
		return s, errors.New("give --url or a command, not both")
	case f.url != "":
		s.URL = f.url
	case isURL:
		s.URL = target[0]
	default:
		s.Command, s.Args = target[0], target[1:]
	}
	kinds := []string{"stdio"}
	if s.URL != "" {
		kinds = []string{"http", "sse"}
	}
	s.Type = cmp.Or(strings.ToLower(f.transport), kinds[0])
	if !slices.Contains(kinds, s.Type) {
		return s, fmt.Errorf("--transport %s does not fit %s; a URL takes http or sse, and a command stdio", f.transport, s.Target())
	}
	if f.tokenVariable != "" {
		f.headers = append(f.headers, "Authorization: Bearer ${"+f.tokenVariable+"}")
	}
	var envErr, headerErr error
	s.Env, envErr = pairs("--env", f.env, "=")
	s.Headers, headerErr = pairs("--header", f.headers, ":")
	return s, errors.Join(envErr, headerErr)
}

func pairs(flag string, items []string, separator string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		name, value, found := strings.Cut(item, separator)
		if !found || name == "" {
			return nil, fmt.Errorf("each %s must look like NAME%sVALUE", flag, separator)
		}
		values[name] = strings.TrimSpace(value)
	}
	return values, nil
}

func removeServerCommand() *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm"}, Short: "Remove a server", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scopes := []string{"user", "project"}
			if scope != "" {
				scopes = []string{scope}
			}
			for _, scope := range scopes {
				found := false
				path, err := saveServers(scope, func(servers config.Servers) {
					_, found = servers[args[0]]
					delete(servers, args[0])
				})
				if err != nil {
					return err
				}
				if found {
					cmd.PrintErrf("removed %q from %s\n", args[0], path)
					return nil
				}
			}
			return fmt.Errorf("there is no server %q in the %s settings; assay mcp list shows where each is set up", args[0], strings.Join(scopes, " or "))
		},
	}
	cmd.Flags().StringVarP(&scope, "scope", "s", "", "look only in the `SCOPE` user or project")
	return cmd
}

func saveServers(scope string, change func(config.Servers)) (path string, err error) {
	if scope != "user" && scope != "project" {
		return "", fmt.Errorf("there is no scope %q; use user or project", scope)
	}
	d, err := dirs.Locate(".", os.Environ())
	if err != nil {
		return "", err
	}
	return config.SaveServers(d, scope == "project", change)
}
