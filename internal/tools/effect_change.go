package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

var errHoldsPlaceholder = errors.New("the new text holds the mask that stands for a secret, and would destroy the secret; change only the text around it")

// changing is the one way in which tools change files. The whole list is worked
// out, approved once and checkpointed. Then all of it is saved, or none, and
// the observers are told.
type changing struct {
	list []fileChange
	// report words one file's outcome for the model.
	report func(proposal, *listing)
	// summary, if set, words the outcome of all files in its place.
	summary func([]proposal) string
}

// fileChange asks to create, change, move or remove one text file. Its paths
// are as the model wrote them.
type fileChange struct {
	path string
	// work returns the file's new content. It is nil if that stays as it is.
	work func(*edit.File) (edit.Change, error)
	// newText is the text from the model that work puts in.
	newText   string
	mayCreate bool
	moveTo    string
	remove    bool
}

// proposal is a change to a file that has been worked out but not yet allowed.
type proposal struct {
	file *edit.File
	edit.Change
	update edit.Update
	diff   string
}

func (p proposal) unchanged() bool { return p.diff == "" && p.file.Exists() }

// path returns where the file will be.
func (p proposal) path() string { return cmp.Or(p.update.MoveTo, p.file.Path) }

// Saved tells an [Observer] of one file. A move is a removal and a new file.
type Saved struct {
	// Path is absolute and holds no links.
	Path string
	// Text is nil if the file is gone, and Before if it is new.
	Text, Before *edit.Text
	// InCells says that they are a notebook's cells, and not what is on disk.
	InCells bool
	// Moved says that Before was at another path.
	Moved bool
}

// Observer is told of a list of changes once all of them are saved. Its remark,
// if it has one, is added to the result that the model reads.
type Observer func(ctx context.Context, saved []Saved) (remark string)

func (changing) changes() bool { return true }

func (e changing) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	if len(e.list) == 0 {
		return agent.Result{}, errors.New("there is nothing to change")
	}
	var proposals []proposal
	var named []string
	for _, c := range e.list {
		if c.path == "" {
			return agent.Result{}, errNoPath
		}
		if secrets.HoldsPlaceholder(c.newText) {
			return agent.Result{}, errHoldsPlaceholder
		}
		c.path, c.moveTo = w.destination(c.path), w.destination(c.moveTo)
		resolved := w.resolve(c.path)
		p, err := c.propose(ctx, w, resolved)
		if err != nil {
			// A refusal tells about the file, so it needs the right to read it.
			if _, denied := w.Guard.Read(ctx, c.path); denied != nil {
				return agent.Result{}, denied
			}
			if len(e.list) > 1 {
				err = fmt.Errorf("%w. No file was changed", err)
			}
			return editRefusal(w, resolved, p.file, err)
		}
		proposals, named = append(proposals, p), append(named, c.path)
		if c.moveTo != "" {
			named = append(named, c.moveTo)
		}
	}
	if !slices.ContainsFunc(proposals, func(p proposal) bool { return !p.unchanged() }) {
		// The result tells what the file holds, so it needs the right to read it.
		for _, path := range named {
			if _, err := w.Guard.Read(ctx, path); err != nil {
				return agent.Result{}, err
			}
		}
		return e.result(w, proposals), nil
	}
	saved, err := save(ctx, w, proposals, named)
	if err != nil {
		return agent.Result{}, err
	}
	result := e.result(w, proposals)
	result.Text += tellObservers(ctx, w, saved)
	return result, nil
}

// tellObservers returns their remarks, each after a line break.
func tellObservers(ctx context.Context, w *Workspace, saved []Saved) (remarks string) {
	for _, observe := range slices.Concat([]Observer{w.tellEditor, w.checkSyntax, w.noteChanges}, w.Observers) {
		if remark := observe(ctx, saved); remark != "" {
			remarks += "\n" + remark
		}
	}
	return remarks
}

