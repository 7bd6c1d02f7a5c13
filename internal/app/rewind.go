package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// Draft gives the user a prompt back, to change and send again.
type Draft struct{ Text string }

func (Draft) event() {}

// What a rewind takes back.
const (
	rewindBoth         = "both"
	rewindFiles        = "files"
	rewindConversation = "conversation"
)

// rewind is /rewind. Its arguments answer its two questions.
func (c undoCommands) rewind(ctx context.Context, args string) error {
	turns := slices.Clone(c.sessions.current.Session.Turns)
	if len(turns) == 0 {
		return errors.New("there is no turn to rewind to")
	}
	slices.Reverse(turns)
	count, what, _ := strings.Cut(args, " ")
	count, err := c.choose(ctx, count, func() ask.Question { return c.turnQuestion(turns) })
	if err != nil || count == "" {
		return err
	}
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 || n > len(turns) {
		return fmt.Errorf("use /rewind to pick a turn, or /rewind N [both|files|conversation] to take back the last N, up to %d", len(turns))
	}
	turns = turns[:n]
	if !slices.ContainsFunc(turns, func(turn session.Turn) bool { return turn.Checkpoint != "" }) {
		what = cmp.Or(what, rewindConversation)
	}
	what, err = c.choose(ctx, strings.TrimSpace(what), func() ask.Question {
		return ask.Question{Kind: ask.Choice, Title: "Take back what, of " + words.Plural(n, "turn") + "?", Options: []ask.Option{
			{Value: rewindBoth, Description: "the files and the conversation"},
			{Value: rewindFiles, Description: "only the files and git's state"},
			{Value: rewindConversation, Description: "only the conversation"},
		}}
	})
	if err != nil || what == "" {
		return err
	}
	return c.rewindAcross(ctx, turns, what)
}

// choose returns given, or else the user's answer.
func (c undoCommands) choose(ctx context.Context, given string, question func() ask.Question) (string, error) {
	if given != "" {
		return given, nil
	}
	answer, err := c.ask(ctx, question())
	if errors.Is(err, ask.ErrNobody) {
		err = errors.New("say how many turns to take back, and what of them, as in /rewind 2 both")
	}
	return answer.Text, err
}

func (c undoCommands) turnQuestion(turns []session.Turn) ask.Question {
	q := ask.Question{Kind: ask.Choice, Title: "Go back to before which turn?"}
	for i, turn := range turns {
		q.Options = append(q.Options, ask.Option{Value: strconv.Itoa(i + 1), Label: termtext.Line(turn.Title, 50), Description: c.describeTurn(turn)})
	}
	return q
}

// describeTurn says in a few words what a turn changed.
func (c undoCommands) describeTurn(turn session.Turn) string {
	summary, err := c.checkpoints.Summary(turn.Checkpoint)
	if err != nil {
		return err.Error()
	}
	var parts []string
	if len(summary.Files) > 0 {
		added, removed := 0, 0
		for _, file := range summary.Files {
			added, removed = added+file.Added, removed+file.Removed
		}
		what := c.showPath(summary.Files[0].Path)
		if more := len(summary.Files) - 1; more > 0 {
			what += fmt.Sprintf(" and %d more", more)
		}
		parts = append(parts, fmt.Sprintf("%s +%d −%d", what, added, removed))
	}
	if summary.Git {
		parts = append(parts, "git's state")
	}
	return cmp.Or(strings.Join(parts, ", "), "no file changed")
}

// rewindAcross takes back the turns, which come newest first, each as a whole.
func (c undoCommands) rewindAcross(ctx context.Context, turns []session.Turn, what string) (err error) {
	way := crossing{command: "/rewind", done: "undid", plan: c.checkpoints.Undo, step: (*session.Session).Undo, asks: checkpoint.Unsure}
	switch what {
	case rewindBoth:
	case rewindFiles:
		way.done, way.step = "put back the files of", nil
	case rewindConversation:
		way.done, way.plan = "kept the files, and forgot", nil
	default:
		return fmt.Errorf("%q is none of both, files and conversation", what)
	}
	if len(turns) > 1 && way.plan != nil {
		err = c.confirm(ctx, c.preview(turns), &way)
	}
	if errors.Is(err, errCancelled) {
		c.console.inform("cancelled; the turns stay as they are")
		return nil
	} else if err != nil && !errors.Is(err, ask.ErrNobody) { // the turn that needs a word says so
		return err
	}
	conversation, crossed, anyChanged := c.sessions.current, 0, false
	for _, turn := range turns {
		var ok, changed bool
		ok, changed, err = c.cross(ctx, turn, way)
		if !ok && err == nil {
			return c.comeBack(ctx, turns[:crossed], way)
		} else if !ok {
			break
		}
		crossed, anyChanged = crossed+1, anyChanged || changed
	}
	if crossed == 0 {
		return err
	}
	oldest := turns[crossed-1]
	if what == rewindFiles && anyChanged {
		news := fmt.Sprintf("[The user has put the files back as they were before the prompt %q.]", oldest.Title)
		err = errors.Join(err, conversation.Share("/rewind", news))
	}
	if crossed == len(turns) {
		c.console.emit(Draft{Text: conversation.Session.PromptOf(oldest)})
	}
	return err
}

// preview returns what taking back all the turns, which come newest first, would do.
func (c undoCommands) preview(turns []session.Turn) []*checkpoint.Step {
	byPath := map[string]*checkpoint.Step{}
	for _, turn := range turns {
		if turn.Checkpoint == "" {
			continue
		}
		plan, err := c.checkpoints.Undo(turn.Checkpoint)
		if err != nil {
			continue // it is reported when the turn is reached
		}
		for _, step := range plan.Steps {
			// To this turn, what a later one did looks like the user's work.
			if later := byPath[step.Path]; later != nil && !step.Lost {
				step.Left, step.Risk = later.Left, later.Risk
				if step.ByCommand() {
					step.Risk = max(step.Risk, checkpoint.ByCommand)
				}
			}
			byPath[step.Path] = step
		}
	}
	steps := slices.Collect(maps.Values(byPath))
	order.Sort(steps, func(a, b *checkpoint.Step) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(steps, isLost) // each turn asks about its own gaps
}

// comeBack reverses a rewind that the user has cancelled after some of its turns.
func (c undoCommands) comeBack(ctx context.Context, crossed []session.Turn, rewind crossing) error {
	way := c.forward()
	if rewind.step == nil {
		way.done, way.step = broughtBack, nil
	}
	for _, turn := range slices.Backward(crossed) {
		if ok, _, err := c.cross(ctx, turn, way); !ok {
			return err
		}
	}
	return nil
}

const broughtBack = "brought back the files of"

// redoFiles reverses a rewind of the files alone, which the conversation has no
// step for. The oldest of its turns comes first.
func (c undoCommands) redoFiles(ctx context.Context, way crossing) error {
	conversation := c.sessions.current
	var oldest session.Turn
	for _, turn := range slices.Backward(conversation.Session.Turns) {
		summary, _ := c.checkpoints.Summary(turn.Checkpoint) // a record that has expired has nothing to redo
		if summary.Undone {
			oldest = turn
		} else if summary.Undoable {
			break
		}
	}
	if oldest.Checkpoint == "" {
		return errors.New("there is no undo to reverse")
	}
	way.done, way.step = broughtBack, nil
	if crossed, _, err := c.cross(ctx, oldest, way); !crossed {
		return err
	}
	return conversation.Share("/redo", fmt.Sprintf("[The user has brought back the changes made for the prompt %q.]", oldest.Title))
}
