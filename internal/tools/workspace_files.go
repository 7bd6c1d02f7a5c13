package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

var errNoPath = errors.New("path is empty; name a file")

func (w *Workspace) resolve(path string) string { return fspath.Resolve(w.Dirs.Abs(path)) }

// readable returns the resolved path of something that may be read. A file that
// a command wrote to its own /tmp is found under the name that the command used.
func (w *Workspace) readable(ctx context.Context, path string) (string, error) {
	return w.Guard.Read(ctx, w.Sandbox.Outside(path))
}

// load returns the file at a resolved path as the user sees it.
func (w *Workspace) load(ctx context.Context, path string) (*edit.File, error) {
	f, err := edit.Load(path)
	if err != nil || w.Editor == nil {
		return f, err
	}
	if text, ok := w.Editor.Buffer(ctx, path); ok {
		err = f.UseBuffer(text)
	}
	return f, err
}

// fileError words a failure to open path, with a way on.
func (w *Workspace) fileError(path string, err error) error {
	name := w.Dirs.Show(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if near := nearName(path); near != "" {
			return fmt.Errorf("%s does not exist; did you mean %s?", name, w.Dirs.Show(near))
		}
		return fmt.Errorf("%s does not exist; look for it with find", name)
	case errors.Is(err, edit.ErrFolder):
		return fmt.Errorf("%s %w; name a file in it", name, err)
	case errors.Is(err, edit.ErrBinary), errors.Is(err, edit.ErrSpecial), errors.Is(err, edit.ErrTooLarge):
		return fmt.Errorf("%s %w; use a command for it", name, err)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// nearName returns a neighbour of path whose name differs only in letter case,
// separators or extension, or "".
func nearName(path string) string {
	gist := func(name string) string {
		name = strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name)))
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_ \u202f", r) }), "")
	}
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	want := gist(name)
	for _, entry := range entries {
		if want != "" && gist(entry.Name()) == want {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// proposal is a change to a file that has been worked out but not yet allowed.
type proposal struct {
	file *edit.File
	edit.Change
}

// change is the path that write and edit share: work out the change, have it
// allowed, take the checkpoint, save. report words the outcome for the model.
func (w *Workspace) change(ctx context.Context, path, newText string, work func(resolved string) (proposal, error), report func(proposal, *listing)) (agent.Result, error) {
	if path == "" {
		return agent.Result{}, errNoPath
	}
	if w.Guard.HoldsMask(newText) {
		return agent.Result{}, errors.New("the new text holds the mask that stands for a secret, and would destroy the secret; change only the text around it")
	}
	resolved := w.resolve(path)
	p, err := work(resolved)
	if err != nil {
		// A refusal tells about the file, so it needs the right to read it.
		if _, denied := w.Guard.Read(ctx, path); denied != nil {
			return agent.Result{}, denied
		}
		return w.refusal(resolved, p.file, err)
	}
	name := w.Dirs.Show(resolved)
	from := name
	if !p.file.Exists() {
		from = "/dev/null"
	}
	diff := edit.Diff(from, name, p.file.Text, p.Text)
	if allowed, err := w.Guard.Change(ctx, path, func() string { return diff }); err != nil {
		return agent.Result{}, err
	} else if allowed != resolved {
		return agent.Result{}, fmt.Errorf("%s now leads to another file; try again", path)
	}
	if err := errors.Join(w.BeforeChange(ctx, resolved), ctx.Err()); err != nil {
		return agent.Result{}, err
	}
	if err := p.file.Save(p.Text, RecoveryFolder(w.Dirs)); err != nil {
		return agent.Result{}, w.fileError(resolved, err)
	}
	if w.AfterChange != nil {
		w.AfterChange(resolved)
	}
	if w.Editor != nil {
		w.Editor.Changed(ctx, resolved, edit.Display(p.Text.String()))
	}

	out := newListing(resolved, p.Text, w.Budget())
	out.shown = w.Seen.Written(p.file, p.Change)
	report(p, out)
	added, removed := edit.Tally(diff)
	return out.result(Detail{Note: fmt.Sprintf("+%d -%d", added, removed), Line: p.Spans[0].First, Diff: diff}), nil
}

// refusal returns the result for a request that failed on f, which is nil if
// the file could not be loaded.
func (w *Workspace) refusal(path string, f *edit.File, err error) (agent.Result, error) {
	refusal, ok := errors.AsType[*edit.Refusal](err)
	if !ok {
		return agent.Result{}, w.fileError(path, err)
	}
	out := newListing(path, f.Text, w.Budget())
	out.printf("%s is unchanged: %s.", w.Dirs.Show(path), refusal.Reason)
	out.excerpts(refusal.Lines)
	result := out.result(Detail{Note: refusal.Reason})
	result.IsError = true
	return result, nil
}

// RecoveryFolder returns the folder that holds a file's earlier content while
// the file is written in place; see [edit.Interrupted].
func RecoveryFolder(d dirs.Dirs) string { return filepath.Join(d.Home, "recovery") }
