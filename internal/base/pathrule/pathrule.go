// Package pathrule matches paths against rules that a user wrote, such as
// "secrets/**" or "*.pem". A rule that matches a folder covers all that is in it.
package pathrule

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Rule is one path or glob, with the place where it was written.
type Rule struct {
	// Text is the rule as it was written, and Source the file that holds it.
	Text, Source string
	// Dir is the part of the path that has no wildcard: absolute, with links resolved.
	Dir string
	// Glob is the rest, with forward slashes. If it is empty the rule is about Dir.
	Glob string
	// FoldersOnly rules pass over files.
	FoldersOnly bool
	// Except takes its paths out of the earlier rules of the same Source, as ! does
	// in .gitignore. It cannot bring back what lies in a folder that they cover.
	Except bool
	// ToolsOnly rules are not for the kernel to enforce, so [Set.Find] leaves them out.
	ToolsOnly bool

	ending string // what each path that Glob matches ends in, to refuse most paths at once
}

const (
	wildcards = `*?[]{}\`
	foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"
)

// Path returns the rule for one file or folder, whatever characters its name has.
func Path(path string) Rule { return Rule{Text: path, Dir: fspath.Resolve(path)} }

// New returns the rule for a glob that starts at the folder dir. The glob has
// forward slashes, and may hold *, **, ?, [a-z] and {a,b}.
func New(dir, glob string) (Rule, error) {
	if !doublestar.ValidatePattern(glob) {
		return Rule{}, fmt.Errorf(`%q is not a valid glob: a [ or { is not closed, or it ends in \`, glob)
	}
	names := slices.DeleteFunc(strings.Split(glob, "/"), func(name string) bool { return name == "" || name == "." })
	// To cover the folder itself also covers what is put there later.
	for len(names) > 0 && names[len(names)-1] == "**" {
		names = names[:len(names)-1]
	}
	for len(names) > 0 && !strings.ContainsAny(names[0], wildcards) {
		dir, names = filepath.Join(dir, names[0]), names[1:]
	}
	r := Rule{Text: glob, Dir: fspath.Resolve(dir), Glob: strings.Join(names, "/")}
	r.ending = fold(r.Glob[strings.LastIndexAny(r.Glob, wildcards+"/")+1:])
	return r, nil
}

// String names the rule and its source, for a message.
func (r Rule) String() string {
	if r.Source == "" {
		return "`" + r.Text + "`"
	}
	return "`" + r.Text + "` in " + r.Source
}

// names reports whether the rule is about path itself, and not a folder above it.
func (r *Rule) names(path string) bool {
	if r.Glob == "" {
		return len(path) == len(r.Dir) && fspath.Within(r.Dir, path)
	}
	if len(path) <= len(r.Dir) || !strings.HasSuffix(fold(path), r.ending) || !fspath.Within(r.Dir, path) {
		return false
	}
	below := strings.TrimPrefix(filepath.ToSlash(path[len(r.Dir):]), "/")
	return doublestar.MatchUnvalidated(fold(r.Glob), fold(below))
}

func fold(text string) string {
	if foldsCase {
		return strings.ToLower(text)
	}
	return text
}

// Set is a list of rules. Those of one source are in the order of their file.
type Set []Rule

// Match returns the rule that covers an absolute, clean path, if one does. The
// path need not exist.
func (s Set) Match(path string) (Rule, bool) {
	if len(s) == 0 {
		return Rule{}, false
	}
	for end := 1; end <= len(path); end++ {
		if end == 1 || end == len(path) || os.IsPathSeparator(path[end]) {
			if r := s.naming(path[:end], end < len(path)); r != nil {
				return *r, true
			}
		}
	}
	return Rule{}, false
}

// Covers reports whether [Set.Match] finds a rule.
func (s Set) Covers(path string) bool {
	_, covered := s.Match(path)
	return covered
}

// naming returns the rule that is about path itself, or nil.
func (s Set) naming(path string, knownFolder bool) *Rule {
	var excepted []string
	for i := len(s) - 1; i >= 0; i-- {
		r := &s[i]
		switch {
		case !r.names(path), slices.Contains(excepted, r.Source), r.FoldersOnly && !knownFolder && !isFolder(path):
		case r.Except:
			excepted = append(excepted, r.Source)
		default:
			return r
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
