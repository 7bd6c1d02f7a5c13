package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/assay-agent/assay/agent"
)

type taskArgs struct {
	Prompt string `json:"prompt"`
}

func taskTool(w *Workspace) Tool {
	return declare(w, spec[taskArgs]{
		name:        "task",
		description: "Give a broad question to a read-only sub-agent, which sees only the prompt and returns its findings.",
		kind:        Delegate,
		subject:     func(args taskArgs) string { return args.Prompt },
		missing:     func() bool { return w.Delegate == nil },
		effect: func(ctx context.Context, args taskArgs) (effect, error) {
			if strings.TrimSpace(args.Prompt) == "" {
				return nil, errors.New("the prompt is empty; say what to find out")
			}
			return harmless(func() (agent.Result, error) { return w.Delegate(ctx, args.Prompt) }), nil
		},
	})
}
