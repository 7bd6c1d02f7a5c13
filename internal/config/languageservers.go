package config

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// LanguageServers is written as an object with a member for each server, or as
// false to turn them all off.
type LanguageServers struct {
	Off    bool
	ByName map[string]LanguageServer
}

// LanguageServer is a program that reports the errors in files. It is written as
// an object, or as false to turn a built-in one off.
type LanguageServer struct {
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Extensions are those of the files that it knows, as in ".zig".
	Extensions []string `json:"extensions,omitempty"`
	Disabled   bool     `json:"disabled,omitempty"`
}

// UnmarshalJSON reads either form.
func (ls *LanguageServers) UnmarshalJSON(data []byte) error {
	if unmarshalSwitch(data, &ls.Off, &ls.ByName) != nil {
		return errors.New(`"languageServers" must be false, or look like {"gopls": false, "zls": {"command": "zls", "args": [], "extensions": [".zig"]}}`)
	}
	return nil
}

// UnmarshalJSON reads either form.
func (l *LanguageServer) UnmarshalJSON(data []byte) error {
	type object LanguageServer
	return unmarshalSwitch(data, &l.Disabled, (*object)(l))
}

// unmarshalSwitch reads true or false into off, and anything else into value.
func unmarshalSwitch[T any](data []byte, off *bool, value *T) error {
	on := true
	if json.Unmarshal(data, &on) != nil {
		return json.Unmarshal(data, value)
	}
	*off = !on
	return nil
}

// apply lays one file's servers over ls. To turn a server off needs no trust.
func (ls *LanguageServers) apply(g *gate, file *LanguageServers) {
	if file == nil {
		return
	}
	if file.Off || ls.Off && file.ByName == nil && admit(g, "languageServers", true) {
		ls.Off = file.Off
	}
	for _, name := range slices.Sorted(maps.Keys(file.ByName)) {
		if server := file.ByName[name]; server.Disabled || admit(g, "languageServers."+name, server) {
			if ls.ByName == nil {
				ls.ByName = map[string]LanguageServer{}
			}
			ls.ByName[name] = server
		}
	}
}
