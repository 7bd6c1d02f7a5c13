package session

import (
	"encoding/json"
	"slices"

	"github.com/assay-agent/assay/llm"
)

// maxTurns is how far back a session can be undone.
const maxTurns = 100

// State is a conversation at one point: all that the next request, and an
// undo, are made from.
type State struct {
	Setup Setup  `json:"setup"`
	Items []Item `json:"items"`
	// Seen records the lines that the model was shown by results which no
	// longer have their [Item.Detail].
	Seen json.RawMessage `json:"seen,omitempty"`
	// Turns can be undone, and Undone redone; the last comes first.
	Turns  []Turn `json:"turns,omitempty"`
	Undone []Turn `json:"undone,omitempty"`
	// Model gave the last reply, and Private is that of its [Spent].
	Model   llm.Origin `json:"model,omitzero"`
	Private bool       `json:"private,omitempty"`
	// Usage and Cost only grow: an undo refunds nothing.
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`
}

// Setup is the fixed head of each request. It is stored so that a resumed
// session sends the same bytes, and the provider's cache still hits.
type Setup struct {
	System string `json:"system"`
	// Tools is a digest of the tool list.
	Tools string `json:"tools,omitempty"`
	// Custom is the user's replacement for the built-in prompt.
	Custom string `json:"custom,omitempty"`
	// Small says that System is the short form, for a small window.
	Small bool `json:"small,omitempty"`
	// Facts holds, by topic, what System says of things that may change.
	Facts map[string]string `json:"facts,omitempty"`
}

// Turn is a prompt and all that followed from it.
type Turn struct {
	// Title is the start of the prompt.
	Title string `json:"title"`
	// Checkpoint names the record of the files that changed, if any did.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Back is the entry that undoing, or redoing, the turn returns to.
	Back int `json:"back"`
}

// Messages returns the context as a provider takes it.
func (s *State) Messages() []*llm.Message {
	messages := make([]*llm.Message, len(s.Items))
	for i, item := range s.Items {
		messages[i] = item.Message
	}
	return messages
}

// Told returns what the model was last told on a topic, and whether it was.
func (s *State) Told(topic string) (string, bool) {
	for i := range slices.Backward(s.Items) {
		if s.Items[i].Topic == topic {
			return s.Items[i].Value, true
		}
	}
	value, ok := s.Setup.Facts[topic]
	return value, ok
}

// Unanswered returns the calls of the last reply that have no result: those
// that were running, or waiting to, when the process died.
func (s *State) Unanswered() []llm.ToolCall {
	results := 0
	for _, item := range slices.Backward(s.Items) {
		if item.Kind == Reply {
			calls := llm.Blocks[llm.ToolCall](item.Message)
			return calls[min(results, len(calls)):]
		}
		if item.Kind != Result {
			break
		}
		results++
	}
	return nil
}

func (s *State) apply(e entry) {
	if e.State != nil {
		*s = *e.State
	}
	if e.Jump != nil {
		e.Jump.apply(s)
	}
	if e.Setup != nil {
		if e.Setup.System != s.Setup.System || e.Setup.Tools != s.Setup.Tools {
			s.Items = rebased(s.Items)
		}
		s.Setup = *e.Setup
	}
	if e.Item != nil {
		s.add(*e.Item, e.Seq)
	}
	if e.Spent != nil {
		s.Usage, s.Cost = s.Usage.Plus(e.Spent.Usage), s.Cost+e.Spent.Cost
		if e.Item != nil {
			s.Private = e.Spent.Private
		}
	}
	if e.Checkpoint != "" && len(s.Turns) > 0 {
		s.Turns[len(s.Turns)-1].Checkpoint = e.Checkpoint
	}
}

func (s *State) add(item Item, seq int) {
	s.Items = append(s.Items, item)
	switch item.Kind {
	case Prompt:
		s.Turns = append(s.Turns[max(0, len(s.Turns)+1-maxTurns):], Turn{Title: titleOf(item), Back: seq - 1})
		s.Undone = nil
	case Reply:
		s.Model = item.Message.Origin
	}
}

// rebased returns the items as they must be once something before them has
// changed. The server's counts no longer hold, and reasoning goes: some models
// sign it together with all that came before.
func rebased(items []Item) []Item {
	isReasoning := func(block llm.Block) bool { _, ok := block.(llm.Reasoning); return ok }
	items = slices.Clone(items)
	for i, item := range items {
		if items[i].Tokens = 0; slices.ContainsFunc(item.Message.Content, isReasoning) {
			message := *item.Message
			message.Content = slices.DeleteFunc(slices.Clone(message.Content), isReasoning)
			items[i].Message = &message
		}
	}
	return items
}
