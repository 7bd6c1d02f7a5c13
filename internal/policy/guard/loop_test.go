package guard

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
)

func TestLoopKiller(t *testing.T) {
	t.Parallel()
	calls := map[byte]llm.ToolCall{
		'a': {Name: "grep", Arguments: `{"pattern":"x","path":"."}`},
		'A': {Name: "grep", Arguments: `{"path": ".", "pattern": "x"}`},
		'b': {Name: "grep", Arguments: `{"pattern":"y","path":"."}`},
		'j': {Name: "job", Arguments: `{"id":1}`},
		'w': {Name: "job", Arguments: `{"id":1,"wait":30}`},
	}
	// Each step is a call and its result; "!" means that it must be blocked.
	for steps, limit := range map[string]int{
		"a1 a1 a1 a! a! b1 a1": 3,
		"a1 A1 a!":             2,
		"a1 a2 a3 a3 a!":       2,
		"a1 b1 a1 b1":          1,
		"w1 w1 w1 j1 j!":       1,
		"a1 a1 a1 a1 a1":       0,
	} {
		killer := LoopKiller{Repeatable: func(call llm.ToolCall) bool { return call == calls['w'] }}
		killer.Reset(limit)
		for i, step := range strings.Fields(steps) {
			if err := killer.Before(calls[step[0]]); (err != nil) != (step[1] == '!') {
				t.Errorf("%s, step %d: got %v", steps, i+1, err)
			}
			killer.After(calls[step[0]], step[1:])
		}
	}
}
