package tools

import (
	"context"

	"github.com/assay-agent/assay/agent"
)

// watched does work that may change any file, under a checkpoint, and adds the
// files that it changed to a command's result.
func (w *Workspace) watched(ctx context.Context, onlyReads bool, work func() (agent.Result, error)) (result agent.Result, err error) {
	if err := ctx.Err(); err != nil {
		return agent.Result{}, err
	}
	if w.BeforeCommand == nil {
		return work()
	}
	after, err := w.BeforeCommand(ctx, onlyReads)
	if err != nil {
		return agent.Result{}, err
	}
	defer func() {
		changed := after()
		if detail, ok := result.Detail.(Detail); ok {
			for _, path := range changed {
				detail.Changed = append(detail.Changed, w.Dirs.Show(path))
			}
			result.Detail = detail
		}
	}()
	return work()
}
