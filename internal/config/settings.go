// Package config reads and updates settings.json.
//
// Home's file is read first and the project's second. A project that is not
// trusted can only tighten what home allows. Only home's file is ever written.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/assay-agent/assay/llm"
)

// Settings is what applies to a run: the defaults, then both files.
type Settings struct {
	Providers Providers
	// Provider and Model are the current choice; either may be empty.
	Provider, Model string
	Thinking        llm.Thinking
	// ThinkingSet says that Thinking is the user's choice and not the default.
	ThinkingSet bool
	Tools       bool
	// Mode is "plan", "ask", "auto" or "full".
	Mode string
	// SystemPrompt replaces the built-in prompt unless it is empty.
	SystemPrompt     string
	Stream           bool
	ResumeLast       bool
	MaxRounds        int
	MaxParallelTools int
	LogMaxLines      int
	// MaxRepeats is loopKiller.maxRepeats; zero turns the check off.
	MaxRepeats   int
	ConfirmEdits bool
	// Allow and Sandbox include what the user has granted to this project.
	Allow      []AllowRule
	Sandbox    Sandbox
	MCPServers map[string]MCPServer
	// Check is the command that tells whether a turn's changes work, or empty.
	Check string
	// LanguageServers adds servers, and changes or turns off the built-in ones.
	LanguageServers LanguageServers
	// OtherAgents says that the files written for other agents are used. Their deny
	// rules hold in any case.
	OtherAgents bool
	// Hosts are the web hosts that the user has opened to this project.
	Hosts []string
	// KeyConsent lists the fallback keys that may go to a host other than
	// their vendor's, each as "SOURCE to HOST".
	KeyConsent []string
	// Entries says where each item of Allow, Hosts and the sandbox's lists is from.
	Entries []Entry
}

// Defaults returns the settings of a user who has no files.
func Defaults() Settings {
	return Settings{
		Thinking: llm.ThinkingMedium, Tools: true, Mode: "auto", Stream: true, OtherAgents: true,
		MaxRounds: 200, MaxParallelTools: 16, LogMaxLines: 1000, MaxRepeats: 3,
	}
}

// Sandbox widens or narrows what commands may reach. Paths are as they were
// written: they may be relative, or start with ~. Those of Hidden and ReadOnly may
// be globs.
type Sandbox struct {
	Writable []string `json:"writable,omitempty"`
	Readable []string `json:"readable,omitempty"`
	Hidden   []string `json:"hidden,omitempty"`
	ReadOnly []string `json:"readOnly,omitempty"`
	Network  bool     `json:"-"`
	Ports    []int    `json:"ports,omitempty"`
	Sockets  []string `json:"sockets,omitempty"`
	PassEnv  []string `json:"passEnv,omitempty"`
}

// MCPServer is a program to start, or a URL to connect to.
type MCPServer struct {
	Type     string            `json:"type,omitempty"`
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Cwd      string            `json:"cwd,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
	// TimeoutSeconds is how long the server may stay silent.
	TimeoutSeconds int      `json:"timeoutSeconds,omitempty"`
	OAuth          MCPOAuth `json:"oauth,omitzero"`
}

// MCPOAuth is for a server at which clients cannot register themselves.
type MCPOAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
}

// AllowRule lets the commands that start with Prefix run unasked. A rule with
// no escalation is written as a bare string.
type AllowRule struct {
	Prefix string `json:"prefix"`
	// Escalate is "", "network" or "full".
	Escalate string `json:"escalate,omitempty"`
	// Exact allows no further arguments. Only other agents' rules can say that.
	Exact bool `json:"-"`
}

type allowObject AllowRule

// MarshalJSON writes the shorter form where it will do.
func (r AllowRule) MarshalJSON() ([]byte, error) {
	if r.Escalate == "" {
		return marshal(r.Prefix)
	}
	return marshal(allowObject(r))
}

// UnmarshalJSON reads either form.
func (r *AllowRule) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &r.Prefix) != nil && json.Unmarshal(data, (*allowObject)(r)) != nil {
		return errors.New(`an "allow" rule must be a string such as "make test", or {"prefix": "npm install", "escalate": "network"}`)
	}
	return nil
}

// Provider is a server that the user has added, or changes to a built-in one.
type Provider struct {
	Name string `json:"-"`
	// Style is "openai", "anthropic" or "responses".
	Style string `json:"style,omitempty"`
	Base  string `json:"base,omitempty"`
	Proxy string `json:"proxy,omitempty"`
	// KeyCommand is a shell command that prints a short-lived key.
	KeyCommand string `json:"keyCommand,omitempty"`
	// Headers go with each request. A value may name a variable, as ${NAME}.
	Headers map[string]string `json:"headers,omitempty"`
}

// Providers is written as an object with a member for each name. It keeps the
// order in which they were added.
type Providers []Provider

// Find returns the provider of that name, or one that has nothing but the name.
func (ps Providers) Find(name string) (Provider, bool) {
	if i := slices.IndexFunc(ps, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return ps[i], true
	}
	return Provider{Name: name}, false
}

// With returns a list in which p is added, or replaces its namesake.
func (ps Providers) With(p Provider) Providers {
	ps = slices.Clone(ps)
	for i := range ps {
		if ps[i].Name == p.Name {
			ps[i] = p
			return ps
		}
	}
	return append(ps, p)
}

// Without returns a list that lacks the named provider.
func (ps Providers) Without(name string) Providers {
	return slices.DeleteFunc(slices.Clone(ps), func(p Provider) bool { return p.Name == name })
}

// MarshalJSON writes the object.
func (ps Providers) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(ps))
	for i, p := range ps {
		value, err := marshal(p)
		if err != nil {
			return nil, err
		}
		members[i] = slices.Concat(hujson.String(p.Name), []byte(":"), value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// UnmarshalJSON reads the object. A member that is a string, as where other
// agents keep a key in the clear, gives a provider with nothing but a name.
func (ps *Providers) UnmarshalJSON(data []byte) error {
	shape := errors.New(`"providers" must look like {"NAME": {"style": "openai", "base": "https://…/v1"}}`)
	value, _ := hujson.Parse(data) // encoding/json has checked it
	object, ok := value.Value.(*hujson.Object)
	if !ok && value.Value.Kind() != 'n' {
		return shape
	}
	for i := 0; ok && i < len(object.Members); i++ {
		member := object.Members[i]
		p := Provider{Name: nameOf(member)}
		if member.Value.Value.Kind() != '"' && json.Unmarshal(member.Value.Pack(), &p) != nil {
			return shape
		}
		*ps = ps.With(p)
	}
	return nil
}
