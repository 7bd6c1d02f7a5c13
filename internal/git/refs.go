package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// Refs are read and written here, and not by git, since that must work in a
// repository which is too damaged for git to open, and must run no hook.

// Ref is the value of a ref: an object's name, or "ref: " and another ref's.
type Ref struct {
	Value string
	// File is where the value was found.
	File string
}

// Head is the ref that says what is checked out.
const Head = "HEAD"

// CommonDir returns the folder with the objects and branches that gitDir uses.
func CommonDir(gitDir string) string {
	return fspath.From(gitDir, strings.TrimSpace(ReadFile(filepath.Join(gitDir, "commondir"))))
}

// ReadHead returns the value of HEAD in a git folder.
func ReadHead(gitDir string) string { return strings.TrimSpace(ReadFile(filepath.Join(gitDir, Head))) }

// WorkTree returns the linked work tree that a folder under worktrees is for.
func WorkTree(gitDir string) string { return filepath.Dir(worktreeEntry(gitDir)) }

// CheckedOut returns the git folders of all the work trees that share a common
// folder, by the ref that each has checked out.
func CheckedOut(commonDir string) map[string]string {
	gitDirs := map[string]string{}
	for _, gitDir := range append(subfolders(filepath.Join(commonDir, "worktrees")), commonDir) {
		if branch, ok := Symbolic(ReadHead(gitDir)); ok {
			gitDirs[branch] = gitDir
		}
	}
	return gitDirs
}

// Symbolic returns the ref that a value points to, if it is a symbolic one.
func Symbolic(value string) (name string, ok bool) { return strings.CutPrefix(value, "ref: ") }

// Refs returns HEAD and the refs that a git folder holds, by their full names.
// It leaves out those that are damaged.
func Refs(gitDir string) map[string]Ref {
	refs := map[string]Ref{}
	packed := filepath.Join(gitDir, "packed-refs")
	for line := range strings.Lines(ReadFile(packed)) {
		if name, value, ok := packedRef(line); ok {
			refs[name] = Ref{value, packed}
		}
	}
	readLoose := func(name string) {
		path := filepath.Join(gitDir, name)
		value := strings.TrimSpace(ReadFile(path))
		delete(refs, name) // even a damaged file hides the packed value
		if target, symbolic := Symbolic(value); isObjectName(value) || symbolic && !strings.ContainsAny(target, " \n") {
			refs[name] = Ref{value, path}
		}
	}
	readLoose(Head)
	_ = filepath.WalkDir(filepath.Join(gitDir, "refs"), func(path string, entry fs.DirEntry, err error) error {
		if name := filepath.ToSlash(path[len(gitDir)+1:]); err == nil && entry.Type().IsRegular() && isRefName(name) {
			readLoose(name)
		}
		return nil
	})
	return refs
}

func packedRef(line string) (name, value string, ok bool) {
	value, name, _ = strings.Cut(strings.TrimSpace(line), " ")
	return name, value, isObjectName(value) && isRefName(name)
}

func isObjectName(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/.") && !strings.Contains(name, `\`)
}

// SetRefs gives each ref its value, and deletes those whose value is "". If it
// is cut short, each ref has its old value or its new one.
func SetRefs(gitDir string, values map[string]string) error {
	deleted := func(name string) bool {
		value, given := values[name]
		return given && value == ""
	}
	if err := unpack(gitDir, deleted); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if deleted(name) {
			if err := errors.Join(remove(gitDir, name), remove(gitDir, "logs/"+name)); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.DeleteFunc(names, deleted) {
		if err := write(gitDir, name, values[name]+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// unpack takes the deleted refs out of packed-refs, and any line that git would reject.
func unpack(gitDir string, deleted func(name string) bool) error {
	packed := ReadFile(filepath.Join(gitDir, "packed-refs"))
	var rest strings.Builder
	keep := false
	for line := range strings.Lines(packed) {
		// A line that starts with ^ belongs to the tag above it.
		if !strings.HasPrefix(line, "^") {
			name, _, ok := packedRef(line)
			keep = ok && !deleted(name) || strings.HasPrefix(line, "# pack-refs ")
		}
		if keep {
			rest.WriteString(line)
		}
	}
	if rest.Len() == len(packed) {
		return nil
	}
	return write(gitDir, "packed-refs", rest.String())
}

// Writable returns an error if git is at work on the file at path, or a link leads to its folder.
func Writable(path string) error {
	if fspath.Exists(path + ".lock") {
		return fmt.Errorf("git is at work on it; if not, remove %s.lock", path)
	}
	if dir := filepath.Dir(path); fspath.Resolve(dir) != dir {
		return fmt.Errorf("%s has become a link", dir)
	}
	return nil
}

func write(gitDir, name, text string) error {
	path := filepath.Join(gitDir, name)
	if err := Writable(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Remove(path) // left by a ref with a longer name
	} else if err == nil && info.Mode().IsRegular() {
		mode = info.Mode()
	}
	return atomicfile.Replace(path, mode, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

// remove also removes the folders of a name like refs/heads/a/b that it leaves empty.
func remove(gitDir, name string) error {
	path := filepath.Join(gitDir, name)
	if err := Writable(path); err != nil || !fspath.Exists(path) {
		return err
	}
	err := os.Remove(path)
	for range strings.Count(strings.TrimPrefix(name, "logs/"), "/") - 2 {
		path = filepath.Dir(path)
		_ = os.Remove(path)
	}
	return err
}

// LogEntry is a line of a ref's log.
type LogEntry struct {
	// Object is the value that the ref was given.
	Object string
	// Text says who gave it, when, and after a tab why.
	Text string
}

// Message returns why the ref was moved.
func (e LogEntry) Message() string {
	_, message, _ := strings.Cut(e.Text, "\t")
	return message
}

// Log returns a ref's log, oldest first.
func Log(gitDir, name string) (entries []LogEntry) {
	for line := range strings.Lines(ReadFile(filepath.Join(gitDir, "logs", name))) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 && isObjectName(fields[1]) {
			entries = append(entries, LogEntry{fields[1], fields[2]})
		}
	}
	return entries
}

// Stash is the ref whose log is the list of stashes.
const Stash = "refs/stash"

// SetStash replaces the list of stashes. The oldest comes first.
func SetStash(gitDir string, entries []LogEntry) error {
	if len(entries) == 0 {
		return SetRefs(gitDir, map[string]string{Stash: ""})
	}
	var log strings.Builder
	previous := strings.Repeat("0", len(entries[0].Object))
	for _, entry := range entries {
		fmt.Fprintln(&log, previous, entry.Object, entry.Text)
		previous = entry.Object
	}
	if err := write(gitDir, "logs/"+Stash, log.String()); err != nil {
		return err
	}
	return write(gitDir, Stash, previous+"\n")
}

// Remember adds commits to the log of HEAD, where "git reflog" shows them and
// "git gc" keeps them. notes has a message for each. head is the commit that is
// checked out, which the log must end with, or "" if there is none.
func Remember(gitDir, head string, notes map[string]string) error {
	const name = "logs/" + Head
	log := []byte(ReadFile(filepath.Join(gitDir, name)))
	for _, commit := range slices.Sorted(maps.Keys(notes)) {
		who := fmt.Sprintf("assay <> %d +0000", time.Now().Unix())
		if head == "" {
			log = fmt.Appendf(log, "%s %s %s\t%s\n", commit, commit, who, notes[commit])
		} else {
			log = fmt.Appendf(log, "%s %s %s\t%s\n%[2]s %[1]s %[3]s\tassay: back\n", head, commit, who, notes[commit])
		}
	}
	return write(gitDir, name, string(log))
}
