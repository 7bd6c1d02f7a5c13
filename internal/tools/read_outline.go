package tools

import (
	"errors"

	"github.com/assay-agent/assay/agent"
)

func outlineOf(*listing) string { return "" }

func (w *Workspace) readSymbol(*listing, string) (agent.Result, error) {
	return agent.Result{}, errors.New("no definitions are known in this file; use grep")
}
