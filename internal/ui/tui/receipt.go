package tui

import (
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/lines"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// receiptRows sets a turn's receipt, and breaks it only between its facts.
func receiptRows(turn app.TurnEnded, width int) []styled.Line {
	styles := map[lines.Style]styled.Style{lines.Dim: styled.Muted, lines.Green: styled.Green, lines.Yellow: styled.Yellow, lines.Red: styled.Red}
	var rows []styled.Line
	margin := styled.Hanging(styled.Text(styled.Accent, "◆ "))
	for _, fact := range lines.Receipt(turn) {
		text := styled.Text(styles[fact.Style], fact.Text)
		if last := len(rows) - 1; last >= 0 && rows[last].Width()+styled.Width(dot)+text.Width() <= width {
			rows[last] = rows[last].Add(styled.Muted, dot).Join(text)
			continue
		}
		rows = append(rows, text.Wrap(margin, width)...)
		margin.First = margin.Rest
	}
	return rows
}
