package guard

import (
	"slices"

	"github.com/assay-agent/assay/internal/base/pathrule"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/permission"
)

// RulesInForce lists what is denied, what asks and what is allowed, in that order.
// It leaves out the saved answers of "always", since home's file has the newest.
func (g *Guard) RulesInForce() (list []config.Entry) {
	_, r := g.state()
	add := func(key, value, source string) {
		list = append(list, config.Entry{Key: key, Value: value, Source: source})
	}
	for _, line := range r.commands.Denials() {
		add("deny", line.Text, line.Place)
	}
	addList := func(key string, rules permission.List) {
		for _, rule := range slices.Concat(rules.Commands, rules.Hosts, rules.MCP) {
			add(key, rule.Text, rule.Source)
		}
		for _, rule := range slices.Concat(rules.Read, rules.Change) {
			add(key, describePath(rule), rule.Source)
		}
	}
	addList("deny", r.permissions.Deny)
	addList("ask", r.permissions.Ask)
	for _, entry := range r.settings.Entries {
		if !entry.Saved {
			list = append(list, entry)
		}
	}
	if r.settings.Sandbox.Network {
		add("sandbox.network", "true", "settings.json")
	}
	for _, prefix := range g.config.Allow {
		add("allow", prefix, "--allow")
	}
	for _, dir := range g.config.AddDirs {
		add("sandbox.writable", dir, "--add-dir")
	}
	g.answers.locked(func() {
		for _, folder := range g.answers.opened {
			add("read", folder, "until assay exits")
		}
		for _, site := range g.answers.visited {
			add("fetch", site, "until assay exits")
		}
	})
	return slices.Compact(list)
}

func describePath(rule pathrule.Rule) string {
	if rule.ToolsOnly {
		return rule.Text + " (file tools only)"
	}
	return rule.Text
}

// Forget takes back a saved answer of "always". The caller then reloads the settings.
func (g *Guard) Forget(saved config.Entry) error {
	g.answers.locked(func() {
		isIt := func(value string) bool { return value == saved.Value }
		g.answers.visited, g.answers.opened = slices.DeleteFunc(g.answers.visited, isIt), slices.DeleteFunc(g.answers.opened, isIt)
	})
	return config.Forget(g.config.Dirs, saved)
}
