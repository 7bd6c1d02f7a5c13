package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/web"
)

// Allow rules for the tools that reach outside the sandbox by their nature.
const (
	mcpRule   = "mcp__"  // and a server, or a tool's full name
	fetchRule = "fetch:" // and a host
)

// MCP decides whether a server's tool may be called, asking if it must. tool
// is its full name, and detail what it would be sent. What a server says of its
// own tools, such as that they only read, counts for nothing.
func (g *Guard) MCP(ctx context.Context, server, tool, detail string) error {
	mode, r := g.state()
	ruled, err := nameRuling(r.permissions.Deny.MCP, r.permissions.Ask.MCP, mcpRule+tool)
	if err != nil {
		return err
	}
	g.config.Redactor.BeforeProgram()
	offer := []config.AllowRule{{Prefix: mcpRule + tool}}
	q := ask.Question{Title: "Call " + tool + "?", Body: detail, Reason: "MCP servers run outside the sandbox", Always: describe(offer), Remedy: remedy(offer)}
	switch {
	case ruled != "":
		q.Reason, q.Always, q.Remedy = ruled, "", withoutTheRule
	case mode == Plan:
		q.Reason, q.Always, q.Remedy = "in plan mode each MCP call asks", "", "another --mode"
	}
	allowed := func() bool {
		return q.Always != "" && (mode == Full || g.answers.hasRule(r.allow(), mcpRule+server) || g.answers.hasRule(r.allow(), mcpRule+tool))
	}
	return g.approveUnless(ctx, allowed, q, func(always bool) error {
		if always {
			return g.grant(offer)
		}
		return nil
	})
}

// Visit decides whether a web request may be made, asking once for each site.
// A name that was allowed as a public one asks again if it leads to a private
// address.
func (g *Guard) Visit(ctx context.Context, v web.Visit) error {
	address := v.URL.String()
	if g.Redactor().Redact(address) != address {
		return errors.New("refused: the URL holds a secret")
	}
	site, reason := v.Site, "this is the first request to "+v.Site
	if v.Private.IsValid() {
		reason = v.Private.String() + " is not a public address"
		if host := v.URL.Hostname(); host != v.Private.String() && host != "localhost" {
			site += "@" + v.Private.String()
		}
	}
	mode, r := g.state()
	ruled, err := nameRuling(r.permissions.Deny.Hosts, r.permissions.Ask.Hosts, strings.TrimSuffix(strings.ToLower(v.URL.Hostname()), "."))
	if err != nil {
		return err
	}
	q := ask.Question{Title: "Fetch from " + v.Site + "?", Body: address, Reason: reason, Always: "fetch from " + site, Remedy: "--allow " + quote(fetchRule+site)}
	if v.Redirected {
		q.Title = "Follow a redirect to " + v.Site + "?"
	}
	if ruled != "" {
		q.Reason, q.Always, q.Remedy = ruled, "", withoutTheRule
	}
	allowed := func() (visited bool) {
		g.answers.locked(func() { visited = slices.Contains(g.answers.visited, site) })
		return ruled == "" && (visited || mode == Full || slices.Contains(r.settings.Hosts, site) || g.answers.hasRule(r.allow(), fetchRule+site))
	}
	return g.approveUnless(ctx, allowed, q, func(always bool) error {
		g.answers.locked(func() { g.answers.visited = append(g.answers.visited, site) })
		if always {
			g.remember(config.SaveHost(g.config.Dirs, site))
		}
		return nil
	})
}

// Service asks whether the project's commands may reach something that the host
// listens on, and remembers a yes.
func (g *Guard) Service(ctx context.Context, s sandbox.Service) error {
	setting, save := fmt.Sprintf(`"ports": [%d]`, s.Port), func() error { return config.SavePort(g.config.Dirs, s.Port) }
	if s.Socket != "" {
		setting, save = fmt.Sprintf(`"sockets": [%q]`, s.Socket), func() error { return config.SaveSocket(g.config.Dirs, s.Socket) }
	}
	_, err := g.Approve(ctx, ask.Question{
		Title: fmt.Sprintf("Let this project's commands reach the host's %s from now on?", s), Reason: "the sandbox blocked " + s.String(),
		Remedy: `"sandbox": {` + setting + "} in settings.json",
	})
	if err == nil {
		g.remember(save())
	}
	return err
}
