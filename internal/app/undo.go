package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

func (a *App) openCheckpoints() *checkpoint.Store {
	d := a.dirs
	return checkpoint.Open(checkpoint.Options{
		Dir: filepath.Join(d.Home, "checkpoints", d.Slug()), Root: d.Project, Broad: d.Broad(),
		Skip: []string{d.Home, d.Cache}, RecoveryDir: tools.RecoveryFolder(d), Env: os.Environ(),
	})
}

// keepCheckpoint ties the record of a turn's changes to the session.
func (a *App) keepCheckpoint(id string, err error) error {
	if err != nil {
		a.warn("/undo may not cover the last turn: " + err.Error())
	}
	if id == "" {
		return nil
	}
	return a.talk.SetCheckpoint(id)
}

// undo is /undo.
func (a *App) undo(ctx context.Context, _ string) error {
	if len(a.talk.Turns) == 0 {
		return errors.New("there is no turn to undo")
	}
	return a.travel(ctx, "undid", a.talk.Turns, a.checkpoints.Undo, a.talk.Undo)
}

// redo is /redo.
func (a *App) redo(ctx context.Context, _ string) error {
	if len(a.talk.Undone) == 0 {
		return errors.New("there is no undo to reverse")
	}
	return a.travel(ctx, "redid", a.talk.Undone, a.checkpoints.Redo, a.talk.Redo)
}

// travel takes the files, and then the conversation, across the last of turns.
func (a *App) travel(ctx context.Context, verb string, turns []session.Turn, plan func(id string) (*checkpoint.Plan, error), step func() error) error {
	turn := turns[len(turns)-1]
	if turn.Checkpoint != "" {
		switch p, err := plan(turn.Checkpoint); {
		case errors.Is(err, checkpoint.ErrExpired):
			a.warn("only the conversation moves, as " + err.Error())
		case err != nil:
			return err
		default:
			if err := a.restore(ctx, p); err != nil {
				return err
			}
		}
	}
	if err := step(); err != nil {
		return err
	}
	a.talk.recallSeen()
	a.inform(fmt.Sprintf("%s the turn %q", verb, termtext.Line(turn.Title, 60)))
	return nil
}

// restore takes a plan's steps, asking about those that could cost the user's
// own work, and says what was done and what was not.
func (a *App) restore(ctx context.Context, plan *checkpoint.Plan) error {
	accepted := map[checkpoint.Risk]bool{checkpoint.None: true}
	for _, q := range []struct {
		risk          checkpoint.Risk
		title, reason string
	}{
		{checkpoint.Unsure, "Put these back too?", "They changed during the turn: by a command, or by you."},
		{checkpoint.Overwrite, "Overwrite these too?", "They have changed since the turn."},
	} {
		body := a.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return s.Risk == q.risk && s.Err == nil })
		if body == "" {
			continue
		}
		answer, err := a.ask(ctx, ask.Question{Kind: ask.Confirm, Title: q.title, Reason: q.reason, Body: body})
		if errors.Is(err, ask.ErrNobody) {
			return fmt.Errorf("nothing was changed, since these need your word; resume without -p:\n%s", body)
		} else if err != nil {
			return err
		}
		accepted[q.risk] = answer.Yes
	}

	_, err := plan.Apply(func(s *checkpoint.Step) bool { return accepted[s.Risk] })
	if err != nil {
		return err
	}
	if done := a.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return accepted[s.Risk] && s.Err == nil }); done != "" {
		a.print(done)
	}
	if failed := a.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return s.Err != nil }); failed != "" {
		a.warn("could not put back:\n" + failed)
	}
	if plan.Gap != "" {
		a.warn("what commands changed is not covered: " + plan.Gap)
	}
	return nil
}

func (a *App) stepTable(steps []*checkpoint.Step, pick func(*checkpoint.Step) bool) string {
	var rows [][]string
	for _, step := range steps {
		if !pick(step) {
			continue
		}
		row := []string{string(step.Action), strings.ReplaceAll(a.dirs.Show(step.Path), "\n", "␊")}
		if step.Folder {
			row[1] += "/"
		}
		if step.Err != nil {
			row = append(row, step.Err.Error())
		}
		rows = append(rows, row)
	}
	return table(rows)
}

// diff is /diff.
func (a *App) diff(ctx context.Context, scope string) error {
	var ids []string
	for _, turn := range a.talk.Turns {
		ids = append(ids, turn.Checkpoint)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	switch scope {
	case "last":
		ids = ids[max(len(ids)-1, 0):]
	case "":
	default:
		return errors.New("use /diff for the session's changes, or /diff last for the latest turn's")
	}

	text, err := a.checkpoints.Diff(ctx, ids, func(path string) (string, bool) { return a.dirs.Show(path), !a.guard.Private(path) })
	switch {
	case err != nil:
		return err
	case text == "":
		a.inform("no file has changed")
	default:
		a.emit(Output{Text: a.mask(text), Format: ask.Diff})
	}
	return nil
}
