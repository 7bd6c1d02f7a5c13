package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/ui/lines"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/internal/ui/tui/syntax"
)

const (
	dot = " · "
	// maxEcho is how many lines of the user's own message are printed back.
	maxEcho = 30
)

func banner(options Options, width int) []styled.Line {
	line := styled.Text(styled.Accent|styled.Bold, "◆ assay")
	if options.Version != "" {
		line = line.Add(styled.Muted, " "+options.Version)
	}
	if options.Folder != "" {
		line = line.Add(styled.Muted, dot+options.Folder)
	}
	return line.Wrap(styled.Margin{}, width)
}

// sessionRow marks where another session begins.
func sessionRow(id string, width int) styled.Line {
	return ruleWith(styled.Text(styled.Muted, "session "+id), min(width, 40))
}

// ruleWith returns a rule that has a title near its start.
func ruleWith(title styled.Line, width int) styled.Line {
	row := styled.Text(styled.Border, "── ").Join(title).Pad(1)
	return row.Add(styled.Border, strings.Repeat("─", max(width-row.Width(), 0)))
}

func userRows(e app.UserMessage, width int) []styled.Line {
	text, more := firstLines(e.Text, maxEcho)
	if n := styled.Fit(text, maxEcho*max(width, 80)); n < len(text) {
		text = text[:n] + "…"
	}
	lines := styled.Lines(styled.Bold, text)
	if more > 0 {
		lines = append(lines, styled.Text(styled.Muted, "… "+words.Plural(more, "more line")))
	}
	if e.Images > 0 {
		lines = append(lines, styled.Text(styled.Muted, "with "+words.Plural(e.Images, "image")))
	}
	rows := styled.WrapAll(lines, styled.Hanging(styled.Text(styled.Accent|styled.Bold, "❯ ")), width)
	for i, row := range rows {
		rows[i] = row.Fill(styled.Chosen)
	}
	return rows
}

func noticeRows(level app.Level, text string, width int) []styled.Line {
	style, mark := styled.Muted, "• "
	switch level {
	case app.Warning:
		style, mark = styled.Yellow, "! "
	case app.Failure:
		style, mark = styled.Red, "✗ "
	}
	var rows []styled.Line
	margin := styled.Hanging(styled.Text(style|styled.Bold, mark))
	for _, line := range styled.Lines(style, text) {
		if text := line.String(); strings.Contains(text, "://") && !strings.Contains(text, " ") {
			rows = append(rows, line) // the terminal wraps an address, so that it can be copied whole
		} else {
			rows = append(rows, line.Wrap(margin, width)...)
		}
		margin.First = margin.Rest
	}
	return rows
}

// bodyRows shows text whole. Diffs name their files if named is set.
func bodyRows(text string, format ask.Format, named bool, width int) []styled.Line {
	switch format {
	case ask.Diff:
		return slices.Collect(syntax.Diff(text, named, width))
	case ask.Command:
		var rows []styled.Line
		shell, margin := syntax.For("bash"), styled.Hanging(styled.Text(styled.Muted, "$ "))
		for line := range strings.Lines(text) {
			rows = append(rows, shell.Line(strings.TrimSuffix(line, "\n")).Break(margin, width)...)
			margin.First = styled.Text(styled.Muted, "> ") // so that a new line cannot pass for a wrapped one
		}
		return rows
	}
	var rows []styled.Line
	for _, line := range styled.Lines(styled.Plain, text) {
		rows = append(rows, wrapLastColumn(line, width)...)
	}
	return rows
}

// wrapLastColumn wraps a row of a table within its last column, or, if that has
// too little room, sets the column under the others.
func wrapLastColumn(line styled.Line, width int) []styled.Line {
	const gap = "  "
	text := line.String()
	at := strings.LastIndex(text, gap)
	if at < 0 || line.Width() <= width {
		return line.Wrap(styled.Margin{}, width)
	}
	others, last := line.Slice(0, at+len(gap)), line.Slice(at+len(gap), len(text))
	if others.Width() <= width/2 {
		return last.Wrap(styled.Hanging(others), width)
	}
	others = line.Slice(0, len(strings.TrimRight(text[:at], " ")))
	return append(others.Wrap(styled.Margin{}, width), last.Wrap(styled.Beside(styled.Line{}.Pad(4)), width)...)
}

// spaced returns rows under a blank one, if there are any.
func spaced(rows []styled.Line) []styled.Line {
	if len(rows) == 0 {
		return nil
	}
	return append([]styled.Line{{}}, rows...)
}

// beside returns rows with left before each.
func beside(left styled.Line, rows []styled.Line) []styled.Line {
	joined := make([]styled.Line, len(rows))
	for i, row := range rows {
		joined[i] = left.Join(row)
	}
	return joined
}

// firstLines returns the first n lines of text, and how many follow.
func firstLines(text string, n int) (string, int) {
	text = strings.TrimRight(text, "\r\n")
	parts := strings.SplitN(text, "\n", n+1)
	if len(parts) <= n {
		return text, 0
	}
	return strings.Join(parts[:n], "\n"), strings.Count(parts[n], "\n") + 1
}

// lastLines returns the last n lines of text.
func lastLines(text string, n int) string {
	text = strings.TrimRight(text, "\r\n")
	start := len(text)
	for range n {
		start = strings.LastIndexByte(text[:start], '\n')
		if start < 0 {
			return text
		}
	}
	return text[start+1:]
}

// keyHints shows pairs of a key and what it does, on as many rows as it takes.
func keyHints(width int, pairs ...string) []styled.Line {
	var hints []styled.Line
	for pair := range slices.Chunk(pairs, 2) {
		hints = append(hints, styled.Text(styled.Bold, pair[0]).Add(styled.Muted, " "+pair[1]))
	}
	return flow(hints, "   ", styled.Margin{}, width)
}

// flow sets items side by side, and breaks a row between two of them if it can.
func flow(items []styled.Line, gap string, margin styled.Margin, width int) (rows []styled.Line) {
	for _, item := range items {
		if last := len(rows) - 1; last >= 0 && rows[last].Width()+styled.Width(gap)+item.Width() <= width {
			rows[last] = rows[last].Add(styled.Muted, gap).Join(item)
			continue
		}
		rows = append(rows, item.Wrap(margin, width)...)
		margin.First = margin.Rest
	}
	return rows
}

// receiptRows sets a turn's receipt.
func receiptRows(turn app.TurnEnded, width int) []styled.Line {
	styles := map[lines.Style]styled.Style{lines.Dim: styled.Muted, lines.Green: styled.Green, lines.Yellow: styled.Yellow, lines.Red: styled.Red}
	var facts []styled.Line
	for _, fact := range lines.Receipt(turn) {
		facts = append(facts, styled.Text(styles[fact.Style], fact.Text))
	}
	return flow(facts, dot, styled.Hanging(styled.Text(styled.Accent, "◆ ")), width)
}

// count writes a number of tokens in about three digits.
func count(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 999_500:
		return fmt.Sprintf("%.3gk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.3gM", float64(n)/1e6)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
