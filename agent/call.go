package agent

import (
	"context"

	"github.com/assay-agent/assay/llm"
)

// Call runs a call of the program's own, with the hooks and events that one of
// the model's gets. It adds nothing to any conversation.
func (a *Agent) Call(ctx context.Context, call llm.ToolCall) Result {
	calls := a.newBatch(ctx)
	calls.start(call, nil, nil)
	e := calls.started[0]
	<-e.done
	a.emit(ToolFinished{Call: call, Result: e.result, Took: e.took})
	return e.result
}
