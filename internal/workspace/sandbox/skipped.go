package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// Git stops at a file that it cannot read. So while a command uses git, it is told
// to pass the hidden files by: those that it tracks are marked "skip-worktree" in
// the index, and the others are ignored.

// skipped are the files that have that mark from the sandbox, and not from the user.
type skipped struct {
	files []string
	// users counts the running commands that need the marks.
	users int
	// last is how to reach git when there is no command.
	last errand
	// inherited says that the marks of a session that was killed have been looked for.
	inherited bool
}

// comparesFiles need not be exact: without the marks git fails, and harms nothing.
func comparesFiles(c Command) bool {
	line := strings.Join(c.Args, " ")
	return !c.Background && c.Profile != ReadOnly && containsAny(line, "git ", "gh pr") &&
		(containsAny(line, " add", " commit", " diff", " status") || checksOut().MatchString(line))
}

// hiddenIn returns the hidden paths that a work tree has, as git names them.
func hiddenIn(tree string, hidden []string) (names []string) {
	for _, path := range hidden {
		if path != tree && fspath.Within(tree, path) && fspath.Exists(path) {
			names = append(names, filepath.ToSlash(path[len(tree)+1:]))
		}
	}
	return names
}

func (l layout) skipRecord() string { return filepath.Join(l.State, "skipped") }

// recordSkipped follows no link out of the folder, which is the commands' own
// if assay's home cannot be written.
func (l layout) recordSkipped(files []string) error {
	root, err := os.OpenRoot(l.State)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile(filepath.Base(l.skipRecord()), []byte(strings.Join(files, "\x00")), 0o600)
}

// tagged returns the files at or below names that "git ls-files -t" gives a tag.
func (e errand) tagged(tag string, names []string) (files []string, ok bool) {
	args := []string{"ls-files", "-zt", "--"}
	if len(names) <= 100 { // more may not fit on a command line
		args = append(args, names...)
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[filepath.FromSlash(name)] = true
	}
	listed, ok := e.git("", args...)
	for entry := range strings.SplitSeq(listed, "\x00") {
		file, has := strings.CutPrefix(entry, tag+" ")
		for path := filepath.FromSlash(file); has && path != filepath.Dir(path); path = filepath.Dir(path) {
			if wanted[path] {
				files = append(files, file)
				break
			}
		}
	}
	return files, ok
}

// mark has git pass by the tracked files among names, until [skipped.release].
func (k *skipped) mark(e errand, names []string) {
	k.users, k.last = k.users+1, e
	files, _ := e.tagged("H", names)
	if len(files) == 0 {
		return
	}
	k.files = append(k.files, files...)
	// A mark that stayed would hide the user's changes from their own git.
	if e.layout.recordSkipped(k.files) == nil {
		e.git(strings.Join(files, "\x00")+"\x00", "update-index", "--skip-worktree", "-z", "--stdin")
	}
}

// inherit takes over the marks that an earlier session had no time to remove.
func (k *skipped) inherit(e errand) {
	if k.inherited || e.command.Profile == ReadOnly {
		return
	}
	k.inherited = true
	if record := git.ReadFile(e.layout.skipRecord()); record != "" {
		k.files, k.last = strings.Split(record, "\x00"), e
	}
}

// release removes the marks unless a command needs them. If the index is locked,
// they stay for the next call.
func (k *skipped) release() {
	if k.users > 0 || len(k.files) == 0 {
		return
	}
	files, ok := k.last.tagged("S", k.files)
	if ok && len(files) > 0 {
		_, ok = k.last.git(strings.Join(files, "\x00")+"\x00", "update-index", "--no-skip-worktree", "-z", "--stdin")
	}
	if ok {
		k.files = nil
		_ = os.Remove(k.last.layout.skipRecord())
	}
}

// ignoring returns a setting that has git ignore names, besides what the user's
// own list does. It is in the form of GIT_CONFIG_PARAMETERS.
func (e errand) ignoring(names []string) string {
	const script = `own=$(git config --path core.excludesFile) || own=${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore
		{ cat -- "$own"; echo; cat; } > "$1.$$" && mv "$1.$$" "$1"`
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	patterns := slices.Clone(names)
	for i, name := range names {
		patterns[i] = "/" + literal.Replace(name) + "\n"
	}
	file := filepath.Join(e.layout.Temp, ".hidden-from-git")
	if _, ok := e.sh(strings.Join(patterns, ""), script, file); !ok {
		return ""
	}
	return "'core.excludesFile=" + strings.ReplaceAll(file, "'", `'\''`) + "'"
}
