package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// footerRows returns a rule, and under it the state of the session.
func (m *model) footerRows() []styled.Line {
	rows := []styled.Line{styled.Text(styled.Border, strings.Repeat("─", m.width))}
	mode := m.modeLine()
	if m.hint != "" {
		mode = styled.Text(styled.Yellow, m.hint)
	}
	rows = slices.Concat(rows, apart(mode, m.sessionLine(), m.width), apart(m.modelLine(), m.requestLine(), m.width))
	// Bubble Tea makes no room for a blank last row, and would then print over the shell's output.
	return slices.DeleteFunc(rows, styled.Line.Empty)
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

func (m *model) modeLine() styled.Line {
	style := styled.Green
	switch m.status.Mode {
	case "plan":
		style = styled.Cyan
	case "ask":
		style = styled.Yellow
	case "full":
		style = styled.Red
	}
	line := styled.Text(style|styled.Bold, m.status.Mode)
	if m.status.Sandbox != "" {
		line = line.Add(styled.Muted, dot+m.status.Sandbox)
	}
	if !m.status.Tools {
		line = line.Add(styled.Muted, dot).Add(styled.Yellow, "tools=off")
	}
	return line
}

func (m *model) modelLine() styled.Line {
	line := styled.Text(styled.Plain, m.status.Model)
	if line.Empty() && m.started {
		line = styled.Text(styled.Yellow, "no model")
	}
	if m.status.Thinking != "" {
		line = line.Add(styled.Muted, dot+string(m.status.Thinking))
	}
	return line
}

func (m *model) sessionLine() styled.Line {
	var line styled.Line
	s := &m.status
	if s.Window > 0 {
		percent, style := (100*s.Used+s.Window-1)/s.Window, styled.Muted
		if percent >= 75 {
			style = styled.Yellow
		}
		line = line.Add(style, fmt.Sprintf("%d%% of %s", percent, count(s.Window))).Add(styled.Muted, dot)
	}
	if s.Priced {
		line = line.Add(styled.Muted, dollars(s.Cost)+dot)
	}
	return line.Add(styled.Muted, s.SessionID)
}

func dollars(cost float64) string {
	if cost > 0 && cost < 0.1 {
		return fmt.Sprintf("$%.3f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// requestLine gives the figures of the last request.
func (m *model) requestLine() styled.Line {
	u := m.usage
	if u == nil {
		return styled.Line{}
	}
	text := fmt.Sprintf("↑%s ↓%s%scache %.0f%%%s%s", count(u.Tokens.Prompt()), count(u.Tokens.Output), dot, 100*m.status.CacheShare, dot, duration(u.Took))
	if first := dot + "first " + duration(u.FirstToken); u.FirstToken > 0 && styled.Width(text+first) <= m.width {
		text += first
	}
	return styled.Text(styled.Muted, text)
}
