package app

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/policy/guard"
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
		RiskHistory: func(ctx context.Context) error { return a.riskHistory(ctx, p.Guard.Mode()) },
	})
}

// riskHistory asks whether commands may run though undo lacks some of git's history.
// Where the user has chosen to be asked nothing, it tells them.
func (a *App) riskHistory(ctx context.Context, mode guard.Mode) error {
	gap := "git's history is too large for /undo to keep a whole copy in " + a.config.dirs.Show(a.config.dirs.Home)
	answer, err := ask.Answer{}, ask.ErrNobody
	if mode != guard.Full {
		answer, err = a.questions.ask(ctx, ask.Question{
			Kind: ask.Confirm, Title: "Run commands all the same?", Body: gap + ".",
			Reason: "If a script destroyed it, what you have not pushed could be lost. You are asked once.",
		})
	}
	switch {
	case errors.Is(err, ask.ErrNobody):
		a.console.warn(gap)
	case err != nil:
		return err
	case !answer.Yes:
		return errors.New("the user did not let it run, since " + gap + "; commands that only read, and the other tools, still work")
	}
	return nil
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
