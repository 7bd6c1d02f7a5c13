package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// whyRows is how much room the model's reason gets.
const whyRows = 2

func (a *approval) page() page {
	body, format := a.Body, a.Format
	return page{
		title: styled.Text(styled.Bold, a.Title),
		rows:  func(width int) []styled.Line { return bodyRows(body, format, true, width) },
	}
}

func (a *approval) view(width, height int) panel {
	title, reasons, answers := a.titleRows(width), a.reasonRows(width), a.answers(width)
	if a.width != width {
		a.body, a.width = a.page().rows(width), width
	}
	body := a.body
	if !a.printed && len(body) > 0 && len(title)+len(body)+len(reasons)+len(answers.Rows)+3 > height {
		a.printed = true
		rows := a.page().rows
		a.m.scrollback.block(func(width int) []styled.Line {
			return barred(styled.Yellow, panel{Rows: slices.Concat(a.titleRows(width-barWidth), spaced(rows(width-barWidth)))}).Rows
		})
	}
	if a.printed {
		where := "All " + words.Plural(len(body), "row") + " of it are above: scroll up, or press ctrl+o."
		body = styled.Text(styled.Plain, where).Wrap(styled.Margin{}, width)
	}
	return under(append(slices.Concat(title, spaced(body), spaced(reasons)), styled.Line{}), answers)
}

func (a *approval) titleRows(width int) []styled.Line {
	return styled.WrapAll(styled.Lines(styled.Bold, a.Title), styled.Margin{}, width)
}

// reasonRows gives the model's reason for the call, and then assay's for asking.
// The first is only a claim, so it is named as one and cannot crowd out the second.
func (a *approval) reasonRows(width int) []styled.Line {
	var rows []styled.Line
	if a.why != "" {
		rows = styled.Text(styled.Muted, "The model says: ").Add(reasoning, termtext.Line(a.why, whyRows*width*3/4)).Wrap(styled.Margin{}, width)
	}
	return append(rows, styled.WrapAll(styled.Lines(styled.Yellow, a.Reason), styled.Margin{}, width)...)
}

// answers shows what can be done now.
func (a *approval) answers(width int) panel {
	if a.note != nil {
		placeholder, does := "what to do instead", "refuse with these words"
		switch spelled := a.spelled(); {
		case spelled != "":
			does = strings.ToLower(a.label(spelled))
		case a.Plan != "":
			placeholder, does = "what to change", "send to the model"
		case a.Kind == ask.Confirm:
			placeholder, does = "", "no, and keep these words as the draft"
		}
		p := a.note.view(placeholder, width)
		p.Rows = append(p.Rows, keyHints(width, "enter", does, "esc", "back")...)
		return p
	}
	var p panel
	for i, c := range a.choices {
		mark, style, tint := optionLook(c == a.marked)
		margin := styled.Hanging(styled.Text(style, fmt.Sprintf("%s%d. ", mark, i+1)))
		p.Rows = append(p.Rows, styled.Text(style, a.label(c)).Fill(tint).Wrap(margin, width)...)
	}
	hints := []string{"↑↓", "move", "enter", "choose", "y", "yes", "n", "no"}
	if a.Kind == ask.Approval {
		hints = append(hints, "esc", "stop")
	}
	if a.marked == always {
		hints = []string{"enter or y", "always allow in this project", "esc", "back"}
	}
	p.Rows = append(p.Rows, keyHints(width-2, hints...)...)
	p.Row = len(p.Rows) - 1
	p.Rows[p.Row] = p.Rows[p.Row].Pad(1).Add(styled.Accent|styled.Bold, a.letter)
	p.Before = p.Rows[p.Row].String()
	return p
}

func (a *approval) label(c choice) string {
	switch {
	case c == yes && a.edited != "":
		return "Yes, as edited"
	case c == yes:
		return "Yes"
	case c == always:
		return "Yes, and do not ask again for: " + a.Always
	case c == explain && a.Plan != "":
		return "No, and say what to change"
	case c == explain:
		return "No, and say what to do instead"
	case c == editPlan:
		return "Edit the plan in $EDITOR"
	}
	return "No"
}
