package app

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// openCheckpoints returns the project's store. It needs p's shell and search only once it is used.
func (a *App) openCheckpoints(p *parts) *checkpoint.Store {
	d, o := a.config.dirs, a.config.options
	added := make([]string, len(o.AddDirs))
	for i, dir := range o.AddDirs {
		added[i] = fspath.Resolve(d.Abs(dir))
	}
	return checkpoint.Open(checkpoint.Options{
		Dir: filepath.Join(d.Home, "checkpoints", d.Slug()), Root: d.Project, Added: added, Broad: d.Broad(),
		Skip: []string{d.Home, d.Cache}, RecoveryDir: tools.RecoveryFolder(d), Env: o.Env, Warn: a.console.warn,
		Jobs: p.awaitJob, Hush: func() func() { return p.Search.Hush() },
	})
}

// awaitJob returns nil if nothing that a command started is running, and else a
// function that waits until that may have ended.
func (p *parts) awaitJob() func(context.Context) {
	for _, job := range p.Shell.Jobs() {
		if job.Running() {
			return func(ctx context.Context) { job.Wait(ctx, nil) }
		}
	}
	if !p.Sandbox.Lingering() {
		return nil
	}
	// A process whose output goes elsewhere is no job, and nothing announces its end.
	return func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// endCheckpoint closes the turn's record, and returns the turn's event with what changed.
func (t *turns) endCheckpoint() (TurnEnded, error) {
	id, err := t.checkpoints.End()
	summary, summaryErr := t.checkpoints.Summary(id)
	ended := TurnEnded{Undoable: summary.Undoable}
	for _, file := range summary.Files {
		change := FileChange{Path: t.config.dirs.Show(file.Path), Added: file.Added, Removed: file.Removed, By: "tool"}
		if file.ByCommand {
			change.By = "command"
		}
		ended.Changed = append(ended.Changed, change)
	}
	return ended, t.sessions.keepCheckpoint(id, errors.Join(err, summaryErr))
}
