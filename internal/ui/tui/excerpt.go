package tui

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

const (
	failingLines = 6
	// failingRows is how many rows one of them may take, as its end often matters most.
	failingRows = 3
)

// excerptRows shows the end of a command's output and, if it failed, the first
// lines that say why.
func excerptRows(output string, failed bool, width int) []styled.Line {
	if strings.TrimSpace(output) == "" {
		return nil
	}
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	var failing []int
	if failed {
		failing = failures(lines)
	}
	tail := len(lines) - outputLines
	if len(failing) > 0 {
		tail += outputLines / 2
	}
	var rows []styled.Line
	next, skipped := 0, "earlier line"
	for i, text := range lines {
		fails := slices.Contains(failing, i)
		if !fails && i < tail {
			continue
		}
		switch i - next {
		case 0:
		case 1: // a note in its place would be no shorter
			rows = append(rows, outputRows(lines[next]+"\n", width)...)
		default:
			rows = append(rows, moreRow(words.Plural(i-next, skipped), width))
		}
		next, skipped = i+1, "line"
		if !fails {
			rows = append(rows, outputRows(text+"\n", width)...)
			continue
		}
		text = text[:styled.Fit(text, failingRows*width)]
		wrapped := styled.Text(styled.Red, styled.Chomp(text)).Wrap(styled.Beside(gutter()), width)
		rows = append(rows, wrapped[:min(len(wrapped), failingRows)]...)
	}
	return rows
}

// failures returns the indexes of the first lines that report a failure, with
// the indented line after each, which tends to hold the detail.
func failures(lines []string) (found []int) {
	reported := false
	for i, text := range lines {
		follows := reported && (strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t"))
		reported = shell.ReportsFailure(text)
		if reported || follows {
			found = append(found, i)
		}
		if len(found) == failingLines {
			break
		}
	}
	return found
}
