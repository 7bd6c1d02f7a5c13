package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/assay-agent/assay/llm"
)

// Reply is one message of the model's, with its figures.
type Reply struct {
	llm.Done
	// Model is the model that was asked.
	Model llm.Model
	// Interrupted says that the message holds only the text that had come when
	// the run was cancelled.
	Interrupted      bool
	Took, FirstToken time.Duration
}

// ask streams one reply. When it is cancelled, it returns the text so far, if
// there is any, together with the error.
func (a *Agent) ask(ctx context.Context, req llm.Request, calls *batch) (Reply, error) {
	req.Tools = make([]llm.Tool, len(a.Tools))
	for i, tool := range a.Tools {
		req.Tools[i] = tool.Tool
	}
	reply, began := Reply{Model: req.Model}, time.Now()
	var text strings.Builder
	var failure error
	for event, err := range a.Provider.Stream(ctx, req) {
		if err != nil {
			failure = err
			break
		}
		reply.Took = time.Since(began)
		reply.FirstToken = cmp.Or(reply.FirstToken, reply.Took)
		switch event := event.(type) {
		case llm.TextDelta:
			text.WriteString(event.Text)
		case llm.CallReady:
			calls.offer(event.Call)
		case llm.Retrying:
			calls.drop()
			text.Reset()
			reply.FirstToken = 0
		case llm.Done:
			reply.Done = event
			continue
		}
		a.emit(Streamed{event})
	}
	switch {
	case reply.Message != nil:
		return reply, nil
	case ctx.Err() == nil:
		return reply, cmp.Or[error](failure, &llm.Error{Kind: llm.KindStream, Message: "the reply ended before it was complete"})
	case strings.TrimSpace(text.String()) != "":
		reply.Interrupted = true
		reply.Message = &llm.Message{Role: llm.Assistant, Origin: req.Model.Origin(), Content: []llm.Block{llm.Text{Text: text.String()}}}
	}
	return reply, ctx.Err()
}
