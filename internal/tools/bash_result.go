package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// commandResult words what a command did, and what of the sandbox was in its way.
func (w *Workspace) commandResult(ctx context.Context, line string, profile sandbox.Profile, r shell.Result) agent.Result {
	var text strings.Builder
	if r.Output != "" {
		text.WriteString(strings.TrimSuffix(r.Output, "\n") + "\n")
	}
	for _, note := range r.SetAside {
		fmt.Fprintf(&text, "[sandbox: %s]\n", note)
	}
	block := w.Sandbox.Explain(sandbox.Attempt{Line: line, Output: r.Output, Profile: profile, Exit: r.Exit})
	outcome := OutcomeOf(r)
	outcome.Blocked = block.Obstacle != sandbox.NoObstacle
	if outcome.Blocked {
		fmt.Fprintf(&text, "[blocked by the sandbox: %s]\n", w.advise(ctx, profile, block))
	}
	text.WriteString(outcome.ending())
	return agent.Result{Text: text.String(), IsError: r.State != shell.Running && r.Code != 0, Detail: Detail{Note: outcome.note(), Command: outcome}}
}

// advise names an obstacle and the way past it.
func (w *Workspace) advise(ctx context.Context, profile sandbox.Profile, block sandbox.Block) string {
	const leave = "If that is needed, run it again with escalate=full"
	if profile == sandbox.ReadOnly {
		return "in plan mode commands can change nothing, and cannot escalate"
	}
	switch block.Obstacle {
	case sandbox.NoNetwork:
		return "there is no network. Run it again with escalate=network"
	case sandbox.HostService:
		if err := w.Guard.Service(ctx, block.Service); err != nil {
			return fmt.Sprintf("the host's %s is out of reach without escalate=full; %v", block.Service, err)
		}
		w.Sandbox.Allow(block.Service)
		return fmt.Sprintf("the host's %s was out of reach. The user has now opened it, so run it again as it was", block.Service)
	case sandbox.GitConfig:
		return "git's config is read-only, so no tracking, rename or setting was saved, and the command may be half done. " + leave
	case sandbox.HiddenPath:
		return block.Path + " is hidden, as it may hold credentials. " + leave
	case sandbox.PrivateTmp:
		return "commands have a /tmp of their own, and " + block.Path + " is in the host's. The read tool can see it. " + leave
	case sandbox.NoPrivilege:
		return "commands have neither the user's keys nor other privileges. " + leave
	}
	return "only the project and $TMPDIR are writable, and not git's hooks and config or .assay. " + leave
}
