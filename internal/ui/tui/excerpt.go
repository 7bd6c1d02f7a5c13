package tui

import (
	"regexp"
	"slices"
	"strings"
	"sync"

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
			rows = append(rows, outputRow(lines[next], width))
		default:
			rows = append(rows, moreRow(words.Plural(i-next, skipped), width))
		}
		next, skipped = i+1, "line"
		if !fails {
			rows = append(rows, outputRow(text, width))
			continue
		}
		text = text[:styled.Fit(text, failingRows*width)]
		wrapped := styled.Text(styled.Red, styled.Chomp(text)).Wrap(styled.Beside(gutter()), width)
		rows = append(rows, wrapped[:min(len(wrapped), failingRows)]...)
	}
	return rows
}

// Tools that have no word of [shell.ReportsFailure] mostly have one of mentionsFailure.
// A line that isHarmless must not take the place of one that failed.
var (
	mentionsFailure = lazyMatcher(`(?i)\b(errors?|fail(ed|ures?|ing)?)\b|[✗✘✕✖●]`)
	isHarmless      = lazyMatcher(`\b(warning|note): |\bPASS(ED)?\b|\b0 (errors?|fail\w*)\b|^\s*(ok\b|✓|✔)|\.\.\. ok$`)
)

func lazyMatcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// failures returns the indexes of the first lines that report a failure, with
// the indented line after each, which tends to hold the detail.
func failures(lines []string) (found []int) {
	for _, reports := range []func(string) bool{shell.ReportsFailure, mentionsFailure} {
		reported := false
		for i := 0; i < len(lines) && len(found) < failingLines; i++ {
			follows := reported && strings.IndexAny(lines[i], " \t") == 0 && !isHarmless(lines[i])
			reported = reports(lines[i]) && !isHarmless(lines[i])
			if reported || follows {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func gutter() styled.Line { return styled.Text(styled.Border, "  │ ") }

func moreRow(what string, width int) styled.Line {
	return gutter().Add(styled.Muted|styled.Italic, "… "+what+": ctrl+o").Truncate(width)
}

// outputRow shows a line of a command's output on one row.
func outputRow(line string, width int) styled.Line {
	line = styled.Chomp(line)
	line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's latest state
	return gutter().Add(styled.Muted, line[:styled.Fit(line, width)]).Truncate(width)
}
