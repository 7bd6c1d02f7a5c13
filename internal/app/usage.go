package app

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/conversation/usage"
)

// showUsage is /usage.
func (a *App) showUsage(context.Context, string) error {
	if err := a.settleBill(); err != nil {
		return err
	}
	report, err := usage.Load(a.dirs.Home)
	if err != nil {
		return err
	}
	if len(report.Models) == 0 {
		a.inform("nothing has been used yet")
		return nil
	}

	columns := []string{"requests", "messages", "characters", "tokens in", "tokens out", "cache", "cost"}
	rows := [][]string{append([]string{"  model"}, columns...)}
	for _, model := range slices.Sorted(maps.Keys(report.Models)) {
		rows = append(rows, usageRow(marked(model, false), report.Models[model]))
	}
	rows = append(rows, make([]string, 1+len(columns)), append([]string{"  session"}, columns...))
	for _, path := range slices.Sorted(maps.Keys(report.Sessions)) {
		if filepath.Dir(path) == filepath.Dir(a.talk.Path) {
			id := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			rows = append(rows, usageRow(marked(id, id == a.talk.ID), report.Sessions[path]))
		}
	}
	a.print(table(rows))
	return nil
}

func usageRow(name string, t usage.Totals) []string {
	cost := fmt.Sprintf("$%.4f", t.Cost)
	switch t.Unpriced {
	case 0:
	case t.Requests:
		cost = "unknown"
	default:
		cost += " and " + plural(t.Unpriced, "unpriced request")
	}
	row := []string{name}
	for _, n := range []int{t.Requests, t.Messages, t.Characters, t.Tokens.Prompt(), t.Tokens.Output} {
		row = append(row, strconv.Itoa(n))
	}
	return append(row, fmt.Sprintf("%.0f%%", 100*t.Tokens.CacheShare()), cost)
}
