// Package agent runs the loop of a tool-using model: ask the model, run the
// tools that it calls, and repeat until it calls none. The loop has no policy;
// approval, compaction and the like are [Hooks].
//
// # Order
//
// Results are as if the calls had run one after another, and are added to the
// conversation in that order. A reply is added before any call that changes
// something starts, and each result before the next such call. Read-only
// neighbours run together, and those at the head of a reply start while it
// still streams; if the reply then fails, their results are dropped.
//
// # Cancellation
//
// A run may be cancelled at any point. Text that had streamed is kept, and
// each call that was added has a result, so the conversation can go on.
package agent

import (
	"context"
	"errors"
	"sync"

	"github.com/assay-agent/assay/llm"
)

// ErrMaxRounds is the error of a run that reached [Agent.MaxRounds].
var ErrMaxRounds = errors.New("the round limit was reached")

// maxCompactions bounds how often one request is shrunk and sent again.
const maxCompactions = 8

// Agent joins a provider to tools. Only Provider is required.
type Agent struct {
	Provider llm.Provider
	// Tools is read before each request, so a hook may change it.
	Tools []Tool
	Hooks Hooks
	// MaxRounds limits the requests of one run; zero means no limit.
	MaxRounds int
	// MaxParallelTools limits the calls that run at once; zero means no limit.
	MaxParallelTools int
	// OnEvent is told of progress, one event at a time.
	OnEvent func(Event)

	emitting sync.Mutex
}

// Hooks let a program steer the loop. Each is optional. BeforeTool and
// AfterTool are called concurrently for calls that run together.
type Hooks struct {
	// TakeInput may add waiting input to the conversation, and reports whether
	// it did. It is called after each round; input keeps a finished run going.
	TakeInput func(ctx context.Context) (bool, error)
	// BeforeRequest is called before each request. An error ends the run.
	BeforeRequest func(ctx context.Context) error
	// Compact is called when the server rejects a request as too long. If it
	// makes the conversation smaller and returns nil, the request is made again.
	Compact func(ctx context.Context, overflow error) error
	// BeforeTool may rewrite the call, answer it with a result, or veto it with
	// an error, which the model gets to read.
	BeforeTool func(ctx context.Context, call *llm.ToolCall) (*Result, error)
	// AfterTool may change the result of a call that BeforeTool let through,
	// also when the tool failed or panicked.
	AfterTool func(ctx context.Context, call llm.ToolCall, result *Result)
	// GoOn is asked at MaxRounds whether to allow as many again.
	GoOn func(ctx context.Context) bool
}

// Run continues the conversation until the model has nothing more to do, and
// returns its last reply. A cancelled run returns the context's error.
func (a *Agent) Run(ctx context.Context, c Conversation) (Reply, error) {
	for round := 1; ; round++ {
		reply, err := a.round(ctx, c)
		if err != nil {
			return reply, err
		}
		more := len(llm.Blocks[llm.ToolCall](reply.Message)) > 0
		if a.Hooks.TakeInput != nil {
			took, err := a.Hooks.TakeInput(ctx)
			if err != nil {
				return reply, err
			}
			more = more || took
		}
		if !more {
			return reply, nil
		}
		if a.MaxRounds > 0 && round%a.MaxRounds == 0 && (a.Hooks.GoOn == nil || !a.Hooks.GoOn(ctx)) {
			return reply, ErrMaxRounds
		}
	}
}

// round gets one reply and answers its calls.
func (a *Agent) round(ctx context.Context, c Conversation) (Reply, error) {
	calls := a.newBatch(ctx)
	defer calls.drop()
	reply, err := a.askUntilItFits(ctx, c, calls)
	if reply.Message == nil {
		return reply, err
	}
	if err := c.AddReply(reply); err != nil {
		return reply, err
	}
	a.emit(Replied{reply})
	if err := calls.finish(reply, c); err != nil {
		return reply, err
	}
	return reply, ctx.Err()
}

func (a *Agent) askUntilItFits(ctx context.Context, c Conversation, calls *batch) (Reply, error) {
	for compactions := 0; ; compactions++ {
		if a.Hooks.BeforeRequest != nil {
			if err := a.Hooks.BeforeRequest(ctx); err != nil {
				return Reply{}, err
			}
		}
		reply, err := a.ask(ctx, c.Request(), calls)
		if llm.KindOf(err) != llm.KindOverflow || a.Hooks.Compact == nil || compactions == maxCompactions {
			return reply, err
		}
		calls.drop()
		if err := a.Hooks.Compact(ctx, err); err != nil {
			return Reply{}, err
		}
	}
}

func (a *Agent) emit(event Event) {
	if a.OnEvent != nil {
		a.emitting.Lock()
		defer a.emitting.Unlock()
		a.OnEvent(event)
	}
}
