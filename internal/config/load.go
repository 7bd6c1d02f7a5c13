package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/llm"
)

// version is the newest format that this release reads.
const version = 1

// Editable is the part of home's file that assay itself changes.
type Editable struct {
	Providers  Providers     `json:"providers,omitempty"`
	Provider   string        `json:"provider,omitempty"`
	Model      string        `json:"model,omitempty"`
	Thinking   *llm.Thinking `json:"thinking,omitempty"`
	Tools      *bool         `json:"tools,omitempty"`
	KeyConsent []string      `json:"keyConsent,omitempty"`
	MCPServers Servers       `json:"mcpServers,omitempty"`
	// Projects is keyed by the project's folder.
	Projects map[string]Grants `json:"projects,omitempty"`
}

// Grants is what the user has allowed for one project.
type Grants struct {
	Allow   []AllowRule `json:"allow,omitempty"`
	Ports   []int       `json:"ports,omitempty"`
	Sockets []string    `json:"sockets,omitempty"`
	Hosts   []string    `json:"hosts,omitempty"`
	// Readable are folders that commands and tools may read.
	Readable []string `json:"readable,omitempty"`
}

// file is one settings.json. Nil stands for a key that is not there.
type file struct {
	Editable
	Version          int     `json:"version"`
	Mode             *string `json:"mode"`
	SystemPrompt     *string `json:"systemPrompt"`
	Stream           *bool   `json:"stream"`
	ResumeLast       *bool   `json:"resumeLast"`
	MaxRounds        *int    `json:"maxRounds"`
	MaxParallelTools *int    `json:"maxParallelTools"`
	LogMaxLines      *int    `json:"logMaxLines"`
	LoopKiller       struct {
		MaxRepeats *int `json:"maxRepeats"`
	} `json:"loopKiller"`
	ConfirmEdits *bool       `json:"confirmEdits"`
	Allow        []AllowRule `json:"allow"`
	Sandbox      struct {
		Sandbox
		Network *bool `json:"network"`
	} `json:"sandbox"`
	Check           *string          `json:"check"`
	LanguageServers *LanguageServers `json:"languageServers"`
	OtherAgents     *bool            `json:"otherAgents"`
}

// Load returns the settings for the project in d. The warnings are about values
// that were corrected or left out.
func Load(d dirs.Dirs, trusted bool) (s Settings, warnings []string, err error) {
	s, _, warnings, err = load(d, trusted)
	return s, warnings, err
}

// Loosening lists, with their values, the settings in the project's file at path
// that would loosen something or redirect requests, and so wait for the user's
// trust. A file that cannot be read gives none; [Load] reports it.
func Loosening(d dirs.Dirs, path string) []string {
	_, held, _, _ := load(d, false)
	return held[path]
}

// load also returns, by path, the settings that were held back for want of trust.
func load(d dirs.Dirs, trusted bool) (s Settings, held map[string][]string, warnings []string, err error) {
	s, held = Defaults(), map[string][]string{}
	for _, source := range sources.Find(d, sources.Settings) {
		path := source.Path
		text, err := textfile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return s, nil, warnings, err
		}
		var f file
		tree, err := decodeText(path, text, &f)
		if err != nil {
			return s, nil, warnings, err
		}
		notes, err := f.check()
		if err != nil {
			return s, nil, warnings, fmt.Errorf("%s: %w", path, err)
		}
		home := source.Scope == sources.Home
		if !home && (f.Projects != nil || f.KeyConsent != nil) {
			notes = append(notes, `"projects" and "keyConsent" count only in home's settings.json`)
		}
		for _, note := range append(unknownKeys(tree, reflect.TypeFor[file](), ""), notes...) {
			warnings = append(warnings, path+": "+note)
		}
		g := &gate{source: path, trusted: home || trusted}
		s.apply(f, g)
		held[path], s.Entries = g.held, append(s.Entries, g.entries...)
		if home {
			s.grant(f.Projects[d.Project])
			s.Entries = append(s.Entries, f.Projects[d.Project].entries(path)...)
			s.KeyConsent = f.KeyConsent
		}
	}
	return s, held, warnings, nil
}

