// Package ignore decides which files git ignores.
//
// The rules are git's: .gitignore files at every level, info/exclude and the
// user's global file, none of which applies to a tracked file. They also hold
// in a folder that is no repository. A nested repository starts afresh. On top
// of these, .ignore files, in the same syntax, overrule all the others.
package ignore

import (
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/git"
)

// Rules are the rules in force in one folder. They never change, and are safe
// for concurrent use.
type Rules struct {
	dir    string // absolute
	path   string // from the folder that was opened; empty, or ending with a slash
	repo   *repository
	git    *list
	plain  *list // from .ignore files
	buried bool  // the folder is ignored, so that only its tracked files count
	own    ownFiles
	parent *Rules
}

// ownFiles is what a folder adds to the rules from above.
type ownFiles struct {
	gitignore, ignore string
	hasGit            bool
}

// Holds reports whether a folder has an entry of that name. A caller that has
// listed the folder saves system calls with it; others pass nil.
type Holds func(name string) bool

// Open returns the rules in force in root, which is taken for the top of a
// repository. It runs git once, to learn its settings.
func Open(root string, env environ.Env) *Rules {
	return newRules(nil, root, "", readOwn(root, nil), env)
}

// Enter returns the rules in force in the subfolder name.
func (r *Rules) Enter(name string, holds Holds) *Rules {
	dir := filepath.Join(r.dir, name)
	return newRules(r, dir, r.path+name+"/", readOwn(dir, holds), r.repo.env)
}

func newRules(parent *Rules, dir, path string, own ownFiles, env environ.Env) *Rules {
	r := &Rules{dir: dir, path: path, own: own, parent: parent}
	if parent != nil {
		r.repo, r.git, r.plain = parent.repo, parent.git, parent.plain
	}
	if parent == nil || own.hasGit {
		r.repo = openRepository(dir, len(path), env)
		r.git = r.repo.excludes
	} else {
		r.buried = parent.judge(filepath.Base(dir), true) == excludedByGit
	}
	r.git = r.git.with(own.gitignore, len(path), r.repo.fold)
	r.plain = r.plain.with(own.ignore, len(path), r.repo.fold)
	return r
}

func readOwn(dir string, holds Holds) (own ownFiles) {
	entry := func(name string) (string, os.FileInfo) {
		if holds != nil && !holds(name) {
			return "", nil
		}
		path := filepath.Join(dir, name)
		info, _ := os.Lstat(path)
		return path, info
	}
	text := func(name string) string {
		if path, info := entry(name); info != nil && info.Mode().IsRegular() { // git follows no link to its rules
			return git.ReadFile(path)
		}
		return ""
	}
	_, marker := entry(".git")
	return ownFiles{gitignore: text(".gitignore"), ignore: text(".ignore"), hasGit: marker != nil}
}

// Top reports whether the folder is the top of a repository, whose rules can
// change though nothing in the folder does.
func (r *Rules) Top() bool { return r.parent == nil || r.own.hasGit }

// Refresh returns r itself if what the folder adds to its parent's rules is
// still the same, and else the new rules.
func (r *Rules) Refresh(holds Holds) *Rules {
	own := readOwn(r.dir, holds)
	if own == r.own && (!r.Top() || !r.repo.changed()) {
		return r
	}
	return newRules(r.parent, r.dir, r.path, own, r.repo.env)
}

// outcome tells exclusions apart by whether being tracked lifts them.
type outcome int

const (
	kept outcome = iota
	excludedByGit
	excludedOutright
)

func (r *Rules) judge(name string, isDir bool) outcome {
	switch plain := r.plain.judge(r.path, name, isDir); {
	case plain == excluded, name == ".git":
		return excludedOutright
	case plain == unmentioned && (r.buried || r.git.judge(r.path, name, isDir) == excluded):
		return excludedByGit
	}
	return kept
}

// Ignored reports whether the folder's entry name is ignored; .git always is.
// A folder with a tracked file somewhere below it is not ignored, though its
// other files may be.
func (r *Rules) Ignored(name string, isDir bool) bool {
	outcome := r.judge(name, isDir)
	return outcome == excludedOutright ||
		outcome == excludedByGit && !r.repo.tracked.has(r.path[r.repo.base:]+name, isDir)
}

// Tracked reports whether git tracks the folder's entry name, or a file below it.
func (r *Rules) Tracked(name string, isDir bool) bool {
	return r.repo.tracked.has(r.path[r.repo.base:]+name, isDir)
}
