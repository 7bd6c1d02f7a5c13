package llm

import (
	"context"
	"iter"
	"slices"
	"strings"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// WithTextCalls finishes the work of servers that leave a model's markup in its
// text. A leading <think> block becomes reasoning. A reply that is nothing but
// calls to the request's tools, written as JSON or as <function=…> tags, becomes
// those calls; an example inside prose stays text.
func WithTextCalls(p Provider) Provider {
	return ProviderFunc(func(ctx context.Context, req Request) iter.Seq2[Event, error] {
		return func(yield func(Event, error) bool) {
			u := untagger{tools: req.Tools}
			for event, err := range p.Stream(ctx, req) {
				if err != nil {
					yield(nil, err)
					return
				}
				for _, event := range u.take(event) {
					if !yield(event, nil) {
						return
					}
				}
			}
		}
	})
}

// untagger follows the text of one reply, and holds back what may be markup.
type untagger struct {
	tools []Tool
	phase phase
	held  []byte
}

type phase int

const (
	opening  phase = iota // may yet be a <think> block
	thinking              // inside it
	unsure                // may yet be a call
	speaking
)

func (u *untagger) take(event Event) []Event {
	switch e := event.(type) {
	case TextDelta:
		if u.phase != speaking {
			u.held = append(u.held, e.Text...)
			return u.advance()
		}
	case Retrying:
		*u = untagger{tools: u.tools}
	case Done:
		return u.finish(e)
	}
	return []Event{event}
}

// advance passes on as much of the held text as is now certain.
func (u *untagger) advance() (events []Event) {
	if u.phase == opening {
		text := strings.TrimLeft(string(u.held), blanks)
		if rest, ok := strings.CutPrefix(text, thinkOpen); ok {
			u.phase, u.held = thinking, []byte(rest)
		} else if !strings.HasPrefix(thinkOpen, text) {
			u.phase = unsure
		}
	}
	if u.phase == thinking {
		thought, rest, closed := strings.Cut(string(u.held), thinkClose)
		if closed {
			u.phase = unsure
		} else if at := strings.LastIndexByte(thought, '<'); at >= 0 && strings.HasPrefix(thinkClose, thought[at:]) {
			thought, rest = thought[:at], thought[at:]
		}
		u.held = []byte(rest)
		if thought != "" {
			events = append(events, ReasoningDelta{thought})
		}
	}
	if u.phase == unsure && !mayBeCall(u.held, u.tools) {
		events = append(events, TextDelta{strings.TrimLeft(string(u.held), "\r\n")})
		u.phase, u.held = speaking, nil
	}
	return events
}

func (u *untagger) finish(done Done) []Event {
	content := done.Message.Content
	at := slices.IndexFunc(content, func(b Block) bool { _, ok := b.(Text); return ok })
	if at < 0 {
		return []Event{done}
	}
	text := content[at].(Text)
	var blocks []Block
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text.Text, blanks), thinkOpen); ok {
		thought, answer, _ := strings.Cut(rest, thinkClose)
		text.Text = strings.TrimLeft(answer, "\r\n")
		if strings.TrimSpace(thought) != "" {
			blocks = append(blocks, Reasoning{Text: strings.TrimSpace(thought)})
		}
	}

	var events []Event
	var calls []Block
	if u.phase == unsure && at == len(content)-1 && done.Stop == StopEnd {
		calls = parseCalls(text.Text, u.tools)
	}
	blocks = append(blocks, calls...)
	if calls == nil && text.Text != "" {
		blocks = append(blocks, text)
		if u.phase != speaking {
			events = append(events, TextDelta{text.Text})
		}
	}
	done.Message = &Message{Role: Assistant, Origin: done.Message.Origin, Content: slices.Concat(content[:at], blocks, content[at+1:])}
	return append(events, done)
}
