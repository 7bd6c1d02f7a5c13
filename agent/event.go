package agent

import (
	"time"

	"github.com/assay-agent/assay/llm"
)

// Event reports progress: [Streamed], [Replied], [ToolStarted], [ToolProgress]
// or [ToolFinished].
type Event interface{ event() }

// Streamed passes on a step of the reply that is arriving, other than its end.
type Streamed struct{ Event llm.Event }

// Replied says that a reply was added to the conversation.
type Replied struct{ Reply Reply }

// ToolStarted says that a call has begun. A [ToolFinished] always follows.
type ToolStarted struct{ Call llm.ToolCall }

// ToolProgress passes on what a tool gave to [Report].
type ToolProgress struct {
	Call llm.ToolCall
	Text string
}

// ToolFinished says that a result was added to the conversation or, if
// Dropped, that it never will be.
type ToolFinished struct {
	Call    llm.ToolCall
	Result  Result
	Took    time.Duration
	Dropped bool
}

func (Streamed) event()     {}
func (Replied) event()      {}
func (ToolStarted) event()  {}
func (ToolProgress) event() {}
func (ToolFinished) event() {}
