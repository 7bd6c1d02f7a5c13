package tui

import (
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/text/width"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// A question can arrive while the user is typing something else. So it waits
// for the keyboard to be quiet, and a key answers it only if it stands alone.
const (
	quietBefore = 700 * time.Millisecond // longer than a held key takes to repeat
	quietAfter  = 300 * time.Millisecond
)

// choice is an answer to an approval. Its value is the key that picks it.
type choice string

const (
	yes      choice = "y"
	always   choice = "a"
	no       choice = "n"
	explain  choice = "tab"
	editPlan choice = "e"
)

// approval is a question of yes or no.
type approval struct {
	ask.Question
	m      *model
	answer func(ask.Answer)
	why    string // the model's own reason for the call

	shown   bool
	choices []choice
	marked  choice
	letter  string // picks a choice, unless more is typed at once
	letters int    // counts them, to tell one's timer from another's
	note    *field // set once the user is writing, when letters are only letters
	typed   bool   // the note was begun without being asked for, and nothing was pasted
	edited  string // the plan, once the user has changed it

	body    []styled.Line
	width   int  // for which body was made
	printed bool // the body is too long for the screen, and is in scrollback
}

// newApproval marks "no", so that a stray Enter approves nothing.
func newApproval(m *model, q ask.Question, why string, answer func(ask.Answer)) *approval {
	a := &approval{Question: q, m: m, answer: answer, why: why, choices: []choice{yes, no}, marked: no}
	switch {
	case q.Plan != "":
		a.choices = []choice{yes, no, explain, editPlan}
	case q.Always != "":
		a.choices = []choice{yes, always, no, explain}
	case q.Kind == ask.Approval:
		a.choices = []choice{yes, no, explain}
	}
	a.showWhenQuiet()
	return a
}

func (a *approval) showWhenQuiet() {
	if wait := quietBefore - time.Since(a.m.typing); wait > 0 {
		a.m.effects.after(wait, a.showWhenQuiet)
		return
	}
	a.shown = true
}

func (a *approval) press(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "esc":
		a.escape()
	case name == "enter" || name == "ctrl+j":
		a.enter()
	case a.note != nil:
		edit(&a.note.Editor, key)
	case name == "up" || name == "ctrl+p":
		a.move(-1)
	case name == "down" || name == "ctrl+n":
		a.move(1)
	case name == "ctrl+g" && a.Plan != "":
		a.choose(editPlan)
	case a.letter == "" && a.pickedBy(key.Text) != "":
		a.letter = key.Text
		a.letters++
		this := a.letters
		a.m.effects.after(quietAfter, func() {
			if a.m.question == a && a.letters == this && a.letter != "" && len(a.m.burst.keys) == 0 {
				a.pick()
			}
		})
	case key.Text != "" || name == "tab":
		a.paste(key.Text)
		a.typed = key.Text != ""
	default:
		a.letter = ""
	}
}

// pickedBy returns the choice that has text as its letter or its number, if any.
func (a *approval) pickedBy(text string) choice {
	text = width.Narrow.String(text) // an input method for Chinese or Japanese types "１"
	if a.marked == always && strings.EqualFold(text, string(yes)) {
		return always // it confirms the rule
	}
	for i, c := range a.choices {
		if strings.EqualFold(text, string(c)) || text == strconv.Itoa(i+1) {
			return c
		}
	}
	return ""
}

func (a *approval) move(by int) {
	to := slices.Index(a.choices, a.marked) + by
	a.marked, a.letter = a.choices[min(max(to, 0), len(a.choices)-1)], ""
}

func (a *approval) paste(text string) {
	if a.note == nil {
		a.note = &field{}
		a.note.Insert(a.letter)
		a.letter, a.marked = "", no
	}
	a.typed = false
	a.note.Paste(text)
}

func (a *approval) words() string {
	if a.note == nil {
		return a.edited
	}
	return strings.TrimSpace(a.note.whole() + "\n\n" + a.edited)
}

func (a *approval) escape() {
	switch {
	case a.note != nil:
		a.m.giveBack(a.note.whole())
		a.note = nil
	case a.marked == always:
		a.marked, a.letter = no, ""
	default:
		if a.Kind == ask.Approval {
			a.m.interrupt()
		}
		a.choose(no)
	}
}

func (a *approval) enter() {
	switch spelled := a.spelled(); {
	case spelled != "":
		a.note = nil
		a.choose(spelled)
	case a.note != nil && a.typed && isDigit(a.note.Text()): // a slip, and no message
		a.note = nil
	case a.note != nil && (a.Kind == ask.Approval || a.Plan != ""):
		a.settle(ask.Answer{Text: a.words()})
	case a.note != nil:
		a.choose(no) // nobody would read the words, so they go to the draft
	case a.letter == "":
		a.choose(a.marked)
	case strings.EqualFold(a.letter, string(always)): // it may be a word, so it needs a yes of its own
		a.pick()
	default:
		a.choose(a.pickedBy(a.letter))
	}
}

// spelled returns yes or no if that is all that the user has typed, as in "Yes." or "1 ".
func (a *approval) spelled() choice {
	if a.note == nil || !a.typed {
		return ""
	}
	switch word := strings.ToLower(strings.Trim(a.note.Text(), " .!")); {
	case word == "yes" || a.pickedBy(word) == yes:
		return yes
	case word == "no" || a.pickedBy(word) == no:
		return no
	}
	return ""
}

func isDigit(text string) bool {
	text = strings.Trim(text, " .")
	return len(text) == 1 && '0' <= text[0] && text[0] <= '9'
}

// pick acts on a key that stood alone. A rule lasts, so it takes two keys.
func (a *approval) pick() {
	picked := a.pickedBy(a.letter)
	if picked == always && !strings.EqualFold(a.letter, string(yes)) {
		a.marked, a.letter = always, ""
		return
	}
	a.choose(picked)
}

func (a *approval) choose(c choice) {
	a.letter = ""
	switch c {
	case yes, always:
		a.settle(ask.Answer{Yes: true, Always: c == always, Text: a.edited})
	case no:
		a.m.giveBack(a.words())
		a.settle(ask.Answer{})
	case explain:
		a.paste("")
	case editPlan:
		a.editPlan()
	}
}

func (a *approval) editPlan() {
	a.m.editOutside(a.Plan, func(text string) {
		if strings.TrimSpace(text) != strings.TrimSpace(a.Plan) && text != "" {
			a.Plan, a.Body, a.edited, a.width, a.printed = text, text, text, 0, false
		}
	})
}

// settle answers. A call's own row will show what came of an approval; of any
// other question, a record is printed.
func (a *approval) settle(answer ask.Answer) {
	if a.Kind == ask.Confirm {
		word := " no"
		if answer.Yes {
			word = " yes"
		}
		record := styled.Text(styled.Muted, a.Title).Add(styled.Bold, word)
		a.m.scrollback.block(func(width int) []styled.Line {
			return record.Wrap(styled.Hanging(styled.Text(styled.Muted, "? ")), width)
		})
	}
	a.answer(answer)
}
