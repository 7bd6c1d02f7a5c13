package guard

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// Where the sandbox is in the way of ordinary work, the user is offered the least
// that lets the work go on.

// Folder asks whether the project's commands may read a folder in the user's home,
// and remembers a yes.
func (g *Guard) Folder(ctx context.Context, folder string) error {
	d := g.config.Dirs
	q := ask.Question{
		Title: fmt.Sprintf("Let this project's commands read %s from now on?", folder), Reason: "the sandbox keeps your home folder closed",
		Remedy: fmt.Sprintf(`"sandbox": {"readable": [%q]} in settings.json`, folder),
	}
	settled := func() bool {
		_, r := g.state()
		return slices.Contains(r.readable, folder)
	}
	return g.approveUnless(ctx, settled, q, func(bool) error {
		g.amend(func(r *rules) { r.readable = append(slices.Clip(r.readable), folder) })
		g.remember(config.SaveReadable(d, folder))
		return nil
	})
}

// GitSetting asks whether to save a setting that makes git run a program, and does so.
func (g *Guard) GitSetting(ctx context.Context, s sandbox.GitSetting) error {
	command := fmt.Sprintf("git config %s %s", s.Key, quote(s.Value))
	_, err := g.Approve(ctx, ask.Question{
		Title: "Save this in " + g.config.Dirs.Show(s.File) + "?", Body: command, Format: ask.Command,
		Reason: "it may make git run a program outside the sandbox", Remedy: command + ", run outside the sandbox",
	})
	if err != nil {
		return err
	}
	output, err := git.Command(ctx, g.Environ(), g.config.Dirs.Project, "config", "--file", s.File, "--", s.Key, s.Value).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}

// openWorktrees asks for each new work tree that a script would make outside the
// project, and counts it as part of the project from then on.
func (g *Guard) openWorktrees(ctx context.Context, script *cmdrule.Script) error {
	for _, path := range script.NewWorktrees() {
		_, r := g.state()
		named, folder := g.places.resolve(path)
		if entries, _ := os.ReadDir(folder); g.places.changeReason(r, named, folder) != outside || len(entries) > 0 || fspath.Within("/tmp", folder) && !fspath.Within("/tmp", g.config.Dirs.Project) {
			continue // git refuses a folder that is in use, and commands can write in /tmp
		}
		q := ask.Question{
			Title: "Make a work tree in " + folder + ", and work there until assay exits?", Body: script.String(), Format: ask.Command,
			Reason: outside, Remedy: "that empty folder, and --add-dir " + quote(folder),
		}
		if _, err := g.Approve(ctx, q); err != nil {
			return err
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		g.amend(func(r *rules) { r.writable = append(slices.Clip(r.writable), folder) })
	}
	return nil
}

// amend replaces the rules with a changed copy.
func (g *Guard) amend(change func(*rules)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	amended := *g.rules
	change(&amended)
	g.rules = &amended
}
