package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// dialog stands in for the prompt until it is answered. The draft is kept.
type dialog interface {
	press(tea.KeyPressMsg)
	paste(text string)
	view(width, height int) panel
	// words returns what was typed that would be lost if the dialog closed now.
	words() string
}

// dialog returns the one that has the keyboard, if any.
func (m *model) dialog() dialog {
	if a, ok := m.question.(*approval); m.question == nil || ok && !a.shown {
		return m.search
	}
	return m.question
}

func (m *model) ask(e app.Asked) {
	answer := func(a ask.Answer) {
		m.question = nil
		m.work.answered(e, a)
		e.Answer(a)
	}
	switch e.Kind {
	case ask.Choice:
		m.question = newPicker(m.withRoomForOptions(e.Question), answer, m.giveBack)
	case ask.Line, ask.Secret:
		m.question = &textQuestion{Question: e.Question, answer: answer, giveBack: m.giveBack}
	default:
		m.question = newApproval(m, e.Question, m.reply.reasonFor(e.Call), answer)
	}
	m.notify(e.Title)
}

// withRoomForOptions prints a question's body above it, if that is long.
func (m *model) withRoomForOptions(q ask.Question) ask.Question {
	body, format := q.Body, q.Format
	rows := func(width int) []styled.Line { return bodyRows(body, format, true, width) }
	if len(rows(m.width)) > m.height/4 {
		m.scrollback.block(rows)
		q.Body = ""
	}
	return q
}

// headRows shows a question that is not an approval.
func headRows(q ask.Question, width int) []styled.Line {
	return slices.Concat(
		styled.WrapAll(styled.Lines(styled.Bold, q.Title), styled.Margin{}, width),
		bodyRows(q.Body, q.Format, true, width),
		styled.WrapAll(styled.Lines(styled.Muted, q.Reason), styled.Margin{}, width))
}

// fieldRows is how much of a long answer is shown.
const fieldRows = 4

// field is the input of a dialog.
type field struct {
	editor.Editor
	secret bool
}

// paste keeps the text to one line.
func (f *field) paste(text string) { f.Insert(strings.Join(strings.Fields(text), " ")) }

// whole returns the text with its pastes unfolded.
func (f *field) whole() string {
	text, _ := f.Value()
	return text
}

func (f *field) view(placeholder string, width int) panel {
	const mark = "❯ "
	shown, height := f.Text(), fieldRows
	if f.secret {
		shown, height = "", 1
	}
	p := f.Layout(width-styled.Width(mark), height, shown)
	if f.Empty() {
		p.Rows[0] = styled.Text(styled.Muted, placeholder)
	}
	rows := beside(styled.Line{}.Pad(styled.Width(mark)), p.Rows)
	rows[0] = styled.Text(styled.Accent, mark).Join(p.Rows[0])
	return panel{Rows: rows, Row: p.Row, Before: mark + p.Before}
}

// textQuestion wants a line of text, or a secret.
type textQuestion struct {
	ask.Question
	field
	answer   func(ask.Answer)
	giveBack func(words string)
}

func (q *textQuestion) words() string {
	if q.Kind == ask.Secret {
		return ""
	}
	return q.Text()
}

func (q *textQuestion) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter", "ctrl+j":
		q.answer(ask.Answer{Text: strings.TrimSpace(q.Text())})
	case "esc":
		q.giveBack(q.words())
		q.answer(ask.Answer{})
	default:
		edit(&q.Editor, key)
	}
}

func (q *textQuestion) view(width, _ int) panel {
	placeholder := ""
	q.secret = q.Kind == ask.Secret
	if q.secret {
		placeholder = "hidden as you type"
	}
	p := under(headRows(q.Question, width), q.field.view(placeholder, width))
	p.Rows = append(p.Rows, keyHints(width, "enter", "confirm", "esc", "cancel")...)
	return p
}

// picker wants one of several options, which typing narrows.
type picker struct {
	question ask.Question
	list
	filter   field
	answer   func(ask.Answer)
	giveBack func(words string)
}

func newPicker(q ask.Question, answer func(ask.Answer), giveBack func(words string)) *picker {
	current := slices.IndexFunc(q.Options, func(o ask.Option) bool { return o.Current })
	return &picker{question: q, list: list{options: q.Options, chosen: max(current, 0)}, answer: answer, giveBack: giveBack}
}

// words takes text that matches nothing to be meant for the draft.
func (p *picker) words() string {
	if len(p.options) > 0 {
		return ""
	}
	return p.filter.Text()
}

func (p *picker) press(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "esc":
		p.giveBack(p.words())
		p.answer(ask.Answer{})
	case name == "enter" || name == "tab":
		if len(p.options) > 0 {
			p.answer(ask.Answer{Text: p.options[p.chosen].Value})
		}
	case !p.move(name):
		before := p.filter.Text()
		if edit(&p.filter.Editor, key); p.filter.Text() != before {
			p.narrow()
		}
	}
}

func (p *picker) paste(text string) {
	p.filter.paste(text)
	p.narrow()
}

// narrow keeps the options that hold the typed text, in their own order. If
// none does, it keeps those that hold its letters, best first.
func (p *picker) narrow() {
	typed, all := strings.ToLower(p.filter.Text()), p.question.Options
	p.list = list{}
	texts := make([]string, len(all))
	for i, o := range all {
		texts[i] = strings.ToLower(o.Name() + " " + o.Description)
		if strings.Contains(texts[i], typed) {
			p.options = append(p.options, o)
		}
	}
	if len(p.options) == 0 {
		for _, match := range fuzzy.Find(typed, texts) {
			p.options = append(p.options, all[match.Index])
		}
	}
	p.chosen = max(slices.IndexFunc(p.options, func(o ask.Option) bool { return strings.EqualFold(o.Value, typed) }), 0)
}

func (p *picker) view(width, height int) panel {
	v := under(headRows(p.question, width), p.filter.view("type to filter", width))
	hints := keyHints(width, "↑↓", "move", "enter", "choose", "esc", "cancel")
	rows := p.rows(width, height-len(v.Rows)-len(hints))
	if len(rows) == 0 {
		rows = []styled.Line{styled.Text(styled.Muted, "  nothing matches")}
	}
	v.Rows = slices.Concat(v.Rows, rows, hints)
	return v
}
