package app

import (
	"cmp"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

const summaryLength = 120

// relay puts what happens in a conversation into the front ends' terms.
type relay struct {
	console   *console
	questions *questions
	settings  func() config.Settings
	describe  func(llm.ToolCall) Call
	checks    *checkLog
	// replied is called after each whole reply.
	replied func(agent.Reply)
}

func (r *relay) showsThinking() bool { return r.settings().Thinking != llm.ThinkingOff }

func (r *relay) event(event agent.Event) {
	switch event := event.(type) {
	case agent.Streamed:
		r.stream(event.Event)
	case agent.Replied:
		r.reply(event.Reply)
	case agent.ToolStarted:
		r.console.emit(ToolStarted{r.describe(event.Call)})
	case agent.ToolProgress:
		r.console.emit(ToolProgress{ID: event.Call.ID, Text: event.Text})
	case agent.ToolFinished:
		detail, _ := event.Result.Detail.(tools.Detail)
		finished := r.finished(event.Call, event.Result.Text, event.Result.IsError, detail)
		finished.Took, finished.Dropped = event.Took-r.questions.takeWait(event.Call.ID), event.Dropped
		r.console.log.Debug("tool", "name", event.Call.Name, "failed", finished.Failed, "bytes", len(finished.Text), "time", event.Took.Round(time.Microsecond))
		r.checks.see(finished)
		r.console.emit(finished)
	}
}

func (r *relay) stream(event llm.Event) {
	switch event := event.(type) {
	case llm.TextDelta:
		r.console.emit(TextDelta(event))
	case llm.CallDelta:
		r.console.emit(CallDelta(event))
	case llm.ReasoningDelta:
		if r.showsThinking() {
			r.console.emit(ThinkingDelta(event))
		}
	case llm.Retrying:
		reason := r.console.redactor.Redact(event.Err.Error())
		r.console.log.Warn("retrying", "attempt", event.Attempt, "delay", event.Delay, "error", reason)
		r.console.emit(Retrying{Attempt: event.Attempt, Delay: event.Delay, Reason: reason})
	}
}

func (r *relay) reply(reply agent.Reply) {
	r.console.emit(r.replyOf(reply.Message))
	if reply.Interrupted {
		return
	}
	r.usage(reply)
	r.replied(reply)
}

func (r *relay) usage(reply agent.Reply) {
	r.console.emit(Usage{
		Model: reply.Model.ID, Tokens: reply.Usage, Cost: reply.Model.Cost.Of(reply.Usage), Priced: reply.Model.Cost != nil,
		Took: reply.Took, FirstToken: reply.FirstToken,
	})
}

func (r *relay) replyOf(message *llm.Message) Reply {
	r.console.redactor.Disclose(message.Text())
	redact := r.console.redactor.Redact
	reply := Reply{Text: redact(message.Text())}
	if r.showsThinking() {
		for _, reasoning := range llm.Blocks[llm.Reasoning](message) {
			reply.Thinking = words.Paragraphs(reply.Thinking, redact(reasoning.Text))
		}
	}
	for _, call := range llm.Blocks[llm.ToolCall](message) {
		reply.Calls = append(reply.Calls, r.describe(call))
	}
	return reply
}

func (r *relay) finished(call llm.ToolCall, text string, failed bool, detail tools.Detail) ToolFinished {
	first, _, _ := strings.Cut(text, "\n")
	return ToolFinished{
		Call: r.describe(call), Text: text, Failed: failed, Summary: termtext.Line(cmp.Or(detail.Note, first), summaryLength),
		Path: detail.Path, Line: detail.Line, Diff: detail.Diff, Command: detail.Command, Changed: detail.Changed,
	}
}

// replay returns the events that show a session's last messages.
func (r *relay) replay(s *session.Session, limit int) ([]Event, error) {
	items, err := s.History(limit)
	var events []Event
	calls := map[string]llm.ToolCall{}
	for _, item := range items {
		message := item.Message
		switch item.Kind {
		case session.Prompt, session.Steering, session.Note:
			events = append(events, UserMessage{Text: cmp.Or(item.Typed, message.Text()), Images: len(llm.Blocks[llm.Image](message))})
		case session.Reply:
			events = append(events, r.replyOf(message))
			for _, call := range llm.Blocks[llm.ToolCall](message) {
				calls[call.ID] = call
			}
		case session.Result:
			for _, result := range llm.Blocks[llm.ToolResult](message) {
				call := cmp.Or(calls[result.CallID], llm.ToolCall{ID: result.CallID, Name: result.Name})
				events = append(events, r.finished(call, result.Text, result.IsError, conversation.DetailOf(item)))
			}
		}
	}
	return events, err
}
