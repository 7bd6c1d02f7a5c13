package app

import (
	"fmt"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// printDiff shows a unified diff, after a summary by file.
func (c *console) printDiff(diff string) {
	c.print(diffSummary(diff))
	c.printAs(ask.Diff, diff)
}

func diffSummary(diff string) string {
	files := edit.SplitDiff(diff)
	var rows [][]string
	var added, removed int
	for _, file := range files {
		if file.Deleted {
			file.Name += " (deleted)"
		} else if file.New {
			file.Name += " (new)"
		}
		added, removed = added+file.Added, removed+file.Removed
		rows = append(rows, []string{fmt.Sprintf("+%d", file.Added), fmt.Sprintf("−%d", file.Removed), file.Name})
	}
	return fmt.Sprintf("%s +%d −%d\n%s", words.Plural(len(files), "file"), added, removed, table(rows))
}
