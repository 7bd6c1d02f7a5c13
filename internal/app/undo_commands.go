package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// undoCommands take turns back, bring them again, and show what they changed.
type undoCommands struct {
	console     *console
	ask         ask.Func
	sessions    *sessions
	checkpoints *checkpoint.Store
	dirs        dirs.Dirs
	// private reports whether a file's content must not be shown.
	private func(path string) bool
}

// undo is /undo.
func (c undoCommands) undo(ctx context.Context, _ string) error {
	if len(c.sessions.current.Session.Turns) == 0 {
		return errors.New("there is no turn to undo")
	}
	return c.crossTurn(ctx, "undid", c.sessions.current.Session.Turns, c.checkpoints.Undo, (*session.Session).Undo)
}

// redo is /redo.
func (c undoCommands) redo(ctx context.Context, _ string) error {
	if len(c.sessions.current.Session.Undone) == 0 {
		return errors.New("there is no undo to reverse")
	}
	return c.crossTurn(ctx, "redid", c.sessions.current.Session.Undone, c.checkpoints.Redo, (*session.Session).Redo)
}

// crossTurn takes the files, and then the conversation, across the last of turns.
func (c undoCommands) crossTurn(ctx context.Context, verb string, turns []session.Turn, plan func(id string) (*checkpoint.Plan, error), step func(*session.Session) error) error {
	turn := turns[len(turns)-1]
	if turn.Checkpoint != "" {
		switch p, err := plan(turn.Checkpoint); {
		case errors.Is(err, checkpoint.ErrExpired):
			c.console.warn("only the conversation moves, as " + err.Error())
		case err != nil:
			return err
		default:
			if err := c.restore(ctx, p); err != nil {
				return err
			}
		}
	}
	if err := c.sessions.current.Rewrite(step); err != nil {
		return err
	}
	c.console.inform(fmt.Sprintf("%s the turn %q", verb, termtext.Line(turn.Title, 60)))
	return nil
}

// restore takes a plan's steps, asking about those that could cost the user's
// own work, and says what was done and what was not.
func (c undoCommands) restore(ctx context.Context, plan *checkpoint.Plan) error {
	accepted := map[checkpoint.Risk]bool{checkpoint.None: true}
	for _, q := range []struct {
		risk          checkpoint.Risk
		title, reason string
	}{
		{checkpoint.Unsure, "Put these back too?", "They changed during the turn: by a command, or by you."},
		{checkpoint.Overwrite, "Overwrite these too?", "They have changed since the turn."},
	} {
		body := c.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return s.Risk == q.risk && s.Err == nil })
		if body == "" {
			continue
		}
		answer, err := c.ask(ctx, ask.Question{Kind: ask.Confirm, Title: q.title, Reason: q.reason, Body: body})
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
	if done := c.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return accepted[s.Risk] && s.Err == nil }); done != "" {
		c.console.print(done)
	}
	if failed := c.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return s.Err != nil }); failed != "" {
		c.console.warn("could not put back:\n" + failed)
	}
	if plan.Gap != "" {
		c.console.warn("what commands changed is not covered: " + plan.Gap)
	}
	return nil
}

func (c undoCommands) stepTable(steps []*checkpoint.Step, pick func(*checkpoint.Step) bool) string {
	var rows [][]string
	for _, step := range steps {
		if !pick(step) {
			continue
		}
		row := []string{string(step.Action), strings.ReplaceAll(c.dirs.Show(step.Path), "\n", "␊")}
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
func (c undoCommands) diff(ctx context.Context, scope string) error {
	var ids []string
	for _, turn := range c.sessions.current.Session.Turns {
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

	text, err := c.checkpoints.Diff(ctx, ids, func(path string) (string, bool) { return c.dirs.Show(path), !c.private(path) })
	switch {
	case err != nil:
		return err
	case text == "":
		c.console.inform("no file has changed")
	default:
		c.console.printDiff(text)
	}
	return nil
}
