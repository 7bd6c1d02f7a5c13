package app

import (
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Event is something for a front end to show. Events come in one order and
// none is dropped. Their strings may come from a model or a file.
type Event interface{ event() }

// SessionOpened is sent first, and again when the session changes. History
// holds the latest messages of a resumed session, as [UserMessage], [Reply] and
// [ToolFinished] events.
type SessionOpened struct {
	ID      string
	History []Event
}

// Busy says that work on an input has begun. An [Idle] ends it.
type Busy struct{}

// Idle says that all input has been dealt with. One also ends the start-up.
type Idle struct {
	// Text is the model's last message, if it was asked anything.
	Text string
	// Err is why the work stopped early: [context.Canceled], a [*LimitError], or
	// a failure that a [Notice] has already reported.
	Err error
}

// UserMessage is an input as it is taken up: a prompt, a command, or steering.
// Keys in it are masked.
type UserMessage struct {
	Text   string
	Images int
}

// TextDelta is the next piece of the model's answer.
type TextDelta struct{ Text string }

// ThinkingDelta is the next piece of the model's reasoning.
type ThinkingDelta struct{ Text string }

// Reply ends a run of deltas, and holds them whole.
type Reply struct {
	Text, Thinking string
	// Calls are the reply's tool calls. Read-only ones may have started already.
	Calls []Call
}

// Retrying says that the deltas since the last [Reply] are void, and that the
// request will be sent again after Delay.
type Retrying struct {
	Attempt int
	Delay   time.Duration
	Reason  string
}

// Call is a tool call as a person sees it.
type Call = tools.Call

// ToolStarted says that a call is running. Several may be at once.
type ToolStarted struct{ Call Call }

// ToolProgress replaces what was shown of a running call, such as the tail of
// a command's output.
type ToolProgress struct{ ID, Text string }

// ToolFinished follows each [ToolStarted].
type ToolFinished struct {
	Call Call
	// Text is the whole result, as the model gets it; Summary a few words on it.
	Text, Summary string
	Failed        bool
	// Dropped says that the call's reply was void, and so is its result.
	Dropped bool
	// Printed says that an [Output] follows with Text: the user ran the command.
	Printed bool
	// Path is the absolute path of the file that was read or changed, Line the
	// place in it, and Diff the change as a unified diff.
	Path string
	Line int
	Diff string
	// Command is set if the call ran or followed a command.
	Command *tools.Outcome
	// Changed names the files that a command changed, as a person would write them.
	Changed []string
	// Took leaves out any wait for the user's answer.
	Took time.Duration
}

// Usage gives the figures of one request.
type Usage struct {
	Model            string
	Tokens           llm.Usage
	Cost             float64
	Priced           bool // false when the price is unknown
	Took, FirstToken time.Duration
}

// Compaction says that the context was made smaller. The sizes are in tokens.
type Compaction struct {
	Summarised    bool // false when masking old tool output was enough
	Before, After int
}

// Level is how much a [Notice] matters.
type Level int

// The levels of a notice.
const (
	Info Level = iota
	Warning
	Failure
)

// Notice is a remark from assay itself.
type Notice struct {
	Level Level
	Text  string
}

// Output is what a slash command prints. Plain output is laid out in columns.
type Output struct {
	Text   string
	Format ask.Format
}

// Asked holds a question that work is waiting on. Only one is open at a time.
type Asked struct {
	ask.Question
	// Call is the call that an approval is about.
	Call Call
	// Answer settles the question. It never blocks, and only its first use counts.
	Answer func(ask.Answer)
}

// Settled says that the open question was answered or withdrawn.
type Settled struct{}

// Refused says that a call needed an approval which a headless run cannot ask for.
type Refused struct {
	Call Call
	// Reason says why it needs one, and Remedy what would let it through.
	Reason, Remedy string
}

// StatusChanged carries the new [Status].
type StatusChanged struct{ Status Status }

// Quit says that the user asked to leave; the front end should return.
type Quit struct{}

func (SessionOpened) event() {}
func (Busy) event()          {}
func (Idle) event()          {}
func (UserMessage) event()   {}
func (TextDelta) event()     {}
func (ThinkingDelta) event() {}
func (Reply) event()         {}
func (Retrying) event()      {}
func (ToolStarted) event()   {}
func (ToolProgress) event()  {}
func (ToolFinished) event()  {}
func (Usage) event()         {}
func (Compaction) event()    {}
func (Notice) event()        {}
func (Output) event()        {}
func (Asked) event()         {}
func (Settled) event()       {}
func (Refused) event()       {}
func (StatusChanged) event() {}
func (Quit) event()          {}

// Status is what a footer shows.
type Status struct {
	SessionID       string
	Provider, Model string
	// Thinking is empty for a model that does not reason.
	Thinking llm.Thinking
	Tools    bool
	Mode     string
	// Sandbox says in a word or two how commands are confined.
	Sandbox string
	// Used and Window are in tokens.
	Used, Window int
	// CacheShare is that of the last request, from 0 to 1; Cost is the session's.
	CacheShare, Cost float64
	Priced           bool
	// Activity names slow work in the background, such as "compacting".
	Activity string
	// Queued is the input that is waiting its turn.
	Queued []Input
}

// Input is what the user sends: a prompt, a /command or a !command.
type Input struct {
	Text   string
	Images []llm.Image
	// Data goes to the model after Text, as it is: nothing in it is taken for a
	// command or a path to attach.
	Data string
	// FollowUp makes a prompt that is sent during a turn wait for the turn's
	// end. Otherwise it steers: the model gets it after the current tool calls.
	FollowUp bool

	// parts is what Text expands to, if it names a template.
	parts []prompt.Part
}

// Completion is one way to finish what is being typed.
type Completion struct {
	// Text replaces the draft from byte Start up to the cursor.
	Text        string
	Start       int
	Description string
}

// LimitError says that a run stopped at its round or cost limit.
type LimitError = usage.LimitError
