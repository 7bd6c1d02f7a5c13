package app

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/assay-agent/assay/internal/base/ask"
)

// table lays the rows out in columns.
func table(rows [][]string) string {
	var padded, text strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	for line := range strings.Lines(padded.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return strings.TrimRight(text.String(), "\n")
}

// marked returns a row's first cell, with a star if the row is the current one.
func marked(name string, current bool) string {
	if current {
		return "* " + name
	}
	return "  " + name
}

func optionTable(options []ask.Option) string {
	rows := make([][]string, len(options))
	for i, option := range options {
		rows[i] = []string{marked(option.Value, option.Current), option.Description}
	}
	return table(rows)
}
