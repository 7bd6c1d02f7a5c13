package headless

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/llm"
)

// The lines of --json. Programs read these, so fields are only ever added.
type (
	sessionLine struct {
		Type      string `json:"type"`
		SessionID string `json:"sessionId"`
	}
	textLine struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	callLine struct {
		Type string `json:"type"`
		ID   string `json:"id"`
		Name string `json:"name"`
		// Arguments is an object, or a string if the model wrote broken JSON.
		Arguments json.RawMessage `json:"arguments"`
	}
	toolResultLine struct {
		Type    string `json:"type"`
		ID      string `json:"id"`
		Name    string `json:"name"`
		Text    string `json:"text"`
		IsError bool   `json:"isError"`
		Diff    string `json:"diff,omitempty"`
	}
	usageLine struct {
		Type         string    `json:"type"`
		Model        string    `json:"model"`
		Usage        llm.Usage `json:"usage"`
		Cost         *float64  `json:"cost"`
		Millis       int64     `json:"ms"`
		FirstTokenMs int64     `json:"firstTokenMs"`
	}
	compactionLine struct {
		Type       string `json:"type"`
		Summarised bool   `json:"summarised"`
		Before     int    `json:"before"`
		After      int    `json:"after"`
	}
	errorLine struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	resultLine struct {
		Type      string           `json:"type"`
		Status    string           `json:"status"`
		Text      string           `json:"text"`
		Refused   []refusal        `json:"refused"`
		Changed   []app.FileChange `json:"changed"`
		Checks    []app.Check      `json:"checks"`
		SessionID string           `json:"sessionId"`
		Usage     llm.Usage        `json:"usage"`
		// Cost is null if the price of any request is unknown.
		Cost *float64 `json:"cost"`
	}
	refusal struct {
		Tool    string `json:"tool"`
		Subject string `json:"subject"`
		Reason  string `json:"reason"`
	}
)

type line interface {
	sessionLine | textLine | callLine | toolResultLine | usageLine | compactionLine | errorLine | resultLine
}

// stream writes events as JSON lines, and adds up the result.
type stream struct {
	encoder *json.Encoder
	err     error
	result  resultLine
}

func newStream(out io.Writer) *stream {
	s := &stream{encoder: json.NewEncoder(out), result: resultLine{Type: "result", Refused: []refusal{}, Changed: []app.FileChange{}, Checks: []app.Check{}, Cost: new(0.0)}}
	s.encoder.SetEscapeHTML(false)
	return s
}

// Fail writes the lines of a --json run that could not start.
func Fail(out io.Writer, err error) {
	s := newStream(out)
	write(s, errorLine{"error", err.Error()})
	s.finish("", err)
}

func write[L line](s *stream, l L) {
	if s.err == nil {
		s.err = s.encoder.Encode(l)
	}
}

func (s *stream) add(event app.Event) {
	switch event := event.(type) {
	case app.SessionOpened:
		s.result.SessionID = event.ID
		write(s, sessionLine{"session", event.ID})
	case app.Reply:
		s.addReply(event)
	case app.Output:
		write(s, textLine{"text", event.Text})
	case app.ToolFinished:
		if !event.Dropped {
			write(s, toolResultLine{"tool_result", event.Call.ID, event.Call.Tool, event.Text, event.Failed, event.Diff})
		}
	case app.Usage:
		s.addUsage(event)
	case app.Compaction:
		write(s, compactionLine{"compaction", event.Summarised, event.Before, event.After})
	case app.TurnEnded:
		s.result.Changed, s.result.Checks = append(s.result.Changed, event.Changed...), append(s.result.Checks, event.Checks...)
	case app.Refused:
		s.result.Refused = append(s.result.Refused, refusal{event.Call.Tool, event.Call.Subject, event.Reason})
	case app.Notice:
		if event.Level == app.Failure {
			write(s, errorLine{"error", event.Text})
		}
	}
}

// addReply writes whole replies and not deltas, which a retry may make void.
func (s *stream) addReply(reply app.Reply) {
	if reply.Thinking != "" {
		write(s, textLine{"thinking", reply.Thinking})
	}
	if reply.Text != "" {
		write(s, textLine{"text", reply.Text})
	}
	for _, call := range reply.Calls {
		arguments := json.RawMessage(call.Arguments)
		if !json.Valid(arguments) {
			arguments, _ = json.Marshal(call.Arguments)
		}
		write(s, callLine{"tool_call", call.ID, call.Tool, arguments})
	}
}

func (s *stream) addUsage(usage app.Usage) {
	l := usageLine{"usage", usage.Model, usage.Tokens, &usage.Cost, usage.Took.Milliseconds(), usage.FirstToken.Milliseconds()}
	s.result.Usage = s.result.Usage.Plus(usage.Tokens)
	if !usage.Priced {
		l.Cost, s.result.Cost = nil, nil
	} else if s.result.Cost != nil {
		*s.result.Cost += usage.Cost
	}
	write(s, l)
}

func (s *stream) finish(text string, err error) {
	_, limited := errors.AsType[*app.LimitError](err)
	_, incomplete := errors.AsType[*app.IncompleteError](err)
	_, failed := errors.AsType[*app.FailedError](err)
	switch {
	case incomplete:
		s.result.Status = "incomplete"
	case failed:
		s.result.Status = "failed"
	case err == nil:
		s.result.Status = "done"
	case limited:
		s.result.Status = "limit"
	case errors.Is(err, ErrRefused):
		s.result.Status = "refused"
	case errors.Is(err, context.Canceled):
		s.result.Status = "interrupted"
	default:
		s.result.Status = "error"
	}
	s.result.Text = text
	write(s, s.result)
}
