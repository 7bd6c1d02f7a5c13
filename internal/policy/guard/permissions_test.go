package guard

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// ruledCalls are calls that the rules of [ruledWorld] are about.
func ruledCalls(ctx context.Context, g *Guard) map[string]func() error {
	calls := map[string]func() error{
		"read":      func() error { _, err := g.Read(ctx, "vault/prod.yaml"); return err },
		"read link": func() error { _, err := g.Read(ctx, "shortcut"); return err },
		"create":    func() error { _, err := g.ChangeAll(ctx, []string{"main.go", "vault/new"}, ""); return err },
		"edit":      func() error { _, err := g.ChangeAll(ctx, []string{"db/1.sql"}, ""); return err },
		"MCP":       func() error { return g.MCP(ctx, "db", "db__drop", "") },
	}
	for _, line := range []string{
		"git push", "cd api && FOO=1 /usr/bin/git -C . push origin", "sh -c 'git push'", "grep -n x vault/prod.yaml", "echo x | tee db/1.sql", "echo x > db/2.sql",
		"git show HEAD:vault/prod.yaml", "git log -p -- vault/prod.yaml",
	} {
		calls[line] = func() error { _, err := g.Command(ctx, line, ""); return err }
	}
	return calls
}

func ruledWorld(t *testing.T, strength string, mode Mode) *world {
	w := newWorld(t)
	w.Mode, w.Allow = mode, []string{"git", "mcp__db"}
	w.write(".claude/settings.json", `{"permissions": {"`+strength+`": ["Read(./vault/**)", "Edit(./db/**)", "Bash(git push:*)", "mcp__db__drop"]}}`)
	w.write("vault/prod.yaml", "")
	w.write("db/1.sql", "")
	w.link("shortcut", "vault/prod.yaml")
	return w
}

func TestAnotherAgentsDenyRulesHoldInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []Mode{Auto, Full} {
		w := ruledWorld(t, "deny", mode)
		g := w.guard()
		for name, call := range ruledCalls(t.Context(), g) {
			if err := call(); err == nil || !strings.Contains(err.Error(), ".claude/settings.json") || w.reasons() != "" {
				t.Errorf("%s in %s mode: %v", name, mode, err)
			}
		}
		for _, line := range []string{"git pull", "git log vault/prod.yaml", "echo git push", "cat db/1.sql", "grep -A 3 vault main.go"} {
			if _, err := g.Command(t.Context(), line, ""); err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
		if !g.Private(w.Dirs.Abs("vault/prod.yaml")) || g.Private(w.Dirs.Abs("db/1.sql")) {
			t.Error("searches must pass over vault, and only that")
		}
	}
}

func TestAnotherAgentsAskRulesAskOnceEachTime(t *testing.T) {
	t.Parallel()
	for _, mode := range []Mode{Auto, Full} {
		w := ruledWorld(t, "ask", mode)
		for name, call := range ruledCalls(t.Context(), w.guard()) {
			err := call()
			if asked := w.asked; err != nil || !strings.Contains(w.reasons(), "says to ask") || len(asked) != 1 || asked[0].Always != "" {
				t.Errorf("%s in %s mode: %v, after %+v", name, mode, err, asked)
			}
			w.asked = nil
		}
	}
}

func TestPathRulesBindToolsAndCommandsAlike(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Settings.Sandbox.Hidden, w.Settings.Sandbox.ReadOnly = []string{"*.csv", "~/taxes"}, []string{"db/*.sql"}
	w.Settings.Sandbox.Readable = []string{"fixtures"}
	w.write(".cursorignore", "node_modules/\nfixtures/\n/notes\n")
	g := w.guard()
	for _, later := range []string{"data/people.csv", "db/1.sql", "node_modules/x.js", "fixtures/a"} {
		w.write(later, "")
	}
	hidden, readOnly := g.ruledPaths()
	abs := w.Dirs.Abs
	if !slices.Equal(hidden, []string{abs("notes"), abs("data/people.csv"), abs("~/taxes")}) || !slices.Equal(readOnly, []string{abs("db/1.sql")}) {
		t.Errorf("commands cannot read %q, or write %q", hidden, readOnly)
	}
	for _, path := range []string{"data/people.csv", "db/1.sql"} {
		_, err := g.Read(t.Context(), path)
		w.must(err)
	}
	_, err := g.ChangeAll(t.Context(), []string{"db/2.sql"}, "")
	w.must(err)
	if got := w.reasons(); got != hiddenPath+" | "+readOnlyPath {
		t.Errorf("the tools asked because %s", got)
	}
}

func TestACopyDoesNotOpenWhatTheProjectHides(t *testing.T) {
	t.Parallel()
	w := ruledWorld(t, "deny", Auto)
	d := w.Dirs
	d.Project, d.Cwd = d.Abs("~/copy"), d.Abs("~/copy")
	there, err := New(w.guard().ConfigForCopy(d, nil))
	w.must(err)
	if hidden, _ := there.ruledPaths(); !slices.Contains(hidden, w.Dirs.Abs("vault")) {
		t.Errorf("only %q is hidden", hidden)
	}
}

func TestOtherAgentsProgramsAreProtected(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	for path, want := range map[string]string{
		".claude/settings.local.json": configFile, ".cursor/mcp.json": configFile, "api/.Gemini/settings.json": configFile, ".cursorignore": configFile,
		".github/hooks/a.json": configFile, ".github/workflows/ci.yml": "", "docs/cursor.md": "",
	} {
		if _, err := g.ChangeAll(t.Context(), []string{path}, ""); err != nil || w.reasons() != want {
			t.Errorf("%s: want %q; %v", path, want, err)
		}
	}
}

func TestOnlyAnApprovedEscalationGetsCredentials(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		profile       sandbox.Profile
		network, gets bool
	}{
		{sandbox.Workspace, false, false}, {sandbox.ReadOnly, false, false}, {sandbox.Network, false, true}, {sandbox.Network, true, false}, {sandbox.Unconfined, true, true},
	} {
		w := newWorld(t)
		w.Env, w.Settings.Sandbox.Network = environ.Env{"NPM_TOKEN=abc", "EDITOR=vi"}, c.network
		g := w.guard()
		if got := g.EnvironFor(c.profile); slices.Contains(got, "NPM_TOKEN=abc") != c.gets || !slices.Equal(g.Withheld(), []string{"NPM_TOKEN"}) {
			t.Errorf("%+v: got %q, with %q withheld", c, got, g.Withheld())
		}
	}
}

func TestAlwaysAnswersTheCallsThatWereWaiting(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(context.Context, *Guard) error{
		"read":    func(ctx context.Context, g *Guard) error { _, err := g.Read(ctx, "~/lib/a"); return err },
		"MCP":     func(ctx context.Context, g *Guard) error { return g.MCP(ctx, "db", "db__query", "") },
		"command": func(ctx context.Context, g *Guard) error { _, err := g.Command(ctx, "npm ci", "network"); return err },
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.write("~/lib/a", "")
			questions, answer := make(chan struct{}, 3), make(chan struct{})
			w.Ask = func(context.Context, ask.Question) (ask.Answer, error) {
				questions <- struct{}{}
				<-answer
				return ask.Answer{Yes: true, Always: true}, nil
			}
			g := w.guard()
			var calls sync.WaitGroup
			for range cap(questions) {
				calls.Go(func() {
					if err := call(t.Context(), g); err != nil {
						t.Error(err)
					}
				})
			}
			synctest.Wait()
			close(answer)
			calls.Wait()
			if len(questions) != 1 {
				t.Errorf("%s asked %d times", name, len(questions))
			}
		})
	}
}
