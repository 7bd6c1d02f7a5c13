package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// commandResult words what a command did, and what of the sandbox was in its way.
func commandResult(ctx context.Context, w *Workspace, line string, profile sandbox.Profile, r shell.Result) agent.Result {
	var text strings.Builder
	if r.Output != "" {
		text.WriteString(strings.TrimSuffix(r.Output, "\n") + "\n")
	}
	for _, note := range r.SetAside {
		fmt.Fprintf(&text, "[sandbox: %s]\n", note)
	}
	for _, setting := range r.GitSettings {
		if err := w.Guard.GitSetting(ctx, setting); err != nil {
			fmt.Fprintf(&text, "[sandbox: git's %s was not saved; %v]\n", setting.Key, err)
		}
	}
	attempt := sandbox.Attempt{Line: line, Output: r.Output, Exit: r.Exit}
	if paths := w.Sandbox.KeptPrivate(attempt); paths != nil {
		fmt.Fprintf(&text, "[sandbox: only this project's commands see the change to %s. To make it for the user, run it with escalate=full]\n", strings.Join(paths, ", "))
	}
	advice := advise(ctx, w, profile, w.Sandbox.Explain(attempt))
	if advice == "" && r.Code != 0 {
		advice = adviseOnVariables(w, profile, line+"\n"+r.Output)
	}
	outcome := OutcomeOf(r)
	outcome.Blocked = advice != ""
	if outcome.Blocked {
		fmt.Fprintf(&text, "[blocked by the sandbox: %s]\n", advice)
	}
	text.WriteString(outcome.ending())
	return agent.Result{Text: text.String(), IsError: r.State != shell.Running && r.Code != 0, Detail: Detail{Note: outcome.note(), Command: outcome}}
}

// advise names an obstacle and the smallest way past it.
func advise(ctx context.Context, w *Workspace, profile sandbox.Profile, block sandbox.Block) string {
	const leave = "If that is needed, run it again with escalate=full"
	const opened = "The user has now opened it, so run it again as it was"
	if block.Path != "" {
		if rule := w.Guard.RuleAbout(block.Path); rule != "" {
			return fmt.Sprintf("%s is closed by the user's rule %s. Go on without it, or tell the user", w.Dirs.Show(block.Path), rule)
		}
	}
	switch block.Obstacle {
	case sandbox.NoObstacle:
		return ""
	case sandbox.ClosedHome:
		if block.Folder == "" {
			return block.Path + " is in the user's home folder, which is closed to commands. The read tool can ask for it"
		}
		if err := w.Guard.Folder(ctx, block.Folder); err != nil {
			return fmt.Sprintf("%s exists, but the user's home folder is closed to commands; %v", block.Folder, err)
		}
		w.Sandbox.Show(block.Folder)
		return block.Folder + " was closed to commands. " + opened
	case sandbox.PrivateTmp:
		return "commands have a /tmp of their own, and " + block.Path + " is in the host's. The read tool can see it"
	case sandbox.NestedSandbox:
		return "Chromium cannot start its own sandbox inside this one. Start it with --no-sandbox"
	}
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
		return fmt.Sprintf("the host's %s was out of reach. %s", block.Service, opened)
	case sandbox.ProtectedPath:
		return w.Dirs.Show(block.Path) + " is protected, or holds something that is. The edit tool can ask to change a file. " + leave
	case sandbox.HiddenPath:
		return block.Path + " is hidden, as it may hold credentials. " + leave
	case sandbox.NoPrivilege:
		return "commands have neither the user's keys nor other privileges. " + leave
	}
	return block.Path + " is outside the project, and read-only. Write in the project or $TMPDIR. " + leave
}

// adviseOnVariables speaks up if a failure names a credential that the command lacked.
func adviseOnVariables(w *Workspace, profile sandbox.Profile, text string) string {
	given := environ.Env(w.Guard.EnvironFor(profile))
	names := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, name := range w.Guard.Withheld() {
		if _, set := given.Lookup(name); set || profile == sandbox.Unconfined || !slices.Contains(names, name) {
			continue
		}
		if _, passed := environ.Env(w.Guard.Environ()).Lookup(name); !passed {
			return name + " is a model's key, which commands get only if the user adds it to sandbox.passEnv"
		}
		return name + " is a credential, and was not passed. Run it again with escalate=network or full, or the user can add it to sandbox.passEnv"
	}
	return ""
}
