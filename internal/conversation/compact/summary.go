package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

const (
	summarySystem = `You write the notes that let a software engineer go on with a task after forgetting the conversation. Do not continue the work. Write only these sections, briefly, keeping exact paths, names, commands and errors:
Goal: what the user asked for, with their constraints, and which requests are finished.
Decisions: what was found and decided, and why; what was tried and failed.
Files touched: each with what changed.
Left to do: the next steps.`

	summaryHeading = "[Summary of earlier work, which was compacted. Go on from here without repeating it.]\n"

	largestSummary = 4000
	// smallestRecord is the fewest bytes worth summarising from.
	smallestRecord = 400
)

// summarise replaces the items before recent, but for those that must stay.
func (c Context) summarise(ctx context.Context, recent, room int, focus string, write Writer) ([]session.Item, error) {
	task := len(c.Items)
	for i, item := range c.Items {
		if item.Kind == session.Prompt {
			task = i
		}
	}
	var kept []session.Item
	for i, item := range c.Items[:recent] {
		if item.Kind == session.Pinned || i == task || i > task && item.Kind == session.Steering {
			kept = append(kept, item)
		}
	}
	removed := Size(c.Items[:recent]...) - Size(kept...)
	if removed <= 2*Tokens(len(summaryHeading)) {
		return nil, ErrNoRoom
	}
	length := min(max(room/5, 200), largestSummary)
	summary, err := writeSummary(ctx, c.Items[:recent], bytesFor(room), length, focus, write)
	if err != nil {
		return nil, fmt.Errorf("could not summarise the conversation: %w", err)
	}
	note := session.NewItem(session.Summary, llm.UserText(summaryHeading+summary))
	if Size(note) >= removed {
		return nil, ErrNoRoom
	}
	return slices.Concat(kept, []session.Item{note}, c.Items[recent:]), nil
}

// writeSummary asks for the summary, from less and less of the items until the
// server takes the request.
func writeSummary(ctx context.Context, items []session.Item, budget, length int, focus string, write Writer) (string, error) {
	ask := fmt.Sprintf("Write the notes on the conversation above, in at most %d words.", length/2)
	if focus != "" {
		ask += " Dwell on: " + focus
	}
	for {
		text := record(items, max(budget, smallestRecord))
		summary, err := write(ctx, summarySystem, "<conversation>\n"+text+"\n</conversation>\n"+ask, length)
		if err == nil && strings.TrimSpace(summary) == "" {
			err = errors.New("the model's answer was empty")
		}
		if budget = len(text) / 2; llm.KindOf(err) != llm.KindOverflow || budget < smallestRecord {
			return summary, err
		}
	}
}

// record writes the items out as plain text of about budget bytes at most. What
// tools took and gave is cut before anything that the user or the model said.
func record(items []session.Item, budget int) string {
	for toolBytes := 2000; ; toolBytes /= 2 {
		var text strings.Builder
		for _, item := range items {
			for _, block := range item.Message.Content {
				switch block := block.(type) {
				case llm.Text:
					fmt.Fprintf(&text, "%s: %s\n", item.Message.Role, clip(block.Text, budget/2))
				case llm.ToolCall:
					fmt.Fprintf(&text, "call: %s %s\n", block.Name, clip(block.Arguments, toolBytes))
				case llm.ToolResult:
					fmt.Fprintf(&text, "result: %s\n", clip(block.Text, toolBytes))
				}
			}
		}
		if text.Len() <= budget || toolBytes < 100 {
			return clip(text.String(), budget)
		}
	}
}

// clip cuts the middle out of a text that is longer than size bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+" […] "+text[len(text)-size/2:], "")
}
