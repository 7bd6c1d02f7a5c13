package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// crossing is a way across a turn.
type crossing struct {
	// command is what to type to try again, and done what to say afterwards.
	command, done string
	// plan is nil if the files stay, and step if the conversation does.
	plan func(id string) (*checkpoint.Plan, error)
	step func(*session.Session) error
	// asks is the least risk that the user is asked about, file by file.
	asks checkpoint.Risk
	// agreed says that the user has seen the list of what goes back, and said yes.
	agreed bool
}

// undo is /undo.
func (c undoCommands) undo(ctx context.Context, args string) error {
	way := crossing{command: "/undo", done: "undid", plan: c.checkpoints.Undo, step: (*session.Session).Undo, asks: checkpoint.Unsure}
	if args == "pick" {
		way.asks, way.agreed = checkpoint.None, true
	} else if args != "" {
		return errors.New("use /undo for the last turn, /undo pick to choose among its files, or /rewind to go further")
	}
	turns := c.sessions.current.Session.Turns
	if len(turns) == 0 {
		return errors.New("there is no turn to undo")
	}
	_, _, err := c.cross(ctx, turns[len(turns)-1], way)
	return err
}

func (c undoCommands) forward() crossing {
	return crossing{command: "/redo", done: "redid", plan: c.checkpoints.Redo, step: (*session.Session).Redo, asks: checkpoint.Unsure}
}

// redo is /redo.
func (c undoCommands) redo(ctx context.Context, _ string) error {
	undone := c.sessions.current.Session.Undone
	way := c.forward()
	if len(undone) == 0 {
		return c.redoFiles(ctx, way)
	}
	_, _, err := c.cross(ctx, undone[len(undone)-1], way)
	return err
}

// cross takes the files, and only then the conversation, across a turn. It
// reports whether it did, which it does not if the user cancels, and whether any
// file or any of git's state changed.
func (c undoCommands) cross(ctx context.Context, turn session.Turn, way crossing) (crossed, changed bool, err error) {
	title, whole := termtext.Line(turn.Title, 60), true
	if turn.Checkpoint != "" && way.plan != nil {
		plan, err := way.plan(turn.Checkpoint)
		if err == nil {
			whole, err = c.restore(ctx, plan, way)
			changed = slices.ContainsFunc(plan.Steps, isTaken)
		}
		switch {
		case errors.Is(err, errCancelled):
			c.console.inform(fmt.Sprintf("cancelled; the turn %q stays as it is", title))
			return false, false, nil
		case errors.Is(err, checkpoint.ErrExpired):
			c.console.warn("no file can be put back, as " + err.Error())
			whole = false
		case err != nil:
			return false, changed, err
		}
	}
	if way.step != nil {
		if err := c.sessions.current.Rewrite(way.step); err != nil {
			return false, changed, err
		}
	}
	switch {
	case !whole:
		c.console.warn(fmt.Sprintf("%s did what it could of the turn %q", way.command, title))
	case way.step == nil && !changed:
		c.console.inform(fmt.Sprintf("no file goes back for the turn %q", title))
	default:
		c.console.inform(fmt.Sprintf("%s the turn %q", way.done, title))
	}
	return true, changed, nil
}

// diff is /diff. It may run beside a turn.
func (c undoCommands) diff(ctx context.Context, scope string) error {
	if scope != "" && scope != "last" {
		return errors.New("use /diff for the session's changes, or /diff last for the latest turn's")
	}
	var ids []string
	for _, turn := range c.sessions.status.snapshot().Turns {
		if turn.Checkpoint != "" {
			ids = append(ids, turn.Checkpoint)
		}
	}
	text, err := c.checkpoints.Diff(ctx, ids, scope == "last", func(path string) (string, bool) { return c.dirs.Show(path), !c.private(path) })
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
