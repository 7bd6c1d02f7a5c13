package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/replica"
)

// mostMerged is how many files of a merge are named.
const mostMerged = 40

// Merge brings the changes that were made in a private copy into the project,
// through the path that every change takes: all of them, or none. It refuses if
// one of their files has changed in the project since it was copied.
func (w *Workspace) Merge(ctx context.Context, changes []replica.Change) (agent.Result, error) {
	var proposals []proposal
	var named, clashes, lines []string
	var added, removed int
	for _, change := range changes {
		path := filepath.Join(w.Dirs.Project, change.Name)
		p, err := proposeMerge(ctx, w, path, change)
		if errors.Is(err, errNotNeeded) {
			continue
		}
		if err != nil {
			clashes = append(clashes, fmt.Sprintf("%s (%v)", w.Dirs.Show(path), err))
			continue
		}
		more, fewer := edit.Tally(p.diff)
		added, removed = added+more, removed+fewer
		proposals, named, lines = append(proposals, p), append(named, path), append(lines, fmt.Sprintf("%s +%d -%d", w.Dirs.Show(path), more, fewer))
	}
	if clashes != nil {
		return agent.Result{}, fmt.Errorf("there is a conflict in %s", strings.Join(words.AtMost(clashes, mostMerged), ", "))
	}
	if proposals == nil {
		return agent.Result{Text: "[The project already has its changes.]", Detail: Detail{Note: "no changes"}}, nil
	}
	saved, err := save(ctx, w, proposals, named)
	if err != nil {
		return agent.Result{}, err
	}
	text := fmt.Sprintf("[Its changes are now in the project: %s]", strings.Join(words.AtMost(lines, mostMerged), ", ")) + tellObservers(ctx, w, saved)
	note := fmt.Sprintf("%s +%d -%d", words.Plural(len(proposals), "file"), added, removed)
	return agent.Result{Text: text, Detail: Detail{Note: note, Diff: wholeDiff(proposals)}}, nil
}

// errNotNeeded is for a file that has changed in the project too, and is no conflict:
// both made the same change, or both built it.
var errNotNeeded = errors.New("the project's own version will do")

// isBuilt knows what a build leaves in a project that does not ignore it: a
// compiled program, or Python's cache of one.
func isBuilt(change replica.Change) bool {
	_, notText := edit.Decode(change.Content)
	return notText != nil && (change.Perm&0o100 != 0 || filepath.Ext(change.Name) == ".exe" || filepath.Ext(change.Name) == ".pyc")
}

func proposeMerge(ctx context.Context, w *Workspace, path string, change replica.Change) (p proposal, err error) {
	if change.Unfit != "" {
		return p, errors.New(change.Unfit + ", so only a command of yours can change it")
	}
	p.file, err = edit.LoadRaw(path)
	if errors.Is(err, fs.ErrNotExist) {
		p.file, err = edit.New(path), nil
	}
	if err != nil {
		return p, err
	}
	if fspath.Resolve(path) != path || !change.StartsFrom(p.file.Raw(), p.file.Exists()) {
		if p.file.Exists() == (change.Perm != 0) && p.file.Raw() == change.Content || isBuilt(change) {
			return p, errNotNeeded
		}
		return p, errors.New("it has changed in the project meanwhile")
	}
	before, notText := edit.Decode(p.file.Raw())
	if open, err := w.load(ctx, path); err == nil && notText == nil && !open.InCells() && open.Text.String() != before.String() {
		return p, errors.New("it has unsaved changes in the editor")
	}

	from, to := w.Dirs.Show(path), w.Dirs.Show(path)
	p.update = edit.Update{File: p.file, Raw: &edit.Raw{Content: change.Content, Executable: change.Perm&0o100 != 0}}
	if change.Perm == 0 {
		p.update, to = edit.Update{File: p.file, Remove: true}, "/dev/null"
	}
	if !p.file.Exists() {
		from = "/dev/null"
	}
	after, err := edit.Decode(change.Content)
	if err == nil && notText == nil {
		p.file.Text = before
		p.Text, p.diff = after, edit.Diff(from, to, before, after)
	}
	p.diff = cmp.Or(p.diff, fmt.Sprintf("--- %s\n+++ %s\n", from, to))
	return p, nil
}
