package tui

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	listRows    = 8
	currentMark = " ✓"
)

// list is options of which one is chosen.
type list struct {
	options       []ask.Option
	chosen, first int
}

// move reports whether key is one that moves the choice.
func (l *list) move(key string) bool {
	n := max(len(l.options), 1)
	switch key {
	case "up", "ctrl+p":
		l.chosen = (l.chosen + n - 1) % n
	case "down", "ctrl+n", "ctrl+r":
		l.chosen = (l.chosen + 1) % n
	case "pgup":
		l.chosen = max(l.chosen-listRows, 0)
	case "pgdown":
		l.chosen = min(l.chosen+listRows, n-1)
	default:
		return false
	}
	return true
}

func (l *list) rows(width, height int) []styled.Line {
	if len(l.options) == 0 {
		return nil
	}
	shown := min(len(l.options), listRows, max(height-1, 1))
	l.first = max(min(l.first, l.chosen, len(l.options)-shown), l.chosen-shown+1, 0)
	visible := l.options[l.first : l.first+shown]
	column := 0
	for _, o := range visible {
		label := termtext.Line(o.Name(), width)
		if o.Current {
			label += currentMark
		}
		column = max(column, min(styled.Width(label), max(width*2/3-4, width/2)))
	}
	var rows []styled.Line
	for i, o := range visible {
		mark, style, tint := optionLook(l.first+i == l.chosen)
		name := shorten(o.Name(), width-2)
		if o.Label != "" {
			name = oneRow(o.Label, column) // a long title must leave room for what tells it from the others
		}
		row := styled.Text(style, mark+name)
		if o.Current {
			row = row.Add(styled.Green, currentMark)
		}
		if o.Description != "" {
			row = row.Pad(max(column+4-row.Width(), 2)).Add(styled.Muted, termtext.Line(o.Description, width))
		}
		rows = append(rows, row.Fill(tint))
	}
	if shown < len(l.options) {
		rows = append(rows, styled.Text(styled.Muted, fmt.Sprintf("  %d of %d", l.chosen+1, len(l.options))))
	}
	return rows
}

func optionLook(chosen bool) (mark string, style styled.Style, tint styled.Tint) {
	if chosen {
		return "› ", styled.Accent | styled.Bold, styled.Chosen
	}
	return "  ", styled.Plain, styled.NoTint
}

// shorten puts text on one row. Of a path it keeps the end, which tells most.
func shorten(text string, width int) string {
	for !strings.Contains(text, " ") && styled.Width(text) > width {
		_, rest, found := strings.Cut(strings.TrimPrefix(text, "…/"), "/")
		if !found {
			break
		}
		text = "…/" + rest
	}
	return oneRow(text, width)
}

// oneRow fits text in so many columns, of which a wide character takes two.
func oneRow(text string, width int) string {
	return styled.Text(styled.Plain, termtext.Line(text, width)).Truncate(width).String()
}
