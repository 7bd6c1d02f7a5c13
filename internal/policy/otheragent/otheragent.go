// Package otheragent reads what runs a program or loosens a rule in the settings
// of Claude Code and Codex: hooks, MCP servers and allow rules. Each is an [Item],
// which takes effect only once the user has said yes to it.
package otheragent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

// Kind is the noun for a sort of item.
type Kind string

// The kinds of item.
const (
	Hook   Kind = "hook"
	Server Kind = "MCP server"
	Allow  Kind = "allow rule"
)

// Item is one hook, server or allow rule.
type Item struct {
	Kind Kind
	// Text describes it to the user.
	Text string
	// File is where it was written.
	File sources.File
	// Digest changes with all that decides what the item does.
	Digest string

	apply func(*Effects)
}

// Effects is what some items add up to.
type Effects struct {
	Hooks   []hooks.Hook
	Servers map[string]config.MCPServer
	// Allow is keyed by the path of the file that has the rules.
	Allow map[string][]config.AllowRule
	Hosts []string
}

// Combine returns the effects of the items. Of two servers with one name, the later wins.
func Combine(items ...Item) Effects {
	effects := Effects{Servers: map[string]config.MCPServer{}, Allow: map[string][]config.AllowRule{}}
	for _, item := range items {
		item.apply(&effects)
	}
	return effects
}

// Setup is what the other agents' settings hold for one project.
type Setup struct {
	Items []Item
	// Plugins holds the files of the plugins that are turned on.
	Plugins []sources.File
	// DisabledServers names those of the project's .mcp.json that the user has turned off.
	DisabledServers []string
	// Unusable has a line for each thing that assay cannot use, with the reason.
	Unusable []string

	dirs dirs.Dirs
}

// Load reads the settings. A file that cannot be read is unusable and no error,
// since it is another program's.
func Load(d dirs.Dirs) Setup {
	s := Setup{dirs: d}
	s.addClaude()
	s.addCodex()
	return s
}

func (s *Setup) add(file sources.File, kind Kind, text, content string, apply func(*Effects)) {
	sum := sha256.Sum256([]byte(text + "\x00" + content))
	s.Items = append(s.Items, Item{kind, text, file, hex.EncodeToString(sum[:16]), apply})
}

func (s *Setup) cannotUse(file sources.File, what string) {
	if line := s.dirs.Show(file.Path) + ": " + what; !slices.Contains(s.Unusable, line) {
		s.Unusable = append(s.Unusable, line)
	}
}

// loaded reports whether reading a file has gone well, and notes why if not.
func (s *Setup) loaded(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Unusable = append(s.Unusable, err.Error())
	}
	return err == nil
}

func (s *Setup) addServers(file sources.File, servers map[string]config.MCPServer) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if server.Disabled {
			continue
		}
		content, _ := json.Marshal(server) // it holds only strings and numbers
		// A project's entry is shown whole. The user's own may hold their tokens.
		shown := string(content)
		if !file.InProject() {
			shown = server.Target()
		}
		s.add(file, Server, fmt.Sprintf("%q: %s", name, shown), string(content), func(e *Effects) { e.Servers[name] = server })
	}
}

// addAllow reports whether the rule is one that assay can express.
func (s *Setup) addAllow(file sources.File, text string, rule config.AllowRule) bool {
	if _, err := cmdrule.ParsePrefix(rule.Prefix); err != nil {
		return false
	}
	path := file.Path
	s.add(file, Allow, text, "", func(e *Effects) { e.Allow[path] = append(e.Allow[path], rule) })
	return true
}
