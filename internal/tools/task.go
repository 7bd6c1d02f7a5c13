package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/assay-agent/assay/agent"
)

// Task is work for a sub-agent.
type Task struct {
	Prompt string `json:"prompt"`
	// Agent names one that the user has described, if it is set.
	Agent string `json:"agent,omitempty" alias:"subagent_type agent_type"`
	Write bool   `json:"write,omitempty"`
}

func taskTool(w *Workspace) Tool {
	return declare(w, spec[Task]{
		name: "task",
		description: "Give a broad question to a read-only sub-agent, which sees only the prompt. " +
			"With write, it edits and runs in a copy that is then merged; give parallel ones different files.",
		kind:    Delegate,
		subject: func(task Task) string { return task.Prompt },
		missing: func() bool { return w.Delegate == nil },
		effect: func(ctx context.Context, task Task) (effect, error) {
			if strings.TrimSpace(task.Prompt) == "" {
				return nil, errors.New("the prompt is empty; say what to do")
			}
			// What a writing one changes comes back through [Workspace.Merge].
			return harmless(func() (agent.Result, error) { return w.Delegate(ctx, task) }), nil
		},
	})
}
