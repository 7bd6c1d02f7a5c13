package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/llm"
)

var (
	errNotRun      = errors.New("interrupted: this call was not run")
	errInterrupted = errors.New("interrupted before it finished")
	errCutOff      = errors.New("not run: the reply reached its length limit in the middle of this call. Do the work in smaller calls")
)

// batch runs the calls of one reply.
type batch struct {
	agent *Agent
	ctx   context.Context
	// started holds the calls whose results are not yet added, in call order.
	started []*execution
	// blocked says that a call which changes something was offered, so that
	// those after it must wait.
	blocked bool
	// failed holds the calls whose results were errors.
	failed []llm.ToolCall
}

type execution struct {
	// written is the call as the model wrote it, and call as it is run.
	written, call llm.ToolCall
	cancel        context.CancelFunc
	done          chan struct{}
	result        Result
	took          time.Duration
}

func (a *Agent) newBatch(ctx context.Context) *batch {
	return &batch{agent: a, ctx: ctx}
}

// offer starts a call of a reply that is still streaming, if that is safe.
func (b *batch) offer(call llm.ToolCall) {
	b.blocked = b.blocked || !b.mayJoin(call)
	if !b.blocked {
		b.start(call, nil, nil)
	}
}

// mayJoin reports whether call can run beside those already started.
func (b *batch) mayJoin(call llm.ToolCall) bool {
	limit := b.agent.MaxParallelTools
	return b.readOnly(call) && (limit <= 0 || len(b.started) < limit) &&
		(len(b.started) == 0 || b.readOnly(b.started[0].call))
}

func (b *batch) readOnly(call llm.ToolCall) bool {
	tool, err := b.agent.tool(call.Name)
	return err == nil && tool.ReadOnly
}

// finish runs the rest of the reply's calls and adds all results in order.
func (b *batch) finish(reply Reply, c Conversation) error {
	calls := llm.Blocks[llm.ToolCall](reply.Message)
	if !b.leads(calls) {
		b.drop()
	}
	waiting := calls[len(b.started):]
	for range calls {
		for len(waiting) > 0 && (len(b.started) == 0 || b.mayJoin(waiting[0])) {
			var refusal error
			if reply.Stop == llm.StopLength && !json.Valid([]byte(waiting[0].Arguments)) {
				refusal = errCutOff
			}
			b.start(waiting[0], waiting[1:], refusal)
			waiting = waiting[1:]
		}
		first := b.started[0]
		<-first.done
		if err := c.AddResult(first.written, first.result); err != nil {
			return err
		}
		b.started = b.started[1:]
		if first.result.IsError {
			b.failed = append(b.failed, first.call)
		}
		b.agent.emit(ToolFinished{Call: first.call, Result: first.result, Took: first.took})
	}
	return nil
}

// leads reports whether the calls that started early are the first of calls.
func (b *batch) leads(calls []llm.ToolCall) bool {
	return len(b.started) <= len(calls) && slices.EqualFunc(b.started, calls[:len(b.started)],
		func(e *execution, call llm.ToolCall) bool {
			e.written.Echo = call.Echo // a signature may follow its call
			return e.written == call
		})
}

// drop stops the started calls and forgets them.
func (b *batch) drop() {
	for _, e := range b.started {
		e.cancel()
	}
	for _, e := range b.started {
		<-e.done
		b.agent.emit(ToolFinished{Call: e.call, Result: e.result, Took: e.took, Dropped: true})
	}
	b.started, b.blocked = nil, false
}

// start runs the call in the background, or answers it with refusal.
func (b *batch) start(written llm.ToolCall, later []llm.ToolCall, refusal error) {
	call := Repair(b.agent.Tools, written)
	report := func(text string) { b.agent.emit(ToolProgress{Call: call, Text: text}) }
	ctx, cancel := context.WithCancel(context.WithValue(b.ctx, runningKey{}, running{call, report, b.failed, later}))
	e := &execution{written: written, call: call, cancel: cancel, done: make(chan struct{})}
	b.started = append(b.started, e)
	b.agent.emit(ToolStarted{call})
	go func() {
		defer close(e.done)
		defer cancel()
		if refusal != nil {
			e.result = failed(refusal)
			return
		}
		began := time.Now()
		e.result = catch(call.Name, func() Result { return b.agent.execute(ctx, call) })
		e.took = time.Since(began)
	}()
}

// execute takes a call through the hooks and its tool. Whatever goes wrong
// becomes the result, so that the model can try another way.
func (a *Agent) execute(ctx context.Context, call llm.ToolCall) Result {
	if ctx.Err() != nil {
		return failed(errNotRun)
	}
	if a.Hooks.BeforeTool != nil {
		answer, err := a.Hooks.BeforeTool(ctx, &call)
		if err != nil {
			return failed(err)
		}
		if answer != nil {
			return *answer
		}
	}
	// A crash is caught here so that AfterTool sees it, as it does any other result.
	result := catch(call.Name, func() Result { return a.runTool(ctx, call) })
	if a.Hooks.AfterTool != nil {
		a.Hooks.AfterTool(ctx, call, &result)
	}
	return result
}

func (a *Agent) runTool(ctx context.Context, call llm.ToolCall) Result {
	tool, err := a.tool(call.Name)
	if err != nil {
		return failed(err)
	}
	result, err := tool.Run(ctx, call)
	if err != nil {
		return failed(err)
	}
	return result
}

// catch turns a panic during a call into the call's result.
func catch(tool string, run func() Result) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failed(fmt.Errorf("the %s tool crashed: %v", tool, cause))
			result.Stack = string(debug.Stack())
		}
	}()
	return run()
}

func failed(err error) Result {
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	return Result{Text: err.Error(), IsError: true}
}

func (a *Agent) tool(name string) (Tool, error) {
	if tool, ok := named(a.Tools, name); ok {
		return tool, nil
	}
	names := make([]string, 0, len(a.Tools))
	for _, tool := range a.Tools {
		names = append(names, tool.Name)
	}
	if len(names) == 0 {
		return Tool{}, errors.New("there are no tools; answer in words")
	}
	return Tool{}, fmt.Errorf("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
}