// modes lists the modes, strictest first.
func modes() []string { return []string{"plan", "ask", "auto", "full"} }

// check puts values in their usual form. Where a guess would be safe it
// corrects and notes; where it would not, it fails.
func (f *file) check() (notes []string, err error) {
	if f.Version > version {
		return nil, fmt.Errorf("format %d is from a newer assay; upgrade assay to use it", f.Version)
	}
	if f.Thinking != nil {
		*f.Thinking, err = llm.ParseThinking(string(*f.Thinking))
		if err != nil {
			return nil, err
		}
	}
	if f.Mode != nil {
		*f.Mode = strings.ToLower(*f.Mode)
		if !slices.Contains(modes(), *f.Mode) {
			return nil, fmt.Errorf("unknown mode %q; use plan, ask, auto or full", *f.Mode)
		}
	}
	for i := range f.Allow {
		rule := &f.Allow[i]
		rule.Escalate = strings.ToLower(rule.Escalate)
		if strings.TrimSpace(rule.Prefix) == "" || !slices.Contains([]string{"", "network", "full"}, rule.Escalate) {
			return nil, fmt.Errorf(`"allow" rule %d needs a command prefix, and may have "escalate": "network" or "full"`, i+1)
		}
	}
	for _, port := range f.Sandbox.Ports {
		if port < 1 || port > math.MaxUint16 {
			return nil, fmt.Errorf(`%d in "sandbox.ports" is not a port; use 1 to 65535`, port)
		}
	}
	clamp := func(name string, value *int, least, most int) {
		if value != nil && (*value < least || *value > most) {
			was := *value
			*value = min(max(was, least), most)
			notes = append(notes, fmt.Sprintf("%q cannot be %d; using %d", name, was, *value))
		}
	}
	clamp("maxRounds", f.MaxRounds, 1, math.MaxInt)
	clamp("maxParallelTools", f.MaxParallelTools, 1, 16)
	clamp("logMaxLines", f.LogMaxLines, 10, math.MaxInt)
	clamp("loopKiller.maxRepeats", f.LoopKiller.MaxRepeats, 0, math.MaxInt)
	f.Providers = slices.DeleteFunc(f.Providers, func(p Provider) bool {
		empty := p.Style+p.Base+p.Proxy+p.KeyCommand == "" && len(p.Headers) == 0
		if empty {
			notes = append(notes, fmt.Sprintf("provider %q has no style, base or proxy. Keys are not read from this file; store one with `assay --provider %s --key -`", p.Name, p.Name))
		}
		return empty
	})
	return notes, nil
}

