package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/assay-agent/assay/llm"
)

// LoopKiller stops a model that makes one call again and again and learns
// nothing by it. The zero value stops none. It is safe for concurrent use.
type LoopKiller struct {
	// Repeatable, if not nil, picks the calls that are meant to be repeated, such
	// as those that wait for a background command.
	Repeatable func(llm.ToolCall) bool

	mu      sync.Mutex
	limit   int
	last    llm.ToolCall
	result  string
	repeats int
}

// Reset forgets the calls so far, as when the user has spoken, and sets how
// many identical ones may run in a row. Zero means any number.
func (k *LoopKiller) Reset(maxRepeats int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.limit, k.repeats = maxRepeats, 0
}

// Before returns advice for the model if the call must not run.
func (k *LoopKiller) Before(call llm.ToolCall) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.blocks(call) {
		return nil
	}
	return fmt.Errorf("blocked: this same %s call has given the same result %d times in a row. Try another way: other arguments, another tool, or a question to the user", call.Name, k.repeats)
}

// After records a call's result. It may be given a blocked call's too.
func (k *LoopKiller) After(call llm.ToolCall, result string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.blocks(call):
	case result == k.result && sameCall(call, k.last):
		k.repeats++
	default:
		k.last, k.result, k.repeats = call, result, 1
	}
}

func (k *LoopKiller) blocks(call llm.ToolCall) bool {
	return k.limit > 0 && k.repeats >= k.limit && sameCall(call, k.last) && (k.Repeatable == nil || !k.Repeatable(call))
}

// sameCall ignores the order of arguments and the blanks between them.
func sameCall(a, b llm.ToolCall) bool {
	if a.Name != b.Name || a.Arguments == b.Arguments {
		return a.Name == b.Name
	}
	first, second := arguments(a), arguments(b)
	return first != nil && second != nil && maps.EqualFunc(first, second, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) })
}

func arguments(call llm.ToolCall) (fields map[string]json.RawMessage) {
	if json.Unmarshal([]byte(call.Arguments), &fields) != nil {
		return nil
	}
	return fields
}
