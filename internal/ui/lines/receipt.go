package lines

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

const (
	shownChecks = 3
	checkLength = 60
	shownPaths  = 8
)

// Fact is one part of a receipt.
type Fact struct {
	Text  string
	Style Style
}

// Receipt returns what assay saw of a turn, or nothing if the model only spoke.
func Receipt(turn app.TurnEnded) []Fact {
	var facts []Fact
	switch {
	case len(turn.Changed) > 0:
		facts = append(facts, Fact{changes(turn.Changed), Normal})
	case turn.Calls > 0:
		facts = append(facts, Fact{words.Plural(turn.Calls, "call"), Dim})
	case len(turn.Checks) == 0 && !turn.Undoable:
		return nil
	}
	if len(turn.Changed) > 0 && len(turn.Checks) == 0 {
		facts = append(facts, Fact{"not tested since the last change", Yellow})
	}
	facts = append(append(facts, checks(turn.Checks)...), Fact{took(turn.Took), Dim})
	if turn.Priced {
		facts = append(facts, Fact{Dollars(turn.Cost), Dim})
	}
	if turn.Undoable {
		facts = append(facts, Fact{"/undo", Dim})
	}
	return facts
}

func changes(files []app.FileChange) string {
	var added, removed, byCommand int
	for _, file := range files {
		added, removed = added+file.Added, removed+file.Removed
		if file.By == "command" {
			byCommand++
		}
	}
	text := fmt.Sprintf("%s +%d −%d", words.Plural(len(files), "file"), added, removed)
	if byCommand > 0 {
		text += fmt.Sprintf(" (%d by a command)", byCommand)
	}
	return text
}

// checks says how each command ended the last time that it ran. Failures come
// first, so that they are not the ones left out.
func checks(ran []app.Check) []Fact {
	var failed, passed []Fact
	for i, check := range ran {
		switch name := checkName(check.Command); {
		case slices.ContainsFunc(ran[i+1:], func(later app.Check) bool { return later.Command == check.Command }):
		case check.Passed:
			passed = append(passed, Fact{name + " passed", Green})
		default:
			failed = append(failed, Fact{name + " failed", Red})
		}
	}
	facts := slices.Concat(failed, passed)
	if more := len(facts) - shownChecks; more > 0 {
		return append(facts[:shownChecks], Fact{words.Plural(more, "more check"), Dim})
	}
	return facts
}

// checkName shortens a command by dropping its first steps, as the test comes last.
func checkName(command string) string {
	command = strings.TrimSpace(command)
	name := termtext.Line(command, checkLength)
	if name == command {
		return name
	}
	last := command
	for _, between := range []string{"\n", "&&", ";"} {
		if at := strings.LastIndex(last, between); at >= 0 && cmdrule.Verifies(last[at+len(between):]) {
			last = last[at+len(between):]
			name = "… " + termtext.Line(last, checkLength)
		}
	}
	return name
}

func took(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%.1f s", max(d.Seconds(), 0.1))
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	default:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
}

// Dollars writes a cost, with a third decimal if it is small.
func Dollars(cost float64) string {
	if cost > 0 && cost < 0.1 {
		return fmt.Sprintf("$%.3f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// Changed names the files that a command changed; for none, nothing. Those of the
// fullest folders come last, so that a cache does not crowd out the others.
func Changed(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	folder := func(path string) string { return path[:strings.IndexAny(path, `/\`)+1] }
	files := map[string]int{"": -len(paths)}
	for _, path := range paths {
		files[folder(path)]++
	}
	paths = slices.Clone(paths)
	order.Stable(paths, func(a, b string) int { return files[folder(a)] - files[folder(b)] })
	text, shown := "changed "+paths[0], 1
	for ; shown < min(len(paths), shownPaths) && len(text)+len(paths[shown]) < subjectLength; shown++ {
		text += ", " + paths[shown]
	}
	if more := len(paths) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return strings.ReplaceAll(text, "\n", "␊")
}

func (p *Printer) receipt(turn app.TurnEnded) {
	for i, fact := range Receipt(turn) {
		if i == 0 {
			p.EndLine()
			defer p.EndLine()
		} else {
			p.Write(Dim, " · ")
		}
		p.Write(fact.Style, fact.Text)
	}
}
