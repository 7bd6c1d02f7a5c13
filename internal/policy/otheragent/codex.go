package otheragent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/config/permission"
	"github.com/assay-agent/assay/internal/config/sources"
)

// maxExpanded limits the prefixes that the choices in one rule multiply to.
const maxExpanded = 256

type codexSettings struct {
	Servers map[string]codexServer `toml:"mcp_servers"`
	// Hooks also holds Codex's record of which ones it trusts, so the events are named.
	Hooks struct {
		SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, Stop, SessionEnd []hooks.Group
		PermissionRequest, PreCompact, PostCompact, SubagentStart, SubagentStop   []hooks.Group
	}
}

type codexServer struct {
	Command, Cwd, URL string
	Args              []string
	Env               map[string]string
	Enabled           *bool
	TokenVariable     string            `toml:"bearer_token_env_var"`
	Headers           map[string]string `toml:"http_headers"`
	HeaderVariables   map[string]string `toml:"env_http_headers"`
	Timeout           float64           `toml:"tool_timeout_sec"`
	EnabledTools      []string          `toml:"enabled_tools"`
	DisabledTools     []string          `toml:"disabled_tools"`
}

func (s *Setup) addCodex() {
	for _, file := range sources.Find(s.dirs, sources.CodexSettings, sources.HookList, sources.CodexRules) {
		switch file.Format {
		case sources.CodexSettings:
			s.addCodexSettings(file)
		case sources.HookList:
			s.addHookList(file)
		default:
			s.addCodexRules(file)
		}
	}
}

func (s *Setup) addCodexSettings(file sources.File) {
	text, err := textfile.Read(file.Path)
	if !s.loaded(err) {
		return
	}
	var settings codexSettings
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		s.cannotUse(file, err.Error())
		return
	}
	h := settings.Hooks
	s.addHooks(file, hookTable{
		"SessionStart": h.SessionStart, "UserPromptSubmit": h.UserPromptSubmit, "PreToolUse": h.PreToolUse, "PostToolUse": h.PostToolUse,
		"Stop": h.Stop, "SessionEnd": h.SessionEnd, "PermissionRequest": h.PermissionRequest,
		"PreCompact": h.PreCompact, "PostCompact": h.PostCompact, "SubagentStart": h.SubagentStart, "SubagentStop": h.SubagentStop,
	})
	servers := map[string]config.MCPServer{}
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		server := settings.Servers[name]
		servers[name] = server.entry()
		if !servers[name].Disabled && (server.EnabledTools != nil || server.DisabledTools != nil) {
			s.cannotUse(file, fmt.Sprintf("the choice among the tools of %q (all are offered, and each call asks)", name))
		}
	}
	s.addServers(file, servers)
}

func (c codexServer) entry() config.MCPServer {
	headers := map[string]string{}
	maps.Copy(headers, c.Headers)
	for header, variable := range c.HeaderVariables {
		headers[header] = "${" + variable + ":-}"
	}
	if c.TokenVariable != "" {
		headers["Authorization"] = "Bearer ${" + c.TokenVariable + "}"
	}
	return config.MCPServer{
		Command: c.Command, Args: c.Args, Env: c.Env, Cwd: c.Cwd, URL: c.URL, Headers: headers,
		Disabled: c.Enabled != nil && !*c.Enabled, TimeoutSeconds: int(c.Timeout),
	}
}

func (s *Setup) addCodexRules(file sources.File) {
	rules, _ := permission.CodexRules(file.Path) // the guard shows the warnings
	for _, rule := range rules {
		if rule.Decision != "allow" {
			continue
		}
		prefixes := prefixesOf(rule.Pattern)
		usable := prefixes != nil
		for _, prefix := range prefixes {
			usable = s.addAllow(file, prefix, config.AllowRule{Prefix: prefix}) && usable
		}
		if !usable {
			s.cannotUse(file, "the allow rule "+rule.String()+" (it is not the start of one plain command)")
		}
	}
}

// prefixesOf spells out each of the commands that a pattern's choices make.
func prefixesOf(pattern [][]string) []string {
	prefixes := []string{""}
	for _, choices := range pattern {
		var longer []string
		for _, prefix := range prefixes {
			for _, word := range choices {
				quoted, err := syntax.Quote(word, syntax.LangBash)
				if err != nil || len(longer) == maxExpanded {
					return nil
				}
				longer = append(longer, strings.TrimSpace(prefix+" "+quoted))
			}
		}
		prefixes = longer
	}
	return prefixes
}
