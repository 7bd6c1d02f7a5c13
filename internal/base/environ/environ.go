// Package environ makes the environment an argument. Only the command reads the
// process's own, so a test or an embedder can hand any other to the rest.
package environ

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Env holds entries of the form NAME=value, as [os.Environ] returns them.
type Env []string

// Lookup returns a variable's value, and whether it is set. The last entry of
// a name counts, as it does for a command.
func (e Env) Lookup(name string) (value string, set bool) {
	for _, entry := range slices.Backward(e) {
		if len(entry) > len(name) && entry[len(name)] == '=' && SameName(entry[:len(name)], name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Without returns a copy of e that lacks the variables which drop picks.
func (e Env) Without(drop func(name, value string) bool) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return drop(name, value)
	})
}

// Home returns the user's home folder, or "" if the environment names none.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// TempDir is [os.TempDir] for e. On Windows it is the system that decides.
func (e Env) TempDir() string {
	if runtime.GOOS == "windows" {
		return os.TempDir()
	}
	return cmp.Or(e.Get("TMPDIR"), "/tmp")
}

// SameName reports whether two names stand for one variable on this system.
func SameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