// propose works out the change. After an error, only the proposal's file may be set.
func (c fileChange) propose(ctx context.Context, w *Workspace, resolved string) (p proposal, err error) {
	if _, err := os.Readlink(w.Dirs.Abs(c.path)); err == nil && (c.remove || c.moveTo != "") {
		return p, fmt.Errorf("%s is a link to it; use a command to move or remove a link", c.path)
	}
	p.file, err = w.load(ctx, resolved)
	if c.mayCreate && errors.Is(err, fs.ErrNotExist) {
		p.file, err = edit.New(resolved), nil
	}
	if err != nil {
		return p, err
	}
	p.Text, p.update = p.file.Text, edit.Update{File: p.file, Remove: c.remove}
	if c.work != nil {
		p.Change, err = c.work(p.file)
		if err != nil {
			return p, err
		}
		// This holds for a tool that does not name its new text, too.
		if secrets.HoldsPlaceholder(p.Text.String()) && !secrets.HoldsPlaceholder(p.file.Text.String()) {
			return p, errHoldsPlaceholder
		}
		p.update.Text = p.Text
	}

	const noFile = "/dev/null"
	from, to := w.Dirs.Show(resolved), w.Dirs.Show(resolved)
	switch {
	case c.remove:
		p.Text, to = edit.NewText(""), noFile
	case c.moveTo != "":
		p.update.MoveTo = w.resolve(c.moveTo)
		to = w.Dirs.Show(p.update.MoveTo)
	}
	if !p.file.Exists() {
		from = noFile
	}
	p.diff = edit.Diff(from, to, p.file.Text, p.Text)
	if p.diff == "" && (c.remove || c.moveTo != "") {
		p.diff = fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	}
	return p, nil
}

// save has the proposals allowed, checkpointed and stored. named holds each path
// that they touch, in order, as the model wrote it.
func save(ctx context.Context, w *Workspace, proposals []proposal, named []string) ([]Saved, error) {
	var saved []Saved
	var updates []edit.Update
	for _, p := range proposals {
		updates = append(updates, p.update)
		var before *edit.Text
		if p.file.Exists() {
			before = p.file.Text
		}
		if p.update.Remove || p.update.MoveTo != "" {
			saved = append(saved, Saved{Path: p.file.Path, Before: before})
		}
		if !p.update.Remove {
			saved = append(saved, Saved{p.path(), p.Text, before, p.file.InCells(), p.update.MoveTo != ""})
		}
	}
	allowed, err := w.Guard.ChangeAll(ctx, named, wholeDiff(proposals))
	if err != nil {
		return nil, err
	}
	for i, file := range saved {
		if allowed[i] != file.Path {
			return nil, fmt.Errorf("%s now leads to another file; try again", named[i])
		}
	}
	for _, p := range proposals {
		if err := p.file.SaveBuffer(RecoveryFolder(w.Dirs)); err != nil {
			return nil, w.fileError(p.file.Path, err)
		}
	}
	if err := w.checkpoint(ctx, allowed...); err != nil {
		return nil, err
	}
	if failure := edit.SaveAll(updates, RecoveryFolder(w.Dirs)); failure != nil {
		err := w.fileError(failure.Path, failure.Err)
		switch {
		case failure.Rollback != nil:
			return nil, fmt.Errorf("%w. Some files were changed and could not be put back: %w", err, failure.Rollback)
		case len(updates) > 1:
			return nil, fmt.Errorf("%w. No file was changed", err)
		}
		return nil, err
	}
	if w.AfterChange != nil {
		for _, path := range allowed {
			w.AfterChange(path)
		}
	}
	return saved, nil
}

func wholeDiff(proposals []proposal) string {
	var diff strings.Builder
	for _, p := range proposals {
		diff.WriteString(p.diff)
	}
	return diff.String()
}

// result joins the reports on each file. Its place is the first one changed.
func (e changing) result(w *Workspace, proposals []proposal) agent.Result {
	detail := Detail{Path: proposals[0].file.Path, Diff: wholeDiff(proposals)}
	if spans := proposals[0].Spans; len(spans) > 0 {
		detail.Line = spans[0].First
	}
	var text strings.Builder
	var added, removed int
	for _, p := range proposals {
		out := newListing(p.path(), p.Text, w.Budget()/len(proposals))
		if p.update.Text != nil {
			out.shown = w.Seen.Written(p.file, p.path(), p.Change)
		}
		w.Seen.Saved(p.file.Path, p.path(), p.Change)
		if e.report != nil {
			e.report(p, out)
		}
		text.Write(out.out)
		detail.Shown = append(detail.Shown, out.shown...)
		more, fewer := edit.Tally(p.diff)
		added, removed = added+more, removed+fewer
	}
	if e.summary != nil {
		text.WriteString(e.summary(proposals))
	}
	detail.Note = fmt.Sprintf("+%d -%d", added, removed)
	return agent.Result{Text: strings.TrimSuffix(text.String(), "\n"), Detail: detail}
}

// tellEditor is the first [Observer].
func (w *Workspace) tellEditor(ctx context.Context, saved []Saved) string {
	for _, file := range saved {
		if w.Editor != nil && file.Text != nil && file.Text.IsUTF8() && !file.InCells {
			w.Editor.Changed(ctx, file.Path, file.Text.String())
		}
	}
	return ""
}
