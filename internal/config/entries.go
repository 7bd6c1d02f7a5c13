package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/assay-agent/assay/internal/config/dirs"
)

// Entry is one item of a list that allows or forbids something, and where it is from.
type Entry struct {
	// Key is the list's, as in "allow" or "sandbox.hidden".
	Key, Value string
	// Source is the path of the file that holds it.
	Source string
	// Saved says that it is an answer of "always", which [Forget] can take back.
	Saved bool
}

// String says what the rule allows, as in "npm install (with the network)".
func (r AllowRule) String() string {
	return r.Prefix + map[string]string{"network": " (with the network)", "full": " (outside the sandbox)"}[r.Escalate]
}

// AddAllow adds the allow rules of a file that is not a settings.json.
func (s *Settings) AddAllow(source string, rules ...AllowRule) {
	s.Allow = union(slices.Clip(s.Allow), rules...)
	s.Entries = append(slices.Clip(s.Entries), entries("allow", source, rules)...)
}

func entries[T any](key, source string, values []T) []Entry {
	list := make([]Entry, len(values))
	for i, value := range values {
		list[i] = Entry{Key: key, Value: fmt.Sprint(value), Source: source}
	}
	return list
}

func (g Grants) entries(source string) []Entry {
	list := slices.Concat(entries("allow", source, g.Allow), entries("fetch", source, g.Hosts),
		entries("sandbox.readable", source, g.Readable), entries("sandbox.ports", source, g.Ports), entries("sandbox.sockets", source, g.Sockets))
	for i := range list {
		list[i].Saved = true
	}
	return list
}

// Forget takes back an answer of "always" that was saved for the project in d.
func Forget(d dirs.Dirs, e Entry) error {
	return saveGrant(d, func(g *Grants) {
		is := func(key string) func(string) bool {
			return func(value string) bool { return key == e.Key && value == e.Value }
		}
		g.Allow = slices.DeleteFunc(g.Allow, func(rule AllowRule) bool { return is("allow")(rule.String()) })
		g.Ports = slices.DeleteFunc(g.Ports, func(port int) bool { return is("sandbox.ports")(strconv.Itoa(port)) })
		g.Hosts = slices.DeleteFunc(g.Hosts, is("fetch"))
		g.Readable = slices.DeleteFunc(g.Readable, is("sandbox.readable"))
		g.Sockets = slices.DeleteFunc(g.Sockets, is("sandbox.sockets"))
	})
}
