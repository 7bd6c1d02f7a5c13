package app

import (
	"cmp"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

const summaryLength = 120

// relay turns an event of the agent loop into the front ends' terms.
func (a *App) relay(event agent.Event) {
	switch event := event.(type) {
	case agent.Streamed:
		a.relayStream(event.Event)
	case agent.Replied:
		a.relayReply(event.Reply)
	case agent.ToolStarted:
		a.emit(ToolStarted{a.describe(event.Call)})
	case agent.ToolProgress:
		a.emit(ToolProgress{ID: event.Call.ID, Text: event.Text})
	case agent.ToolFinished:
		detail, _ := event.Result.Detail.(tools.Detail)
		finished := a.finished(event.Call, event.Result.Text, event.Result.IsError, detail)
		finished.Took, finished.Dropped = event.Took-a.waits.take(event.Call.ID), event.Dropped
		a.log.Debug("tool", "name", event.Call.Name, "failed", finished.Failed, "bytes", len(finished.Text), "time", event.Took.Round(time.Microsecond))
		if event.Result.Stack != "" {
			a.log.Error("a tool crashed", "name", event.Call.Name, "stack", event.Result.Stack)
		}
		a.emit(finished)
	}
}

func (a *App) relayStream(event llm.Event) {
	switch event := event.(type) {
	case llm.TextDelta:
		a.emit(TextDelta(event))
	case llm.ReasoningDelta:
		if a.settings.Thinking != llm.ThinkingOff {
			a.emit(ThinkingDelta(event))
		}
	case llm.Retrying:
		a.relayRetry(event)
	}
}

func (a *App) relayRetry(retry llm.Retrying) {
	reason := a.mask(retry.Err.Error())
	a.log.Warn("retrying", "attempt", retry.Attempt, "delay", retry.Delay, "error", reason)
	a.emit(Retrying{Attempt: retry.Attempt, Delay: retry.Delay, Reason: reason})
}

func (a *App) relayReply(reply agent.Reply) {
	a.emit(a.replyOf(reply.Message))
	if reply.Interrupted {
		return
	}
	a.emit(usageOf(reply))
	a.updateStatus(func(s *Status) { s.CacheShare = reply.Usage.CacheShare() })
	a.refreshStatus()
	switch calls, text := llm.Blocks[llm.ToolCall](reply.Message), strings.TrimSpace(reply.Message.Text()); {
	case reply.Stop == llm.StopRefusal:
		a.warn("the model, or its provider's filter, declined to go on")
	case len(calls) > 0:
	case reply.Stop == llm.StopLength:
		a.warn(`the reply was cut off at the model's length limit; say "continue" for the rest`)
	case strings.HasSuffix(text, "</tool_call>"), strings.HasSuffix(text, "</function>"):
		a.warn("the reply ends with a tool call written as text, which was not run; ask again, or turn on the server's parser for tool calls")
	case text == "":
		a.warn("the model's reply was empty; ask again, or try another model")
	}
}

func (a *App) replyOf(message *llm.Message) Reply {
	reply := Reply{Text: a.mask(message.Text())}
	if a.settings.Thinking != llm.ThinkingOff {
		for _, reasoning := range llm.Blocks[llm.Reasoning](message) {
			reply.Thinking = joinText(reply.Thinking, a.mask(reasoning.Text))
		}
	}
	for _, call := range llm.Blocks[llm.ToolCall](message) {
		reply.Calls = append(reply.Calls, a.describe(call))
	}
	return reply
}

func (a *App) describe(call llm.ToolCall) Call {
	if call.Name == "" { // a question that no call caused, perhaps before there is a conversation
		return Call{}
	}
	return a.talk.tools.Describe(call)
}

func (a *App) finished(call llm.ToolCall, text string, failed bool, detail tools.Detail) ToolFinished {
	first, _, _ := strings.Cut(text, "\n")
	return ToolFinished{
		Call: a.describe(call), Text: text, Failed: failed, Summary: termtext.Line(cmp.Or(detail.Note, first), summaryLength),
		Path: detail.Path, Line: detail.Line, Diff: detail.Diff, Command: detail.Command,
	}
}

// replay returns the events that show the session's last messages.
func (a *App) replay(limit int) ([]Event, error) {
	items, err := a.talk.History(limit)
	var events []Event
	calls := map[string]llm.ToolCall{}
	for _, item := range items {
		message := item.Message.Message
		switch item.Kind {
		case session.Prompt, session.Steering, session.Note:
			events = append(events, UserMessage{Text: cmp.Or(item.Typed, message.Text()), Images: len(llm.Blocks[llm.Image](message))})
		case session.Reply:
			events = append(events, a.replyOf(message))
			for _, call := range llm.Blocks[llm.ToolCall](message) {
				calls[call.ID] = call
			}
		case session.Result:
			for _, result := range llm.Blocks[llm.ToolResult](message) {
				call := cmp.Or(calls[result.CallID], llm.ToolCall{ID: result.CallID, Name: result.Name})
				events = append(events, a.finished(call, result.Text, result.IsError, detailOf(item)))
			}
		}
	}
	return events, err
}

// joinText joins the parts that are not empty, with a blank line between them.
func joinText(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
