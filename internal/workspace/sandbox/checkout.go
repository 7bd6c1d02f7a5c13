package sandbox

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
)

// Git must be able to replace a protected file that it tracks, or a switch would
// leave the old branch's copy behind. So for a command that checks files out,
// those in the work tree are not locked. They are checked afterwards, and put
// back unless git's history accounts for the change.

// checksOut need not be exact: it only chooses between the lock and the check.
var checksOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(git|gh pr)( +-[cC] +\S+| +--\S+)* +(switch|checkout|merge|rebase|pull|reset|restore|stash|cherry-pick|bisect)\b`)
})

// checkout is a repository as it was before such a command.
type checkout struct {
	errand
	tree        string
	began       time.Time
	head, stash string
	// tips has a line that excludes each ref's history.
	tips string
	// untracked are the protected files that git has no reason to replace. They stay locked.
	untracked []string
}

// beginCheckout returns nil for any other command.
func beginCheckout(e errand) *checkout {
	c, p := e.command, e.s.policy
	line := strings.Join(c.Args, " ")
	// At each install husky writes its hooks again, as they were.
	rewritesHooks := containsAny(line, "npm ", "yarn", "bun ") && containsAny(line, " install", " ci", " i ", " add") && holdsAny(p.Project, ".husky/_")
	if c.Background || c.Profile == ReadOnly || !rewritesHooks && (!containsAny(line, "git ", "gh pr") || !checksOut().MatchString(line)) {
		return nil
	}
	k := &checkout{errand: e, tree: p.Project, began: time.Now()}
	refs, ok := k.git("", "show-ref", "--head")
	if !ok {
		return nil
	}
	var tips strings.Builder
	for ref := range strings.Lines(refs) {
		id, name, _ := strings.Cut(strings.TrimSpace(ref), " ")
		tips.WriteString("^" + id + "\n")
		switch name {
		case "HEAD":
			k.head = id
		case "refs/stash":
			k.stash = id
		}
	}
	k.tips = tips.String()
	stashesAll := strings.Contains(line, "stash") && containsAny(line, " -u", " --include-untracked", " -a", " --all")
	if !rewritesHooks && !stashesAll {
		k.untracked = k.findUntracked()
	}
	return k
}

// maxLocks bounds the mounts that untracked files take.
const maxLocks = 64

// findUntracked names files where it can, so that git can add others beside them.
func (k *checkout) findUntracked() []string {
	open := slices.DeleteFunc(existing(k.paths.Protected), func(path string) bool { return !k.unlocks(path) })
	if len(open) == 0 {
		return nil
	}
	list := func(options ...string) (paths []string) {
		others, _ := k.git("", slices.Concat([]string{"ls-files", "-z", "--others"}, options, []string{"--"}, open)...)
		for name := range strings.SplitSeq(others, "\x00") {
			if path := filepath.Join(k.tree, name); fspath.WithinAny(open, path) {
				paths = append(paths, path)
			}
		}
		return paths
	}
	if files := list(); len(files) <= maxLocks {
		return files
	}
	folders := list("--directory")
	return folders[:min(len(folders), maxLocks)]
}

// accept takes the untracked files into a baseline as they are now. The command
// could not change them, so whoever did was the user.
func (k *checkout) accept(b *baseline) {
	if !k.unlocks(b.path) || b.files == nil {
		return
	}
	b.files = slices.DeleteFunc(b.files, func(file keptFile) bool { return fspath.WithinAny(k.untracked, file.path) })
	for _, path := range k.untracked {
		if fspath.Within(b.path, path) {
			b.files = append(b.files, keep(path)...)
		}
	}
	// That is the order of a walk.
	order.Sort(b.files, func(a, b keptFile) int {
		return slices.Compare(strings.Split(a.path, string(filepath.Separator)), strings.Split(b.path, string(filepath.Separator)))
	})
}

// unlocks reports whether a protected path is one that git may have to replace.
// The checkout may be nil.
func (k *checkout) unlocks(path string) bool {
	return k != nil && fspath.Within(k.tree, path) && !fspath.WithinAny(k.untracked, path) &&
		!slices.Contains(strings.Split(filepath.ToSlash(path[len(k.tree):]), "/"), ".git")
}

// accountsFor reports whether each file that differs from the baseline is now as
// a commit has it which the command did not write itself, or is in conflict.
func (k *checkout) accountsFor(b baseline) bool {
	if !k.unlocks(b.path) {
		return false
	}
	changed := b.changed()
	if len(changed) == 0 {
		return false
	}
	failed := false
	list := func(args ...string) map[string]bool {
		output, ok := k.git("", append(args, "--", b.path)...)
		failed = failed || !ok
		files := map[string]bool{}
		for name := range strings.SplitSeq(output, "\x00") {
			files[filepath.Join(k.tree, name)] = true
		}
		return files
	}
	differing := func(option string) map[string]bool {
		return list("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", option)
	}
	untracked, tracked, conflicts := list("ls-files", "-z", "--others"), list("ls-tree", "-rz", "--name-only", k.head), differing("--diff-filter=U")
	if failed || slices.ContainsFunc(changed, func(file string) bool { return untracked[file] || !fspath.Exists(file) && !tracked[file] }) {
		return false
	}
	changed = slices.DeleteFunc(changed, func(file string) bool { return conflicts[file] })
	for _, commit := range []string{"HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", k.stash} {
		if len(changed) == 0 || commit == "" {
			break
		}
		failed = false
		if differs := differing(commit); !failed && !k.wrote(commit, b.path) {
			changed = slices.DeleteFunc(changed, func(file string) bool { return !differs[file] })
		}
	}
	return len(changed) == 0
}

// wrote reports whether the command made a commit that changes path. One that was
// fetched or rebased is new too, but keeps its author's date.
func (k *checkout) wrote(commit, path string) bool {
	dates, ok := k.git(k.tips, "log", "--no-merges", "--no-show-signature", "--format=%at", "--stdin", commit, "--", path)
	return !ok || slices.ContainsFunc(strings.Fields(dates), func(date string) bool {
		seconds, _ := strconv.ParseInt(date, 10, 64)
		return seconds >= k.began.Unix()
	})
}

// changed returns the files that are not as the baseline has them.
func (b baseline) changed() []string {
	count := map[keptFile]int{}
	for _, file := range slices.Concat(b.files, keep(b.path)) {
		count[file]++
	}
	paths := map[string]bool{}
	for file, n := range count {
		if n == 1 && !file.mode.IsDir() {
			paths[file.path] = true
		}
	}
	return slices.Collect(maps.Keys(paths))
}