// apply lays f over s. Unless f is trusted, it leaves out whatever loosens or redirects.
func (s *Settings) apply(f file, g *gate) {
	for _, p := range f.Providers {
		if admit(g, "providers."+p.Name, p) {
			s.Providers = s.Providers.With(p)
		}
	}
	if f.Provider != "" && admit(g, "provider", f.Provider) {
		s.Provider, s.Model = f.Provider, ""
	}
	if f.Model != "" && admit(g, "model", f.Model) {
		s.Provider, s.Model = f.Provider, f.Model // a model alone names its own provider
	}
	for _, name := range slices.Sorted(maps.Keys(f.MCPServers)) {
		if admit(g, "mcpServers."+name, f.MCPServers[name]) {
			if s.MCPServers == nil {
				s.MCPServers = map[string]MCPServer{}
			}
			s.MCPServers[name] = f.MCPServers[name]
		}
	}

	set(&s.Thinking, f.Thinking)
	s.ThinkingSet = s.ThinkingSet || f.Thinking != nil
	set(&s.SystemPrompt, f.SystemPrompt)
	set(&s.Stream, f.Stream)
	set(&s.ResumeLast, f.ResumeLast)
	set(&s.MaxParallelTools, f.MaxParallelTools)
	set(&s.LogMaxLines, f.LogMaxLines)

	turnsOn := func(old, to bool) bool { return to && !old }
	setGated(g, "tools", &s.Tools, f.Tools, turnsOn)
	setGated(g, "sandbox.network", &s.Sandbox.Network, f.Sandbox.Network, turnsOn)
	setGated(g, "otherAgents", &s.OtherAgents, f.OtherAgents, turnsOn)
	setGated(g, "check", &s.Check, f.Check, func(old, to string) bool { return to != old })
	s.LanguageServers.apply(g, f.LanguageServers)
	setGated(g, "confirmEdits", &s.ConfirmEdits, f.ConfirmEdits, func(old, to bool) bool { return old && !to })
	setGated(g, "maxRounds", &s.MaxRounds, f.MaxRounds, func(old, to int) bool { return to > old })
	setGated(g, "loopKiller.maxRepeats", &s.MaxRepeats, f.LoopKiller.MaxRepeats, func(old, to int) bool {
		return old != 0 && (to == 0 || to > old)
	})
	setGated(g, "mode", &s.Mode, f.Mode, func(old, to string) bool {
		return slices.Index(modes(), to) > slices.Index(modes(), old)
	})

	add(g, "sandbox.hidden", &s.Sandbox.Hidden, f.Sandbox.Hidden)
	add(g, "sandbox.readOnly", &s.Sandbox.ReadOnly, f.Sandbox.ReadOnly)
	addGated(g, "sandbox.readable", &s.Sandbox.Readable, f.Sandbox.Readable)
	addGated(g, "allow", &s.Allow, f.Allow)
	addGated(g, "sandbox.writable", &s.Sandbox.Writable, f.Sandbox.Writable)
	addGated(g, "sandbox.ports", &s.Sandbox.Ports, f.Sandbox.Ports)
	addGated(g, "sandbox.sockets", &s.Sandbox.Sockets, f.Sandbox.Sockets)
	addGated(g, "sandbox.passEnv", &s.Sandbox.PassEnv, f.Sandbox.PassEnv)
}

func (s *Settings) grant(g Grants) {
	s.Allow = union(s.Allow, g.Allow...)
	s.Sandbox.Ports = union(s.Sandbox.Ports, g.Ports...)
	s.Sandbox.Sockets = union(s.Sandbox.Sockets, g.Sockets...)
	s.Sandbox.Readable = union(s.Sandbox.Readable, g.Readable...)
	s.Hosts = g.Hosts
}

// gate holds back the settings of one file that need trust.
type gate struct {
	source  string
	trusted bool
	// held has a line for each setting that was held back, and entries one for each
	// item of a list that was taken.
	held    []string
	entries []Entry
}

func admit[T any](g *gate, name string, value T) bool {
	if !g.trusted {
		text, _ := marshal(value) // it was decoded from JSON
		g.held = append(g.held, name+": "+string(text))
	}
	return g.trusted
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func setGated[T any](g *gate, name string, field, value *T, loosens func(old, to T) bool) {
	if value != nil && (!loosens(*field, *value) || admit(g, name, *value)) {
		*field = *value
	}
}

func addGated[T comparable](g *gate, name string, field *[]T, values []T) {
	if len(values) > 0 && admit(g, name, values) {
		add(g, name, field, values)
	}
}

func add[T comparable](g *gate, name string, field *[]T, values []T) {
	*field = union(*field, values...)
	g.entries = append(g.entries, entries(name, g.source, values)...)
}

// union appends to list the values that it lacks.
func union[T comparable](list []T, values ...T) []T {
	seen := make(map[T]bool, len(list))
	for _, value := range list {
		seen[value] = true
	}
	for _, value := range values {
		if !seen[value] {
			seen[value] = true
			list = append(list, value)
		}
	}
	return list
}
