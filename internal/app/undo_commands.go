package app

import (
	"context"
	"errors"
	"fmt"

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
}

// undo is /undo.
func (c undoCommands) undo(ctx context.Context, args string) error {
	way := crossing{command: "/undo", done: "undid", plan: c.checkpoints.Undo, step: (*session.Session).Undo, asks: checkpoint.Unsure}
	if args == "pick" {
		way.asks = checkpoint.None
	} else if args != "" {
		return errors.New("use /undo for the last turn, /undo pick to choose among its files, or /rewind to go further")
	}
	turns := c.sessions.current.Session.Turns
	if len(turns) == 0 {
		return errors.New("there is no turn to undo")
	}
	_, err := c.cross(ctx, turns[len(turns)-1], way)
	return err
}

// redo is /redo.
func (c undoCommands) redo(ctx context.Context, _ string) error {
	undone := c.sessions.current.Session.Undone
	way := crossing{command: "/redo", done: "redid", plan: c.checkpoints.Redo, step: (*session.Session).Redo, asks: checkpoint.Unsure}
	if len(undone) == 0 {
		return c.redoFiles(ctx, way)
	}
	_, err := c.cross(ctx, undone[len(undone)-1], way)
	return err
}

// cross takes the files, and only then the conversation, across a turn. It
// reports false if the user cancelled.
func (c undoCommands) cross(ctx context.Context, turn session.Turn, way crossing) (crossed bool, err error) {
	title, whole := termtext.Line(turn.Title, 60), true
	if turn.Checkpoint != "" && way.plan != nil {
		plan, err := way.plan(turn.Checkpoint)
		if err == nil {
			whole, err = c.restore(ctx, plan, way)
		}
		switch {
		case errors.Is(err, errCancelled):
			c.console.inform(fmt.Sprintf("cancelled; the turn %q stays as it is", title))
			return false, nil
		case errors.Is(err, checkpoint.ErrExpired):
			c.console.warn("no file can be put back, as " + err.Error())
			whole = false
		case err != nil:
			return false, err
		}
	}
	if way.step != nil {
		if err := c.sessions.current.Rewrite(way.step); err != nil {
			return false, err
		}
	}
	if whole {
		c.console.inform(fmt.Sprintf("%s the turn %q", way.done, title))
	} else {
		c.console.warn(fmt.Sprintf("%s did what it could of the turn %q", way.command, title))
	}
	return true, nil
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
