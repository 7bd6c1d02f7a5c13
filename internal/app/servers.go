package app

import (
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/policy/otheragent"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// servers returns the MCP servers that apply. Assay's own win over other agents'.
func (c *configuration) servers() (servers config.Servers, err error) {
	others := c.others.Load()
	servers = maps.Clone(others.effects.Servers)
	maps.Copy(servers, c.settings().MCPServers)
	if c.trusted {
		var project config.Servers
		project, err = mcp.ProjectServers(c.dirs)
		maps.DeleteFunc(project, func(name string, _ config.MCPServer) bool { return slices.Contains(others.DisabledServers, name) })
		maps.Copy(servers, project)
	}
	maps.Copy(servers, c.options.MCPServers)
	return servers, err
}

// ServerTable lays out the MCP servers that are set up for cwd. It starts none.
func ServerTable(cwd string, env environ.Env) (string, error) {
	c, _, err := loadConfiguration(Options{Cwd: cwd, Env: env})
	if err != nil {
		return "", err
	}
	others, err := c.readOtherAgents(c.settings())
	if err != nil {
		return "", err
	}
	const waits = "waits for your yes; run assay"
	var rows [][]string
	add := func(servers config.Servers, source, state string) {
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			row := []string{name, servers[name].Target(), source, state}
			if servers[name].Disabled {
				row[3] = "disabled"
			}
			rows = append(rows, row)
		}
	}
	add(c.settings().MCPServers, "settings.json", "")
	project, err := mcp.ProjectServers(c.dirs)
	add(project, sources.Find(c.dirs, sources.MCPServers)[0].Name, map[bool]string{false: waits}[c.trusted])
	for state, items := range map[string][]otheragent.Item{"": others.Admitted, waits: others.Waiting, "declined; /trust asks again": others.Declined} {
		for _, item := range items {
			add(otheragent.Combine(item).Servers, c.dirs.Show(item.File.Path), state)
		}
	}
	order.Stable(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return table(rows), err
}
