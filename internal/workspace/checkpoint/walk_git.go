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
var notListed = []string{"objects", "refs", git.TableFolder, "packed-refs", git.Head, "logs/" + git.Stash, "info/refs", "FETCH_HEAD", "gc.pid", "gc.log"}

func looksLikeGitDir(dir string) bool {
	has := func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return has(git.Head) && (has("objects") || has("commondir"))
}

// listAsGit turns the listing of dir, which is or lies in a git folder, into
// what a scan holds of it.
func listAsGit(dir string, n, earlier *node, how scanMode) {
	inTables := n.holds(func(c *node) bool { return c.name == git.TableFolder })
	hasHead := n.holds(func(c *node) bool { return c.name == git.Head })
	isGitDir := n.name == ".git" || how != renew && earlier.isGitDir() || hasHead && looksLikeGitDir(dir)
	n.children = slices.DeleteFunc(n.children, func(c node) bool {
		path := filepath.ToSlash(dir) + "/" + c.name
		return strings.HasSuffix(c.name, ".lock") || isTemp(c.name) || slices.ContainsFunc(notListed, func(name string) bool {
			return isGitDir && c.name == name || strings.Contains(name, "/") && strings.HasSuffix(path, "/"+name)
		})
	})
	if !isGitDir {
		return
	}
	lists := []node{{name: "refs", state: state{Kind: refList, changed: n.changed}}}
	if inTables {
		lists = append(lists, node{name: git.TableFolder, state: lists[0].state})
	}
	for name, st := range readRefs(dir) {
		top, below, _ := strings.Cut(name, "/")
		i := slices.IndexFunc(lists, func(list node) bool { return list.name == top })
		if i < 0 {
			n.children = append(n.children, node{name: name, state: st})
			continue
		}
		// A stash goes back to the place that it had when the turn began.
		if was := earlier.child(top).child(below); how != renew && was != nil && st.Kind == stashed {
			st.Size = was.Size
		}
		lists[i].children, lists[i].changed = append(lists[i].children, node{name: below, state: st}), max(lists[i].changed, st.changed)
	}
	for i := range lists {
		lists[i].sort()
	}
	n.children = append(n.children, lists...)
	const alternates = "objects/info/alternates"
	if st, _ := lstat(filepath.Join(dir, alternates)); st.Kind == file && direct(filepath.Join(dir, alternates)) {
		n.children = append(n.children, node{name: alternates, state: st})
	}
}

const (
	// stashPrefix and a commit's name make the name of a stash.
	stashPrefix = git.Stash + "/"
	// tablePrefix comes before the names of what is kept in reftables, and logPrefix
	// then before that of a ref, for its log.
	tablePrefix, logPrefix = git.TableFolder + "/", "logs/"
)

// readRefs returns the states of a git folder's refs and stashes, by name, and
// those of the logs that are no files.
func readRefs(gitDir string) map[string]state {
	states, times := map[string]state{}, map[string]int64{}
	for prefix, refs := range map[string]git.Refs{"": git.FileRefs(gitDir), tablePrefix: git.OpenTableRefs(gitDir)} {
		for name, r := range refs.All() {
			if times[r.File] == 0 {
				st, _ := lstat(r.File)
				times[r.File] = st.changed
			}
			var stashes []git.LogEntry
			if name == git.Stash {
				stashes = git.ParseLog(refs.Log(name))
			} else if prefix == tablePrefix {
				if log := refs.Log(name); log != "" {
					states[prefix+logPrefix+name] = state{Kind: logged, Size: int64(len(log)), Value: log, changed: times[r.File]}
				}
			}
			if stashes == nil {
				states[prefix+name] = state{Kind: ref, Value: r.Value, changed: times[r.File]}
			}
			for i, entry := range stashes {
				states[prefix+stashPrefix+entry.Object] = state{Kind: stashed, Size: int64(i), Value: entry.Text, changed: times[r.File]}
			}
		}
	}
	return states
}
