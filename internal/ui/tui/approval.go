package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// A question can arrive while the user is typing something else. So it waits
// for the keyboard to be quiet, and a letter answers it only if it stands alone.
const (
	quietBefore = 700 * time.Millisecond // longer than a held key takes to repeat
	quietAfter  = 300 * time.Millisecond
)

// approval is a question of yes or no.
type approval struct {
	ask.Question
	m      *model
	answer func(ask.Answer)

	shown   bool
	always  bool   // "always" is chosen, and waits for its yes
	letter  string // an answer, unless more is typed at once
	letters int    // counts them, to tell one's timer from another's
	note    *field // set once the user is writing, when letters are only letters

	body    []styled.Line
	width   int  // for which body was made
	printed bool // the body is too long for the screen, and is in scrollback
}

func (a *approval) showWhenQuiet() {
	if wait := quietBefore - time.Since(a.m.typing); wait > 0 {
		a.m.effects.after(wait, a.showWhenQuiet)
		return
	}
	a.shown = true
}

func (a *approval) press(key tea.KeyPressMsg) {
	name := key.String()
	switch {
	case name == "esc":
		a.escape()
	case name == "enter" || name == "ctrl+j":
		a.enter()
	case a.note != nil:
		edit(&a.note.Editor, key)
	case a.letter == "" && a.isAnswer(strings.ToLower(key.Text)):
		a.letter = key.Text
		a.letters++
		this := a.letters
		a.m.effects.after(quietAfter, func() {
			if a.m.question == a && a.letters == this && a.letter != "" && len(a.m.burst.keys) == 0 {
				a.act()
			}
		})
	case key.Text != "" || name == "tab":
		a.paste(key.Text)
	default:
		a.letter = ""
	}
}

func (a *approval) isAnswer(letter string) bool {
	return letter == "y" || letter == "n" || letter == "a" && a.Always != ""
}

func (a *approval) paste(text string) {
	if a.note == nil {
		a.note = &field{}
		a.note.Insert(a.letter)
		a.letter, a.always = "", false
	}
	a.note.Insert(strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(text))
}

func (a *approval) escape() {
	if a.note != nil || a.always {
		a.note, a.always, a.letter = nil, false, ""
		return
	}
	if a.Kind == ask.Approval {
		a.m.interrupt()
	}
	a.settle(ask.Answer{})
}

func (a *approval) enter() {
	switch {
	case a.letter != "":
		a.act()
	case a.note != nil:
		a.settle(ask.Answer{Text: strings.TrimSpace(a.note.Text())})
	default:
		a.settle(ask.Answer{})
	}
}

func (a *approval) act() {
	letter := strings.ToLower(a.letter)
	a.letter = ""
	switch letter {
	case "y":
		a.settle(ask.Answer{Yes: true, Always: a.always})
	case "a":
		a.always = !a.always
	default:
		a.settle(ask.Answer{})
	}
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
		a.m.scrollback.block(record.Wrap(styled.Hanging(styled.Text(styled.Muted, "? ")), a.m.width)...)
	}
	a.answer(answer)
}

func (a *approval) page() page {
	return page{
		title: styled.Text(styled.Bold, a.Title),
		rows:  func(width int) []styled.Line { return bodyRows(a.Body, a.Format, true, width) },
	}
}

func (a *approval) view(width, height int) panel {
	title := styled.WrapAll(styled.Lines(styled.Bold, a.Title), styled.Margin{}, width)
	reason := styled.WrapAll(styled.Lines(styled.Yellow, a.Reason), styled.Margin{}, width)
	answers := a.answers(width)
	if a.width != width {
		a.body, a.width = a.page().rows(width), width
	}
	body := a.body
	if !a.printed && len(body) > 0 && len(title)+len(body)+len(reason)+len(answers.Rows)+3 > height {
		a.printed = true
		a.m.scrollback.block(beside(styled.Text(styled.Yellow, "┃ "), slices.Concat(title, spaced(body)))...)
	}
	if a.printed {
		where := "All " + plural(len(body), "row") + " of it are above: scroll up, or press ctrl+o."
		body = styled.Text(styled.Plain, where).Wrap(styled.Margin{}, width)
	}
	return under(append(slices.Concat(title, spaced(body), spaced(reason)), styled.Line{}), answers)
}

// answers shows what can be done now.
func (a *approval) answers(width int) panel {
	if a.note != nil {
		p := a.note.view("what to do instead", width)
		p.Rows = append(p.Rows, keyHints(width, "enter", "refuse with these words", "esc", "back")...)
		return p
	}
	hints := []string{"y", "yes", "n", "no"}
	if a.Kind == ask.Approval {
		hints = append(hints, "tab", "no, and say why")
	}
	if a.Always != "" {
		hints = append(hints, "a", "always: "+a.Always)
	}
	if a.always {
		hints = []string{"y", "yes, and always allow in this project: " + a.Always, "esc", "back"}
	}
	rows := keyHints(width-2, hints...)
	last := len(rows) - 1
	rows[last] = rows[last].Pad(1).Add(styled.Accent|styled.Bold, a.letter)
	return panel{Rows: rows, Row: last, Before: rows[last].String()}
}
