package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

var errCancelled = errors.New("cancelled")

const keptByUser = "you chose to keep it"

// restore settles a plan with the user, applies it, and says what was done and
// what was not. It reports whether all of the turn could be covered.
func (c undoCommands) restore(ctx context.Context, plan *checkpoint.Plan, way crossing) (whole bool, err error) {
	taken := func(s *checkpoint.Step) bool { return s.Left == "" }
	lost := func(s *checkpoint.Step) bool { return s.Lost }
	err = c.confirm(ctx, plan, way)
	if err == nil {
		err = c.pick(ctx, plan, way.asks)
	}
	if errors.Is(err, ask.ErrNobody) {
		return false, fmt.Errorf("nothing was changed, since these need your word; resume without -p:\n%s", c.stepTable(plan, taken))
	} else if err != nil {
		return false, err
	}

	if err := plan.Apply(); err != nil {
		failed := c.stepTable(plan, func(s *checkpoint.Step) bool { return s.Err != nil })
		return false, errors.New(strings.TrimSpace(fmt.Sprintf("%s has not finished: %v. Mend that, and type it again\n%s", way.command, err, failed)))
	}
	if done := c.stepTable(plan, func(s *checkpoint.Step) bool { return !s.Lost }); done != "" {
		c.console.print(done)
	}
	if failed := c.stepTable(plan, lost); failed != "" {
		c.console.warn("could not put back:\n" + failed)
	}
	if plan.Gap != "" {
		c.console.warn("what commands changed is not covered: " + plan.Gap)
	}
	return plan.Gap == "" && !slices.ContainsFunc(plan.Steps, lost), nil
}

// confirm shows the whole plan if a command had a part in it, or if it has a gap.
func (c undoCommands) confirm(ctx context.Context, plan *checkpoint.Plan, way crossing) error {
	needsWord := func(s *checkpoint.Step) bool {
		return s.Left == "" && s.Risk == checkpoint.ByCommand && !s.Folder && (s.Git == "" || s.Name != "")
	}
	partly := slices.ContainsFunc(plan.Steps, func(s *checkpoint.Step) bool { return s.Lost }) &&
		slices.ContainsFunc(plan.Steps, func(s *checkpoint.Step) bool { return s.Left == "" })
	agreed := way.asks == checkpoint.None
	if !partly && (agreed || !slices.ContainsFunc(plan.Steps, needsWord)) {
		return nil
	}
	question := ask.Question{
		Kind: ask.Confirm, Title: "Put these back?", Body: c.stepTable(plan, func(s *checkpoint.Step) bool { return s.Left != "" || s.Risk < way.asks }),
		Reason: "If you changed one of them while a command ran, say no and type /undo pick.",
	}
	if partly {
		question.Reason = "Not all of the turn can be put back."
	}
	answer, err := c.ask(ctx, question)
	if err == nil && !answer.Yes {
		return errCancelled
	}
	return err
}

// The answers about one file.
const (
	putBack     = "y"
	keep        = "n"
	putBackMine = "mine"
	putBackRest = "all"
	keepRest    = "none"
)

// pick asks about each file with at least the risk. A repository counts as one.
func (c undoCommands) pick(ctx context.Context, plan *checkpoint.Plan, least checkpoint.Risk) error {
	var order []string
	groups := map[string][]*checkpoint.Step{}
	for _, step := range plan.Steps {
		if step.Left != "" || step.Risk < least || step.Folder && step.Git == "" && step.Risk < checkpoint.Overwrite {
			continue
		}
		key := cmp.Or(step.Git, step.Path)
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], step)
	}
	choice := ""
	for i, key := range order {
		steps := groups[key]
		if choice != putBackRest && choice != keepRest {
			answer, err := c.ask(ctx, c.fileQuestion(key, steps, len(order)-i-1))
			if err != nil {
				return err
			}
			choice = answer.Text
		}
		switch choice {
		case putBack, putBackRest:
		case putBackMine:
			steps[0].UseYours()
		case keep, keepRest:
			for _, step := range steps {
				step.Left = keptByUser
			}
		default:
			return errCancelled
		}
	}
	return nil
}

func (c undoCommands) fileQuestion(path string, steps []*checkpoint.Step, more int) ask.Question {
	step := steps[0]
	q := ask.Question{
		Kind: ask.Choice, Title: fmt.Sprintf("Put back %s?", c.showPath(path)),
		Body:    c.stepTable(&checkpoint.Plan{Steps: steps}, func(*checkpoint.Step) bool { return true }),
		Options: []ask.Option{{Value: putBack, Description: "put it back"}, {Value: keep, Description: "keep it as it is"}},
	}
	switch {
	case step.Final():
		q.Reason = "It is too large or unreadable, so no copy is kept, and /redo cannot bring it back."
	case step.Risk == checkpoint.Overwrite:
		q.Reason = "It has changed since, and that would be taken back too."
	case step.HasYours():
		q.Reason = "You changed it too, between two of the turn's changes."
	case step.Risk == checkpoint.Unsure:
		q.Reason = "It may have been you who changed it, and not a command."
	}
	if step.Risk >= checkpoint.Unsure { // Enter alone takes nothing of the user's
		slices.Reverse(q.Options)
	}
	if step.HasYours() {
		q.Options = append(q.Options, ask.Option{Value: putBackMine, Description: "put back what you saved during the turn"})
	}
	if more > 0 {
		q.Options = append(q.Options,
			ask.Option{Value: putBackRest, Description: fmt.Sprintf("put back this and the %d more", more)},
			ask.Option{Value: keepRest, Description: fmt.Sprintf("keep this and the %d more", more)})
	}
	return q
}

func (c undoCommands) showPath(path string) string {
	return strings.ReplaceAll(c.dirs.Show(path), "\n", "␊")
}

// stepTable lists the chosen steps: git's first, and of build output only the first few.
func (c undoCommands) stepTable(plan *checkpoint.Plan, chosen func(*checkpoint.Step) bool) string {
	const builtShown = 10
	var inGit, files, built [][]string
	for _, step := range plan.Steps {
		why := step.Left
		if step.Err != nil {
			why = step.Err.Error()
		}
		row := []string{string(step.Action), c.showPath(step.Path)}
		if step.Folder {
			row[1] += "/"
		}
		if step.Left != "" {
			row[0] = "leave"
		}
		if why != "" {
			row = append(row, why)
		}
		switch {
		case !chosen(step), step.Git != "" && step.Name == "" && step.Err == nil && !step.Lost:
		case step.Name != "":
			row[1] = "git's " + step.Name
			if top := filepath.Dir(step.Git); top != c.dirs.Project {
				row[1] += " in " + c.showPath(strings.TrimSuffix(step.Git, string(filepath.Separator)+".git"))
			}
			inGit = append(inGit, row)
		case step.Built && why == "":
			built = append(built, row)
		default:
			files = append(files, row)
		}
	}
	if len(built) > builtShown {
		built = append(built[:builtShown], []string{"", fmt.Sprintf("and %d more in ignored build folders", len(built)-builtShown)})
	}
	return table(slices.Concat(inGit, files, built))
}
