//go:build unix

package checkpoint_test

import (
	"strings"
	"testing"
)

// useReftables has git make new repositories with reftables, and reports whether it can.
func (p *project) useReftables() bool {
	p.env = append(p.env, "GIT_DEFAULT_REF_FORMAT=reftable")
	return p.output("git init -q --template= ../outside/probe; ls ../outside/probe/.git | grep reftable || true") != ""
}

func newReftable(t *testing.T, options string) *project {
	p := newProject(t)
	if !p.useReftables() {
		t.Skip("reftables need git 2.45")
	}
	p.sh("git init -q --template= -b main " + options + "; mkdir .git/info; echo old > a; git add a; git commit -qm first; echo wip > a; git stash -q")
	return p
}

func TestRefsInAReftableGoBack(t *testing.T) {
	for name, c := range map[string]struct{ options, script string }{
		"worked in":    {"", "git stash pop -q; git switch -qc topic; git commit -qam second; git tag -am v1 v1; git branch -qD main; git gc -q --prune=now"},
		"begun anew":   {"", "rm -rf .git; git init -q --template=; git add a; git commit -qm anew"},
		"with files":   {"", "rm -rf .git; git init -q --template= --ref-format=files -b main; git add a; git commit -qm anew"},
		"from files":   {"--ref-format=files", "rm -rf .git; git init -q --template= -b main; git add a; git commit -qm anew"},
		"SHA-256":      {"--object-format=sha256", "git stash pop -q; git commit -qam second"},
		"many refs":    {"", "seq 300 | sed 's,.*,create refs/heads/b& HEAD,' | git update-ref --stdin; git pack-refs --all"},
		"a work tree":  {"", "git worktree add -q tree; git commit -q --allow-empty -m second"},
		"written over": {"", "for f in .git/reftable/*.ref; do echo x > $f; done"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newReftable(t, c.options)
			const state = "git status -sb; git show-ref || exit 0; git stash list; git worktree list; git fsck --no-dangling; cat a"
			before, log := p.output(state), p.output("git reflog --date=raw --format='%H %gd %gn %gs' main")
			id := p.commandTurn(c.script)
			after := p.output(state)
			p.undo(id)
			if undone := p.output(state); undone != before {
				t.Errorf("undo gave\n%.999s\nwant\n%s", undone, before)
			}
			if now := p.output("git pack-refs --all; git reflog --date=raw --format='%H %gd %gn %gs' main"); !strings.HasSuffix(now, log) {
				t.Errorf("the log is\n%s\nwant\n%s", now, log)
			}
			if name == "written over" {
				return // redo does no damage
			}
			p.redo(id)
			if redone := p.output(state); redone != after {
				t.Errorf("redo gave\n%.999s\nwant\n%.999s", redone, after)
			}
		})
	}
}

func TestInAReftableOnlyTheUsersRefsAreLeft(t *testing.T) {
	p := newReftable(t, "")
	p.sh("git init -q --bare --template= ../outside/remote; git remote add origin ../outside/remote; git worktree add -q ../outside/tree")
	id := p.turn(func() {
		p.command("git commit -q --allow-empty -m second; git branch moved")
		p.asUser("git tag mine main~")
		p.command("git tag theirs; git branch pushed $(git commit-tree -m pushed HEAD^{tree}); git push -q origin pushed")
	})
	second := strings.TrimSpace(p.output("git rev-parse HEAD"))
	p.sh("git branch -f moved main~")
	if left := p.apply(p.plan(id)); !strings.Contains(left, "moved: it has been moved since") || !strings.Contains(left, "was pushed") {
		t.Errorf("what is left is %q", left)
	}
	p.wantOutput("git log --format=%s; echo $(git for-each-ref --format='%(refname:short)' refs/heads refs/tags)", "first\nmain moved pushed tree mine")
	p.wantOutput("git gc -q --prune=now; git reflog --format='%H %gs' | grep -c '"+second+" assay: took back'", "1")
}
