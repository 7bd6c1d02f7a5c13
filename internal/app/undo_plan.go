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

func isTaken(s *checkpoint.Step) bool { return s.Left == "" }

func isLost(s *checkpoint.Step) bool { return s.Lost }

// restore settles a plan with the user, applies it, and says what was done and
// what was not. It reports whether all of the turn could be covered.
func (c undoCommands) restore(ctx context.Context, plan *checkpoint.Plan, way crossing) (whole bool, err error) {
	err = c.confirm(ctx, plan.Steps, &way)
	if err == nil {
		err = c.pick(ctx, plan, way.asks)
	}
	if errors.Is(err, ask.ErrNobody) {
		return false, fmt.Errorf("nothing was changed, since these need your word; resume without -p:\n%s", c.stepTable(plan.Steps, isTaken))
	} else if err != nil {
		return false, err
	}

	if err := plan.Apply(); err != nil {
		failed := c.stepTable(plan.Steps, func(s *checkpoint.Step) bool { return s.Err != nil })
		return false, errors.New(strings.TrimSpace(fmt.Sprintf("%s has not finished: %v. Mend that, and type it again\n%s", way.command, err, failed)))
	}
	if done := c.wordSteps(plan.Steps, func(s *checkpoint.Step) bool { return !s.Lost }, pastTense); done != "" {
		c.console.print(done)
	}
	if failed := c.stepTable(plan.Steps, isLost); failed != "" {
		c.console.warn("could not put back:\n" + failed)
	}
	if plan.Gap != "" {
		c.console.warn("what commands changed is not covered: " + plan.Gap)
	}
	return plan.Gap == "" && !slices.ContainsFunc(plan.Steps, isLost), nil
}

// confirm shows all the steps if a command had a part in them, or if they have a
// gap. It notes in way what the user chose.
func (c undoCommands) confirm(ctx context.Context, steps []*checkpoint.Step, way *crossing) error {
	partly := slices.ContainsFunc(steps, isLost) && slices.ContainsFunc(steps, isTaken)
	listed := func(s *checkpoint.Step) bool { return s.Left != "" || s.Risk < way.asks }
	choices, byCommand := map[string]bool{}, false
	for _, s := range steps {
		if isTaken(s) && listed(s) && !s.Folder && (s.Git == "" || s.Name != "") {
			choices[cmp.Or(s.Git, s.Path)], byCommand = true, byCommand || s.Risk == checkpoint.ByCommand
		}
	}
	if !partly && (way.agreed || !byCommand) {
		return nil
	}
	question := ask.Question{
		Kind: ask.Confirm, Title: "Put these back?", Body: c.stepTable(steps, listed),
		Reason: "What you saved yourself while a command ran is listed too, as it cannot be told from the command's work.",
	}
	if partly {
		question.Reason = "Not all of the turn can be put back."
	}
	if len(choices) > 1 {
		question.Kind, question.Options = ask.Choice, []ask.Option{
			{Value: keep, Label: "no", Description: "change nothing"},
			{Value: putBack, Label: "yes", Description: "put them all back"},
			{Value: pickEach, Description: "choose file by file"},
		}
	}
	answer, err := c.ask(ctx, question)
	if answer.Text == pickEach {
		way.asks = checkpoint.None
	} else if err == nil && !answer.Yes && answer.Text != putBack {
		return errCancelled
	}
	way.agreed = true
	return err
}

// The answers about files.
const (
	putBack     = "y"
	keep        = "n"
	putBackMine = "mine"
	putBackRest = "all"
	keepRest    = "none"
	pickEach    = "pick"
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
		Body:    c.stepTable(steps, func(*checkpoint.Step) bool { return true }),
		Options: []ask.Option{{Value: putBack, Description: "put it back"}, {Value: keep, Description: "keep it as it is"}},
	}
	switch {
	case step.Final():
		q.Reason = "It is too large or unreadable, so no copy is kept, and /redo cannot bring it back."
	case step.Risk == checkpoint.Overwrite:
		q.Reason = "It has changed since, and that would be taken back too."
	case step.HasYours():
		q.Reason = "It was also saved between two of the turn's changes, perhaps by you."
	case step.Risk == checkpoint.Unsure:
		q.Reason = "It may have been you who changed it, and not a command."
	}
	if step.Risk >= checkpoint.Unsure { // Enter alone takes nothing of the user's
		slices.Reverse(q.Options)
	}
	if step.HasYours() {
		q.Options = append(q.Options, ask.Option{Value: putBackMine, Description: "put back what was saved then"})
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

func pastTense(verb string) string {
	if verb == "leave" {
		return "left"
	}
	return verb + "d"
}

func (c undoCommands) stepTable(steps []*checkpoint.Step, chosen func(*checkpoint.Step) bool) string {
	return c.wordSteps(steps, chosen, func(action string) string { return action })
}

// wordSteps lists the chosen steps: git's first, and of build output only the first
// few. A folder that comes or goes with what it holds gets no row of its own.
func (c undoCommands) wordSteps(steps []*checkpoint.Step, chosen func(*checkpoint.Step) bool, verb func(string) string) string {
	const builtShown = 10
	holdsStep := map[string]bool{}
	for _, step := range steps {
		holdsStep[filepath.Dir(step.Path)] = true
	}
	var inGit, files, built [][]string
	for _, step := range steps {
		why := step.Left
		if step.Err != nil {
			why = step.Err.Error()
		}
		row := []string{verb(string(step.Action)), c.showPath(step.Path)}
		if step.Folder {
			row[1] += "/"
		}
		if step.Left != "" {
			row[0] = verb("leave")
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
		case step.Folder && step.Action != checkpoint.Restore && step.Risk < checkpoint.Unsure && why == "" && holdsStep[step.Path]:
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
