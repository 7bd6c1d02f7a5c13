package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// A git folder is scanned like any other, but for its objects, which are saved as
// history, and its refs. Those are listed by value, since "git gc" moves them
// between files, and each stash by itself, since the user may add or drop others.

// notListed are the paths in a git folder that a scan leaves out or lists in its own way.
var notListed = []string{"objects", "refs", "packed-refs", git.Head, "logs/" + git.Stash, "info/refs", "FETCH_HEAD", "gc.pid", "gc.log"}

func looksLikeGitDir(dir string) bool {
	has := func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return has(git.Head) && (has("objects") || has("commondir"))
}

// listAsGit turns the listing of dir, which is or lies in a git folder, into
// what a scan holds of it.
func listAsGit(dir string, n, earlier *node, sticky bool) {
	hasHead := slices.ContainsFunc(n.children, func(c node) bool { return c.name == git.Head })
	isGitDir := n.name == ".git" || sticky && earlier.isGitDir() || hasHead && looksLikeGitDir(dir)
	n.children = slices.DeleteFunc(n.children, func(c node) bool {
		path := filepath.ToSlash(dir) + "/" + c.name
		return strings.HasSuffix(c.name, ".lock") || isTemp(c.name) || slices.ContainsFunc(notListed, func(name string) bool {
			return isGitDir && c.name == name || strings.Contains(name, "/") && strings.HasSuffix(path, "/"+name)
		})
	})
	if !isGitDir {
		return
	}
	refs := node{name: "refs", state: state{Kind: refList, changed: n.changed}}
	for name, st := range readRefs(dir) {
		below, ok := strings.CutPrefix(name, "refs/")
		if !ok {
			n.children = append(n.children, node{name: name, state: st})
			continue
		}
		// A stash goes back to the place that it had when the turn began.
		if was := earlier.child("refs").child(below); sticky && was != nil {
			st.Size = was.Size
		}
		refs.children, refs.changed = append(refs.children, node{name: below, state: st}), max(refs.changed, st.changed)
	}
	refs.sort()
	n.children = append(n.children, refs)
	const alternates = "objects/info/alternates"
	if st, _ := lstat(filepath.Join(dir, alternates)); st.Kind == file && direct(filepath.Join(dir, alternates)) {
		n.children = append(n.children, node{name: alternates, state: st})
	}
}

// stashPrefix and a commit's name make the name of a stash.
const stashPrefix = git.Stash + "/"

// readRefs returns the states of a git folder's refs and stashes, by name.
func readRefs(gitDir string) map[string]state {
	states, changed := map[string]state{}, map[string]int64{}
	for name, r := range git.Refs(gitDir) {
		if changed[r.File] == 0 {
			st, _ := lstat(r.File)
			changed[r.File] = st.changed
		}
		var stashes []git.LogEntry
		if name == git.Stash {
			stashes = git.Log(gitDir, name)
		}
		if stashes == nil {
			states[name] = state{Kind: ref, Value: r.Value, changed: changed[r.File]}
		}
		for i, entry := range stashes {
			states[stashPrefix+entry.Object] = state{Kind: stashed, Size: int64(i), Value: entry.Text, changed: changed[r.File]}
		}
	}
	return states
}

// inGit returns the path's name within its git folder, or "" for the folder itself.
func (c *change) inGit() string {
	return strings.TrimPrefix(filepath.ToSlash(string(c.Path[len(c.Git):])), "/")
}

func (c *change) isIndex() bool { return c.Git != "" && c.inGit() == "index" }

// ofCheckout reports whether a path in a git folder describes what is checked
// out: HEAD, the index, or a merge or the like in progress.
func (c *change) ofCheckout() bool {
	top, _, _ := strings.Cut(c.inGit(), "/")
	return top != "" && top == strings.ToUpper(top) || slices.Contains([]string{"index", "rebase-merge", "rebase-apply", "sequencer"}, top)
}

// onlyGrows reports whether a path in a git folder is one that undo should not
// take anything from: a log, what a remote has, or another work tree's own.
func (s *Store) onlyGrows(c *change) bool {
	name := c.inGit()
	top, _, _ := strings.Cut(name, "/")
	linked := filepath.Base(filepath.Dir(string(c.Git))) == "worktrees"
	return (linked || c.ofCheckout()) && !s.worksIn(string(c.Git)) || strings.HasPrefix(name, "refs/remotes/") || name == "worktrees" ||
		slices.Contains([]string{"logs", "lfs", "annex", "shallow", "COMMIT_EDITMSG"}, top)
}

// lost reports whether a path that only grows holds less now than it did.
func lost(was, now state) bool {
	return was.Kind != absent && (now.Kind == absent || was.Kind == file && now.Size < was.Size)
}
