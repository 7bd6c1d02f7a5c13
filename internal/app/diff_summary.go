package app

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
)

// printDiff shows a unified diff, after a summary by file.
func (c *console) printDiff(diff string) {
	c.print(diffSummary(diff))
	c.printAs(ask.Diff, diff)
}

func diffSummary(diff string) string {
	files := diffFiles(diff)
	var rows [][]string
	var added, removed int
	for _, file := range files {
		added, removed = added+file.added, removed+file.removed
		rows = append(rows, []string{fmt.Sprintf("+%d", file.added), fmt.Sprintf("−%d", file.removed), file.name})
	}
	return fmt.Sprintf("%s +%d −%d\n%s", words.Plural(len(files), "file"), added, removed, table(rows))
}

type diffFile struct {
	name           string
	added, removed int
}

func diffFiles(diff string) (files []diffFile) {
	// The lines of a hunk are counted off, as they may look like a file's header.
	var oldLeft, newLeft int
	var oldName string
	for line := range strings.SplitSeq(diff, "\n") {
		var oldRange, newRange string
		switch {
		case oldLeft > 0 || newLeft > 0:
			switch file := &files[len(files)-1]; {
			case strings.HasPrefix(line, "+"):
				file.added, newLeft = file.added+1, newLeft-1
			case strings.HasPrefix(line, "-"):
				file.removed, oldLeft = file.removed+1, oldLeft-1
			case !strings.HasPrefix(line, `\`):
				oldLeft, newLeft = oldLeft-1, newLeft-1
			}
		case strings.HasPrefix(line, "--- "):
			oldName = line[4:]
		case line == "+++ /dev/null":
			files = append(files, diffFile{name: oldName + " (deleted)"})
		case strings.HasPrefix(line, "+++ ") && oldName == "/dev/null":
			files = append(files, diffFile{name: line[4:] + " (new)"})
		case strings.HasPrefix(line, "+++ "):
			files = append(files, diffFile{name: line[4:]})
		case len(files) > 0:
			if n, _ := fmt.Sscanf(line, "@@ -%s +%s", &oldRange, &newRange); n == 2 {
				oldLeft, newLeft = rangeLength(oldRange), rangeLength(newRange)
			}
		}
	}
	return files
}

// rangeLength reads a hunk's range such as "12,3", whose length is left out when it is 1.
func rangeLength(text string) int {
	start, length := 0, 1
	_, _ = fmt.Sscanf(text, "%d,%d", &start, &length)
	return length
}
