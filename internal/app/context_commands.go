package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/llm"
)

// contextCommands show what the conversation holds and costs, and shrink it.
type contextCommands struct {
	console  *console
	sessions *sessions
	inbox    *inbox
}

// compact is /compact.
func (c contextCommands) compact(ctx context.Context, focus string) error {
	const fewMessages, fewTokens = 12, 6000
	current := c.sessions.current
	context := current.Context()
	if len(context.Items) <= fewMessages && compact.Size(context.Items...) <= min(fewTokens, context.Limit()/2) {
		c.console.inform("the context is already small")
		return nil
	}
	if err := c.sessions.prepareModel(ctx); err != nil {
		return err
	}
	return errors.Join(current.Summarise(ctx, focus), current.SaveUsage())
}

// showContext is /context. It may run beside a turn.
func (c contextCommands) showContext(context.Context, string) error {
	if c.inbox.onWorker() { // a new session has no system prompt until it is prepared
		if err := c.sessions.current.Prepare(); err != nil {
			return err
		}
		c.sessions.showStatus()
	}
	now := c.sessions.status.snapshot()
	context := now.Context
	sizes := map[session.Kind]int{}
	for _, item := range context.Items {
		sizes[item.Kind] += compact.Size(item)
	}
	system := llm.EstimateTokens(len(now.System))
	rows := [][]string{{"part", "tokens (estimated)"}}
	for _, part := range []struct {
		name   string
		tokens int
	}{
		{"system prompt", system},
		{"tools", context.Head - system},
		{"your messages", sizes[session.Prompt] + sizes[session.Steering] + sizes[session.Note]},
		{"replies", sizes[session.Reply]},
		{"tool results", sizes[session.Result]},
		{"skills and updates", sizes[session.Pinned] + sizes[session.News]},
		{"summary", sizes[session.Summary]},
	} {
		rows = append(rows, []string{part.name, fmt.Sprint(part.tokens)})
	}
	window := max(context.Model.ContextWindow, 1)
	c.console.print(fmt.Sprintf("%s\n%d of %d tokens used (%d%%); compaction starts at %d",
		table(rows), context.Used(), window, 100*context.Used()/window, context.Limit()))
	if sources := c.sessions.config.sourceTable(context.Model.ContextWindow); sources != "" {
		c.console.print(sources)
	}
	return nil
}

// showUsage is /usage. It may run beside a turn.
func (c contextCommands) showUsage(context.Context, string) error {
	now, home := c.sessions.status.snapshot(), c.sessions.config.dirs.Home
	if err := c.sessions.services.Meter.Save(home, now.Path); err != nil {
		return err
	}
	report, err := usage.Load(home)
	if err != nil {
		return err
	}
	if len(report.Models) == 0 {
		c.console.inform("nothing has been used yet")
		return nil
	}

	columns := []string{"requests", "messages", "characters", "tokens in", "tokens out", "cache", "cost"}
	rows := [][]string{append([]string{"  model"}, columns...)}
	for _, model := range slices.Sorted(maps.Keys(report.Models)) {
		rows = append(rows, usageRow(marked(model, false), report.Models[model]))
	}
	rows = append(rows, make([]string, 1+len(columns)), append([]string{"  session"}, columns...))
	for _, path := range slices.Sorted(maps.Keys(report.Sessions)) {
		if filepath.Dir(path) == filepath.Dir(now.Path) {
			id := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			rows = append(rows, usageRow(marked(id, id == now.ID), report.Sessions[path]))
		}
	}
	c.console.print(table(rows))
	return nil
}

func usageRow(name string, t usage.Totals) []string {
	cost := fmt.Sprintf("$%.4f", t.Cost)
	switch t.Unpriced {
	case 0:
	case t.Requests:
		cost = "unknown"
	default:
		cost += " and " + words.Plural(t.Unpriced, "unpriced request")
	}
	row := []string{name}
	for _, n := range []int{t.Requests, t.Messages, t.Characters, t.Tokens.Prompt(), t.Tokens.Output} {
		row = append(row, strconv.Itoa(n))
	}
	return append(row, fmt.Sprintf("%.0f%%", 100*t.Tokens.CacheShare()), cost)
}
