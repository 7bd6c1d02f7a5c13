package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

const (
	summarySystem = `You write the notes that let a software engineer go on with a task after forgetting the conversation. Do not continue the work. Write only these sections, briefly, keeping exact paths, names, commands and errors:
Goal: what the user asked for, with their constraints, and which requests are finished.
Decisions: what was found and decided, and why; what was tried and failed.
Files touched: each with what changed.
Left to do: the next steps.`

	summaryHeading = "[Summary of earlier work, which was compacted. The user's messages above still hold, but for requests that it calls finished. " +
		"Go on from here without repeating it. To recall anything, grep or read %s]\n"

	largestSummary = 4000
	// smallestPart is the fewest bytes worth summarising from.
	smallestPart = 400
)

// ErrCutOff is a [Writer]'s error for an answer that reached its length limit.
var ErrCutOff = errors.New("the answer was cut off at its length limit")

// summarise replaces the items before recent, but for those that must stay.
func (c Context) summarise(ctx context.Context, recent, room int, focus string, write Writer) (Result, error) {
	old, heading := c.Items[:recent], fmt.Sprintf(summaryHeading, c.Archive)
	kept := c.keepWords(old, room/3)
	removed := Size(old...) - Size(kept...)
	if removed <= 2*llm.EstimateTokens(len(heading)) {
		return Result{}, ErrNoRoom
	}
	s := summariser{write: write, length: min(max(room/5, 200), largestSummary), focus: focus}
	summary, err := s.summarise(ctx, old, llm.EstimateBytes(room))
	if err != nil {
		return Result{}, fmt.Errorf("could not summarise the conversation: %w", err)
	}
	note := session.NewItem(session.Summary, llm.UserText(heading+summary))
	if Size(note) >= removed {
		return Result{}, ErrNoRoom
	}
	return Result{Items: slices.Concat(kept, []session.Item{note}, c.Items[recent:]), Removed: old, Summarised: true}, nil
}

// summariser has the model write notes of at most length tokens.
type summariser struct {
	write  Writer
	length int
	focus  string
}

// summarise goes through the items in parts of at most budget bytes, or smaller
// ones if the server refuses those. Each part comes with the notes so far.
func (s summariser) summarise(ctx context.Context, items []session.Item, budget int) (notes string, err error) {
	for rest := record(items, budget); rest != ""; {
		part := words.FirstPage(rest, max(budget-len(notes), smallestPart))
		next, err := s.notes(ctx, notes, part)
		switch {
		case llm.KindOf(err) == llm.KindOverflow && len(part) > smallestPart:
			budget = len(notes) + len(part)/2
		case err != nil:
			return "", err
		default:
			notes, rest = next, rest[len(part):]
		}
	}
	return notes, nil
}

// notes asks for the notes on one part. An answer that is cut off has lost its
// end, which says what is left to do, so it asks once more for a shorter one.
func (s summariser) notes(ctx context.Context, soFar, part string) (notes string, err error) {
	message := "<conversation>\n" + part + "\n</conversation>\n"
	if soFar != "" {
		message = "<notes>\n" + soFar + "\n</notes>\nThe conversation went on:\n" + message
	}
	for _, most := range []int{s.length / 2, s.length / 4} {
		ask := fmt.Sprintf("Write the notes on all of the conversation above, in at most %d words.", most)
		if s.focus != "" {
			ask += " Dwell on: " + s.focus
		}
		notes, err = s.write(ctx, summarySystem, message+ask, s.length)
		if !errors.Is(err, ErrCutOff) {
			break
		}
	}
	if err == nil && strings.TrimSpace(notes) == "" {
		err = errors.New("the model's answer was empty")
	}
	return notes, err
}

// record writes the items out as plain text. What tools took and gave is
// shortened to fit budget bytes, within reason; nothing that was said is.
func record(items []session.Item, budget int) string {
	for toolBytes := 2000; ; toolBytes /= 2 {
		var text strings.Builder
		for _, item := range items {
			text.WriteString(recordOf(item, toolBytes))
		}
		if text.Len() <= budget || toolBytes <= 250 {
			return text.String()
		}
	}
}

func recordOf(item session.Item, toolBytes int) string {
	var text strings.Builder
	for _, block := range item.Message.Content {
		switch block := block.(type) {
		case llm.Text:
			fmt.Fprintf(&text, "%s: %s\n", item.Message.Role, block.Text)
		case llm.ToolCall:
			fmt.Fprintf(&text, "call: %s %s\n", block.Name, clip(block.Arguments, toolBytes))
		case llm.ToolResult:
			fmt.Fprintf(&text, "result: %s\n", clip(block.Text, toolBytes))
		}
	}
	return text.String()
}

// clip cuts the middle out of a text that is longer than size bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+" […] "+text[len(text)-size/2:], "")
}
