package git

import "strings"

// Branch names what is checked out in the work tree at top. It returns "" if that is no repository.
func Branch(top string) string { return Short(ReadHead(Dir(top))) }

// Short returns a ref's value as a person would write it: a branch, or the start of a commit's hash.
func Short(value string) string {
	const shortHash = 7
	if branch, ok := Symbolic(value); ok {
		return strings.TrimPrefix(branch, "refs/heads/")
	}
	return value[:min(len(value), shortHash)]
}
