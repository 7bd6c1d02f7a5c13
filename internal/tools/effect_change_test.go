package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

func writing(path, text string) fileChange {
	work := func(*edit.File) (edit.Change, error) { return edit.Change{Text: edit.NewText(text + "\n")}, nil }
	return fileChange{path: path, work: work, mayCreate: true}
}

func (w *world) change(list ...fileChange) agent.Result {
	return w.perform(Change, changing{list: list, report: func(p proposal, out *listing) { out.printf("%s", filepath.Base(p.file.Path)) }})
}

const threeFiles = "a=one b=two c=three"

// oneOfEach makes [threeFiles], and returns a list with each sort of change.
func (w *world) oneOfEach() []fileChange {
	w.put("a", "one\n")
	w.put("b", "two\n")
	w.put("c", "three\n")
	return []fileChange{writing("a", "ONE"), {path: "b", remove: true}, {path: "c", moveTo: "to/c"}, writing("new/deep/d", "four")}
}

// editor holds no text of its own, and records what it is told.
type editor struct{ told []string }

func (*editor) Buffer(context.Context, string) (string, bool) { return "", false }

func (e *editor) Changed(_ context.Context, _, text string) { e.told = append(e.told, text) }

func TestAListIsApprovedOnceAndThenObserved(t *testing.T) {
	w := newWorld(t)
	w.confirmEdits()
	w.agrees = true
	const after = "a=ONE new new/deep new/deep/d=four to to/c=three"
	open := &editor{}
	w.Editor = open
	w.Observers = []Observer{func(_ context.Context, saved []Saved) string {
		equal(t, "the files that an observer finds", w.files(), after)
		equal(t, "the paths that it is told of", len(saved), 5)
		return "a remark"
	}}
	result := w.change(w.oneOfEach()...)
	equal(t, "the result", result.Text, "a\nb\nc\nd\na remark")
	equal(t, "its note", result.Detail.Summary(), "+2 -2")
	equal(t, "the checkpoint", strings.Join(w.checkpointed, " "), "/a /b /c /to/c /new/deep/d")
	equal(t, "the editor's texts", strings.Join(open.told, ""), "ONE\nthree\nfour\n")
	equal(t, "questions", len(w.asked), 1)
	for _, part := range []string{"+ONE", "-two", "--- c\n+++ to", "+four"} {
		if !strings.Contains(w.asked[0].Body, part) {
			t.Errorf("the question lacks %q: %s", part, w.asked[0].Body)
		}
	}
}

func TestAListIsSavedWholeOrNotAtAll(t *testing.T) {
	for words, spoil := range map[string]func(*world) []fileChange{
		"its new name is in use":   func(*world) []fileChange { return []fileChange{{path: "z", moveTo: "new"}} },
		"named twice":              func(*world) []fileChange { return []fileChange{writing("a", "again")} },
		"does not exist":           func(*world) []fileChange { return []fileChange{{path: "none", remove: true}} },
		"the user refused":         func(*world) []fileChange { return []fileChange{{path: "z", moveTo: "../outside"}} },
		"would destroy the secret": func(*world) []fileChange { return []fileChange{writing("z", secrets.Placeholder)} },
		"plan mode": func(w *world) []fileChange {
			w.Guard.SetMode(guard.Plan)
			return nil
		},
		"no checkpoint": func(w *world) []fileChange {
			w.BeforeChange = func(context.Context, string) error { return errors.New("no checkpoint") }
			return nil
		},
		"something else changed": func(w *world) []fileChange {
			w.confirmEdits()
			w.agrees, w.whileAsked = true, func() { w.put("z", "last\n\n") }
			return []fileChange{writing("z", "mine")}
		},
	} {
		t.Run(words, func(t *testing.T) {
			w := newWorld(t)
			w.put("z", "last\n")
			w.Observers = []Observer{func(context.Context, []Saved) string { t.Error("an observer was told"); return "" }}
			w.fails(w.change(append(w.oneOfEach(), spoil(w)...)...), words)
			equal(t, "the files", w.files(), threeFiles+" z=last")
		})
	}
}

func TestALinkIsCheckedAgainAfterApproval(t *testing.T) {
	w := newWorld(t)
	w.confirmEdits()
	w.put("other/keep", "kept")
	w.agrees, w.whileAsked = true, func() { w.link("folder", "other") }
	w.fails(w.call("write", `{"path":"folder/new","content":"x"}`), "became a link")
	equal(t, "the files", w.files(), "folder other other/keep=kept")
}

func TestTheFileThatIsJudgedIsTheOneThatWasLoaded(t *testing.T) {
	w := newWorld(t)
	w.put(".git/config", "kept")
	w.put("plain", "kept")
	w.link("name", ".git/config")
	change := writing("name", "changed")
	work := change.work
	change.work = func(f *edit.File) (edit.Change, error) {
		w.must(os.Remove(w.Dirs.Abs("name")))
		w.link("name", "plain")
		return work(f)
	}
	w.fails(w.change(change), "now leads to another file")
	equal(t, "the files", w.files(), ".git .git/config=kept name plain=kept")
}

func TestRemovingALinkDoesNotRemoveItsTarget(t *testing.T) {
	w := newWorld(t)
	w.put("target", "kept")
	w.link("name", "target")
	w.fails(w.change(fileChange{path: "name", remove: true}), "is a link")
	equal(t, "the files", w.files(), "name target=kept")
}

func TestAFailedEditShowsOnlyWhatMayBeRead(t *testing.T) {
	w := newWorld(t)
	w.put(".env", "NAME=private\n")
	const unseen = `{"path":".env","line":1,"new_string":"x"}`
	w.fails(w.call("edit", unseen), "the user refused")
	w.agrees = true
	w.fails(w.call("edit", unseen), "NAME=")
}
