package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

var errNoPath = errors.New("path is empty; name a file")

func (w *Workspace) resolve(path string) string { return fspath.Resolve(w.Dirs.Abs(path)) }

// load returns the file at a resolved path as the user sees it.
func (w *Workspace) load(ctx context.Context, path string) (*edit.File, error) {
	f, err := edit.Load(path)
	// An editor has decoded other encodings in a way that cannot be undone here.
	if err != nil || f.AsCells() || w.Editor == nil || !f.Text.IsUTF8() {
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
		if near := lookAlikes(w, path); near != nil {
			return fmt.Errorf("%s does not exist; did you mean %s?", name, someOf(near, w.name))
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

// editRefusal returns the result for a request that failed on f, which is nil if
// the file could not be loaded.
func editRefusal(w *Workspace, path string, f *edit.File, err error) (agent.Result, error) {
	refusal, ok := errors.AsType[*edit.Refusal](err)
	if !ok {
		return agent.Result{}, w.fileError(path, err)
	}
	out := newListing(path, f.Text, w.Budget())
	out.printf("%s is unchanged: %s.", w.Dirs.Show(path), err)
	out.excerpts(refusal.Lines)
	result := out.result(Detail{Note: refusal.Reason})
	result.IsError = true
	return result, nil
}

// RecoveryFolder returns the folder that holds a file's earlier content while
// the file is written in place; see [edit.Interrupted].
func RecoveryFolder(d dirs.Dirs) string { return filepath.Join(d.Home, "recovery") }
