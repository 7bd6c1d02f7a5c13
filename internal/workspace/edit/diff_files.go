package edit

import (
	"fmt"
	"strings"
)

// FileDiff is one file's part of a unified diff.
type FileDiff struct {
	Name           string
	New, Deleted   bool
	Added, Removed int
	// Text runs from the file's header to the next.
	Text string
}

// SplitDiff cuts a unified diff into its files.
func SplitDiff(diff string) (files []FileDiff) {
	const nothing = "/dev/null"
	// The lines of a hunk are counted off, as they may look like a file's header.
	var oldLeft, newLeft, at, header int
	var oldName string
	for line := range strings.Lines(diff) {
		var oldRange, newRange string
		switch {
		case oldLeft > 0 || newLeft > 0:
			switch file := &files[len(files)-1]; line[0] {
			case '+':
				file.Added, newLeft = file.Added+1, newLeft-1
			case '-':
				file.Removed, oldLeft = file.Removed+1, oldLeft-1
			case '\\':
			default:
				oldLeft, newLeft = oldLeft-1, newLeft-1
			}
		case strings.HasPrefix(line, "--- "):
			oldName, header = TrimEnd(line[4:]), at
		case strings.HasPrefix(line, "+++ "):
			file := FileDiff{Name: TrimEnd(line[4:]), New: oldName == nothing, Text: diff[header:]}
			if file.Name == nothing {
				file.Name, file.Deleted = oldName, true
			}
			if len(files) > 0 {
				last := &files[len(files)-1]
				last.Text = last.Text[:len(last.Text)-len(file.Text)]
			}
			files = append(files, file)
		case len(files) > 0:
			if n, _ := fmt.Sscanf(line, "@@ -%s +%s", &oldRange, &newRange); n == 2 {
				oldLeft, newLeft = rangeLength(oldRange), rangeLength(newRange)
			}
		}
		at += len(line)
	}
	return files
}

// rangeLength reads a hunk's range such as "12,3", whose length is left out when it is 1.
func rangeLength(text string) int {
	start, length := 0, 1
	_, _ = fmt.Sscanf(text, "%d,%d", &start, &length)
	return length
}
