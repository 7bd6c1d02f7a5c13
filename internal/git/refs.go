package git

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Refs is where a git folder keeps its refs. They are read and written here, and
// not by git, since that must work in a repository which is too damaged for git
// to open, and must run no hook.
type Refs interface {
	// All returns HEAD and the other refs by their full names, but for damaged ones.
	All() map[string]Ref
	// Set gives each ref its value, and deletes those whose value is "", with their
	// logs. If it is cut short, each ref has its old value or its new one.
	Set(values map[string]string) error
	// Log returns a ref's log, with the lines that [FileRefs] would hold.
	Log(name string) string
	// SetLogs replaces the logs of some refs.
	SetLogs(logs map[string]string) error
}

// Ref is the value of a ref: an object's name, or "ref: " and another ref's.
type Ref struct {
	Value string
	// File is one that changes whenever the value does.
	File string
}

const (
	// Head is the ref that says what is checked out.
	Head = "HEAD"
	// Stash is the ref whose log is the list of stashes.
	Stash = "refs/stash"
	// HeadInTable is what the file HEAD holds if the refs are in tables.
	HeadInTable = "ref: refs/heads/.invalid"
)

// OpenRefs returns the refs that git would use in a git folder.
func OpenRefs(gitDir string) Refs {
	if headFile(gitDir) == HeadInTable {
		return OpenTableRefs(gitDir)
	}
	return FileRefs(gitDir)
}

func headFile(gitDir string) string { return strings.TrimSpace(ReadFile(filepath.Join(gitDir, Head))) }

// ReadHead returns the value of HEAD in a git folder.
func ReadHead(gitDir string) string {
	if head := headFile(gitDir); head != HeadInTable {
		return head
	}
	return OpenTableRefs(gitDir).refs[Head].Value
}

// CommonDir returns the folder with the objects and branches that gitDir uses.
func CommonDir(gitDir string) string {
	return fspath.From(gitDir, strings.TrimSpace(ReadFile(filepath.Join(gitDir, "commondir"))))
}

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

func isObjectName(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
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

// ParseLog returns the entries of a ref's log, oldest first.
func ParseLog(log string) (entries []LogEntry) {
	for line := range strings.Lines(log) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 && isObjectName(fields[1]) {
			entries = append(entries, LogEntry{fields[1], fields[2]})
		}
	}
	return entries
}

// SetStash replaces the list of stashes. The oldest comes first.
func SetStash(refs Refs, entries []LogEntry) error {
	if len(entries) == 0 {
		return refs.Set(map[string]string{Stash: ""})
	}
	var log strings.Builder
	previous := strings.Repeat("0", len(entries[0].Object))
	for _, entry := range entries {
		fmt.Fprintln(&log, previous, entry.Object, entry.Text)
		previous = entry.Object
	}
	if err := refs.SetLogs(map[string]string{Stash: log.String()}); err != nil {
		return err
	}
	return refs.Set(map[string]string{Stash: previous})
}

// Remember adds commits to the log of HEAD, where "git reflog" shows them and
// "git gc" keeps them. notes has a message for each. head is the commit that is
// checked out, which the log must end with, or "" if there is none.
func Remember(refs Refs, head string, notes map[string]string) error {
	log := []byte(refs.Log(Head))
	for _, commit := range slices.Sorted(maps.Keys(notes)) {
		who := fmt.Sprintf("assay <> %d +0000", time.Now().Unix())
		if head == "" {
			log = fmt.Appendf(log, "%s %s %s\t%s\n", commit, commit, who, notes[commit])
		} else {
			log = fmt.Appendf(log, "%s %s %s\t%s\n%[2]s %[1]s %[3]s\tassay: back\n", head, commit, who, notes[commit])
		}
	}
	return refs.SetLogs(map[string]string{Head: string(log)})
}
