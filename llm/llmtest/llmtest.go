// Package llmtest stands in for a model in tests. [Provider] plays a script in
// memory. [Server] plays one over HTTP in any of the five protocols, and is as
// strict as the real servers: a request that they would refuse gets a 400.
package llmtest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/llm"
)

// Script decides the reply to a request. It may be called concurrently.
type Script func(Request) Reply

// Replies returns a script that gives the replies in turn, and then says "done".
func Replies(replies ...Reply) Script {
	var mu sync.Mutex
	return func(Request) (next Reply) {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return Say("done")
		}
		next, replies = replies[0], replies[1:]
		return next
	}
}

// Reply is what the model does in answer to one request.
type Reply struct {
	Reasoning, Text string
	// Calls get an ID if they have none.
	Calls []llm.ToolCall
	// Stop defaults to [llm.StopEnd].
	Stop llm.Stop

	// The rest is for a [Server] only.

	// Body, with Status and Header, is sent as it is in place of a reply.
	Body   string
	Status int
	Header http.Header
	// CutAt closes the connection after so many bytes, if the reply has more.
	CutAt int
	// Stall falls silent before the reply's end, until the client hangs up.
	Stall bool
	// Pace is the time between two events of a stream.
	Pace time.Duration
}

// Say returns a reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls a tool.
func Call(name, arguments string) Reply { return Reply{}.And(name, arguments) }

// And returns the reply with one more call.
func (r Reply) And(name, arguments string) Reply {
	r.Calls = append(slices.Clip(r.Calls), llm.ToolCall{Name: name, Arguments: arguments})
	return r
}

// numbered returns the reply with IDs for the calls of the n'th request.
func (r Reply) numbered(n int) Reply {
	r.Calls, r.Stop = slices.Clone(r.Calls), cmp.Or(r.Stop, llm.StopEnd)
	for i := range r.Calls {
		r.Calls[i].ID = cmp.Or(r.Calls[i].ID, fmt.Sprintf("call_%d_%d", n, i))
	}
	return r
}

// Provider returns a provider that plays the script without a server.
func Provider(script Script) llm.Provider {
	return llm.ProviderFunc(func(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
		return func(yield func(llm.Event, error) bool) {
			if ctx.Err() != nil {
				yield(nil, ctx.Err())
				return
			}
			asked := Request{Model: req.Model.ID, System: req.System, Messages: req.Messages, Tools: req.Tools}
			reply := script(asked).numbered(len(req.Messages))

			var events []llm.Event
			message := &llm.Message{Role: llm.Assistant, Origin: req.Model.Origin()}
			add := func(block llm.Block, event llm.Event) {
				message.Content, events = append(message.Content, block), append(events, event)
			}
			if reply.Reasoning != "" {
				add(llm.Reasoning{Text: reply.Reasoning}, llm.ReasoningDelta{Text: reply.Reasoning})
			}
			if reply.Text != "" {
				add(llm.Text{Text: reply.Text}, llm.TextDelta{Text: reply.Text})
			}
			for _, call := range reply.Calls {
				add(call, llm.CallReady{Call: call})
			}
			usage := llm.Usage{Input: asked.Tokens(), Output: reply.tokens()}
			for _, event := range append(events, llm.Done{Message: message, Usage: usage, Stop: reply.Stop}) {
				if !yield(event, nil) {
					return
				}
			}
		}
	})
}
