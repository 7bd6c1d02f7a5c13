package otheragent

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/sources"
)

type claudeSettings struct {
	Permissions     struct{ Allow []string }
	Hooks           hookTable
	DisableAllHooks *bool
	// EnabledPlugins has true for a plugin that is on.
	EnabledPlugins         map[string]json.RawMessage
	DisabledMcpjsonServers []string
}

func (s *Setup) addClaude() {
	plugins, hooksOff := map[string]json.RawMessage{}, false
	for _, file := range append(sources.Find(s.dirs, sources.ClaudeSettings), sources.InManaged(s.dirs, sources.ClaudeSettings)...) {
		var settings claudeSettings
		if !s.loaded(config.DecodeFile(file.Path, &settings)) {
			continue
		}
		s.addHooks(file, settings.Hooks)
		s.addClaudeRules(file, settings.Permissions.Allow)
		s.DisabledServers = append(s.DisabledServers, settings.DisabledMcpjsonServers...)
		// The user's hooks may be their guards, which a clone must not turn off.
		if settings.DisableAllHooks != nil && *settings.DisableAllHooks {
			hooksOff = hooksOff || !file.InProject()
			s.dropHooks(file.InProject())
		}
		for id, on := range settings.EnabledPlugins {
			if string(on) == "true" || !file.InProject() || strings.HasSuffix(file.Name, ".local.json") {
				plugins[id] = on
			}
		}
	}
	s.addPlugins(plugins)
	if hooksOff {
		s.dropHooks(false)
	}
	for _, file := range sources.Find(s.dirs, sources.ClaudeState) {
		s.addClaudeState(file)
	}
}

func (s *Setup) dropHooks(onlyProject bool) {
	s.Items = slices.DeleteFunc(s.Items, func(item Item) bool { return item.Kind == Hook && (item.File.InProject() || !onlyProject) })
}

func (s *Setup) addClaudeRules(file sources.File, rules []string) {
	var unusable []string
	for _, rule := range rules {
		if !s.addClaudeRule(file, strings.TrimSpace(rule)) {
			unusable = append(unusable, rule)
		}
	}
	if unusable != nil {
		s.cannotUse(file, words.Plural(len(unusable), "allow rule")+" that assay has no form for: "+termtext.Line(strings.Join(unusable, ", "), 120))
	}
}

// addClaudeRule reports whether assay does what an allow rule says.
func (s *Setup) addClaudeRule(file sources.File, rule string) bool {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	switch {
	case tool == "Bash":
		prefix := strings.TrimSuffix(strings.TrimSuffix(pattern, ":*"), " *")
		return !strings.Contains(prefix, "*") && s.addAllow(file, rule, config.AllowRule{Prefix: prefix, Exact: prefix == pattern})
	case strings.HasPrefix(tool, "mcp__"):
		name := strings.TrimSuffix(tool, "__*")
		return !strings.Contains(name, "*") && s.addAllow(file, rule, config.AllowRule{Prefix: name})
	case tool == "WebFetch":
		host, ok := strings.CutPrefix(strings.ToLower(pattern), "domain:")
		if !ok || strings.Contains(host, "*") {
			return false
		}
		s.add(file, Allow, rule, "", func(e *Effects) { e.Hosts = append(e.Hosts, host) })
		return true
	}
	// Inside the project these need no rule.
	inProject := !strings.HasPrefix(pattern, "//") && !strings.HasPrefix(pattern, "~") && !strings.HasPrefix(pattern, "..")
	return inProject && slices.Contains([]string{"Read", "Edit", "MultiEdit", "Write", "Glob", "Grep", "LS", "Task", "Agent", "Skill"}, tool)
}

// addPlugins takes in the plugins that are both installed and turned on.
func (s *Setup) addPlugins(enabled map[string]json.RawMessage) {
	maps.DeleteFunc(enabled, func(_ string, on json.RawMessage) bool { return string(on) != "true" })
	lists := sources.Find(s.dirs, sources.ClaudePlugins)
	if len(enabled) == 0 || len(lists) == 0 {
		return
	}
	type installation struct{ ProjectPath, InstallPath string }
	var installed struct{ Plugins map[string][]installation }
	s.loaded(config.DecodeFile(lists[0].Path, &installed))
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		at := slices.IndexFunc(installed.Plugins[id], func(i installation) bool { return i.ProjectPath == "" || i.ProjectPath == s.dirs.Project })
		if at < 0 {
			s.cannotUse(lists[0], "the plugin "+id+" (it is not installed; install it with Claude Code)")
			continue
		}
		name, _, _ := strings.Cut(id, "@")
		for _, file := range sources.InPlugin(name, installed.Plugins[id][at].InstallPath) {
			switch file.Format {
			case sources.HookList:
				s.addHookList(file)
			case sources.MCPServers:
				s.addPluginServers(file)
			default:
				s.Plugins = append(s.Plugins, file)
			}
		}
	}
}

// addPluginServers reads a list of servers that may or may not be under "mcpServers".
func (s *Setup) addPluginServers(file sources.File) {
	var content map[string]json.RawMessage
	if !s.loaded(config.DecodeFile(file.Path, &content)) {
		return
	}
	list, wrapped := content["mcpServers"]
	if !wrapped {
		list, _ = json.Marshal(content) // it has just been parsed
	}
	root, _ := json.Marshal(file.Folder)
	list = bytes.ReplaceAll(list, []byte("${CLAUDE_PLUGIN_ROOT}"), bytes.Trim(root, `"`))
	var servers map[string]config.MCPServer
	if err := json.Unmarshal(list, &servers); err != nil {
		s.cannotUse(file, config.Explain(err).Error())
		return
	}
	s.addServers(file, servers)
}
