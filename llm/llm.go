// Package llm talks to language models in one vocabulary, whatever their wire
// format. A [Provider] turns a [Request] into a stream of events; the packages
// openai, anthropic, bedrock and ollama below this one each implement it.
package llm

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// Provider sends requests to a model server.
type Provider interface {
	// Stream yields the reply as it arrives. It ends with one [Done] or with one
	// error, never both; after an error, all that came before it is void. A
	// cancelled context gives the context's error, and any other failure an
	// [*Error]. Stream is safe for concurrent use.
	Stream(ctx context.Context, req Request) iter.Seq2[Event, error]
}

// ProviderFunc makes a [Provider] of a function.
type ProviderFunc func(ctx context.Context, req Request) iter.Seq2[Event, error]

// Stream calls f.
func (f ProviderFunc) Stream(ctx context.Context, req Request) iter.Seq2[Event, error] {
	return f(ctx, req)
}

// Request asks a model for its next message. Any history will do: providers
// adapt it to what the model accepts.
type Request struct {
	Model    Model
	System   string
	Messages []*Message
	Tools    []Tool
	// Thinking is ignored for a model that does not reason.
	Thinking Thinking
	// MaxTokens caps the reply. Zero leaves the cap to the model.
	MaxTokens int
	// Temperature is left to the model when nil, or when the model takes none.
	Temperature *float64
	// CacheKey is the same for all requests of one conversation. Without one,
	// the request is taken for a one-off and is not marked for caching.
	CacheKey string
	// NoStream asks the server for the reply in one piece. The events are the same.
	NoStream bool
	// ForceTool names a tool that the model must call. Ollama and the newest
	// Claude models cannot be forced, and choose for themselves.
	ForceTool string
	// Without names optional parts to leave out from the start, as a [Mended] that
	// is Lasting has named them. It spares a new provider the same refusal.
	Without []string
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage
	// Grammar, in Lark, makes this a tool that takes free text where the
	// protocol has such tools; see [Model.TakesPatches]. Its calls have the
	// arguments {"input": TEXT}, which Schema must describe for the others.
	Grammar string
}

// Event is a step of a reply: [TextDelta], [ReasoningDelta], [CallDelta],
// [CallReady], [Mended], [Retrying] or [Done].
type Event interface{ event() }

// TextDelta is the next piece of the answer.
type TextDelta struct{ Text string }

// ReasoningDelta is the next piece of the model's thinking.
type ReasoningDelta struct{ Text string }

// CallDelta is the next piece of a call's arguments, for showing its progress.
// The ID and the name are empty until the server has sent them.
type CallDelta struct{ ID, Name, Text string }

// CallReady reports a tool call whose arguments are complete. Calls are
// reported in the order that they have in the final message; a provider may
// leave the last ones to [Done]. The call's Echo may still be missing.
type CallReady struct{ Call ToolCall }

// Mended says that the server refused an optional part of the request, and took
// the request without it. The provider leaves that part out from now on.
type Mended struct {
	// Without names the part, as in "reasoning summaries".
	Without string
	// Lasting is set if the part is a field, which any conversation would have.
	Lasting bool
	Err     error
}

// Retrying says that the attempt failed and that another follows after Delay.
// The events before it are void.
type Retrying struct {
	Attempt int // the attempt that failed, from 1
	Delay   time.Duration
	Err     error
}

// Done ends a reply.
type Done struct {
	Message *Message
	Usage   Usage
	Stop    Stop
}

func (TextDelta) event()      {}
func (ReasoningDelta) event() {}
func (CallReady) event()      {}
func (CallDelta) event()      {}
func (Mended) event()         {}
func (Retrying) event()       {}
func (Done) event()           {}

// Stop says why a reply ended.
type Stop string

// The reasons for a reply to end.
const (
	StopEnd     Stop = "end"     // the model finished, with or without tool calls
	StopLength  Stop = "length"  // out of output tokens or of window; the last block may be cut
	StopRefusal Stop = "refusal" // the model or a filter declined
)

// Complete sends a request and waits for the whole reply.
func Complete(ctx context.Context, p Provider, req Request) (Done, error) {
	for event, err := range p.Stream(ctx, req) {
		if err != nil {
			return Done{}, err
		}
		if done, ok := event.(Done); ok {
			return done, nil
		}
	}
	return Done{}, &Error{Kind: KindStream, Message: "the reply ended before it was complete"}
}
