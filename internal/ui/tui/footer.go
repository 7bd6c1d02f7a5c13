package tui

import (
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/ui/lines"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// footer is what stands below the draft.
type footer struct {
	status app.Status
	place  app.Place
	// usage is that of the last request, if there was one.
	usage *app.Usage
	// hint takes the mode's place.
	hint string
	// started says that the app has chosen its model, or found none.
	started bool
	width   int
}

// rows returns a rule with the folder and the branch, and under it the state of the session.
func (f footer) rows() []styled.Line {
	rows := []styled.Line{f.rule()}
	mode := f.modeLine()
	if f.hint != "" {
		mode = styled.Text(styled.Yellow, f.hint)
	}
	rows = slices.Concat(rows, apart(mode, f.sessionLine(), f.width), apart(f.modelLine(), f.requestLine(), f.width))
	// Bubble Tea makes no room for a blank last row, and would then print over the shell's output.
	return slices.DeleteFunc(rows, styled.Line.Empty)
}

func (f footer) rule() styled.Line {
	const margins = 6
	var branch styled.Line
	if f.place.Branch != "" {
		branch = styled.Text(styled.Muted, dot).Add(styled.Cyan, f.place.Branch).Truncate(f.width / 2)
	}
	folder := shorten(f.place.Folder, f.width-margins-branch.Width())
	return ruleWith(styled.Text(styled.Muted, folder).Join(branch), f.width)
}

// apart sets left and right at the two ends of a row, or on two rows if need be.
func apart(left, right styled.Line, width int) []styled.Line {
	if right.Empty() {
		return []styled.Line{left}
	}
	if gap := width - left.Width() - right.Width(); gap >= 2 {
		return []styled.Line{left.Pad(gap).Join(right)}
	}
	return []styled.Line{left, right}
}

func (f footer) modeLine() styled.Line {
	style := styled.Green
	switch f.status.Mode {
	case "plan":
		style = styled.Cyan
	case "ask":
		style = styled.Yellow
	case "full":
		style = styled.Red
	}
	line := styled.Text(style|styled.Bold, f.status.Mode)
	if f.status.Sandbox != "" {
		line = line.Add(styled.Muted, dot+f.status.Sandbox)
	}
	if f.place.Jobs > 0 {
		line = line.Add(styled.Muted, dot).Add(styled.Blue, words.Plural(f.place.Jobs, "job"))
	}
	if !f.status.Tools {
		line = line.Add(styled.Muted, dot).Add(styled.Yellow, "tools=off")
	}
	return line
}

func (f footer) modelLine() styled.Line {
	line := styled.Text(styled.Plain, f.status.Model)
	if line.Empty() && f.started {
		line = styled.Text(styled.Yellow, "no model")
	}
	if f.status.Thinking != "" {
		line = line.Add(styled.Muted, dot+string(f.status.Thinking))
	}
	return line
}

func (f footer) sessionLine() styled.Line {
	var line styled.Line
	s := &f.status
	if s.Window > 0 {
		percent, style := (100*s.Used+s.Window-1)/s.Window, styled.Muted
		if percent >= 75 {
			style = styled.Yellow
		}
		line = line.Add(style, fmt.Sprintf("%d%% of %s", percent, count(s.Window))).Add(styled.Muted, dot)
	}
	if s.Priced {
		line = line.Add(styled.Muted, lines.Dollars(s.Cost)+dot)
	}
	return line.Add(styled.Muted, s.SessionID)
}

// requestLine gives the figures of the last request.
func (f footer) requestLine() styled.Line {
	u := f.usage
	if u == nil {
		return styled.Line{}
	}
	text := fmt.Sprintf("↑%s ↓%s%scache %.0f%%%s%s", count(u.Tokens.Prompt()), count(u.Tokens.Output), dot, 100*f.status.CacheShare, dot, duration(u.Took))
	if first := dot + "first " + duration(u.FirstToken); u.FirstToken > 0 && styled.Width(text+first) <= f.width {
		text += first
	}
	return styled.Text(styled.Muted, text)
}
