//go:build unix

package checkpoint_test

import "testing"

func newReftable(t *testing.T) *project {
	p := newProject(t)
	if p.output("git init -q --template= --ref-format=reftable -b main 2>/dev/null || echo old") != "" {
		t.Skip("reftables need git 2.45")
	}
	p.sh("mkdir .git/info; echo old > a; git add a; git commit -qm first; echo wip > a; git stash -q")
	return p
}

func TestAReftableGoesBackWhole(t *testing.T) {
	for name, script := range map[string]string{
		"worked in":  "git stash pop -q; git switch -qc topic; git commit -qam second; git tag v1; git branch -qD main; git gc -q --prune=now",
		"removed":    "rm -rf .git; git init -q --template= --ref-format=reftable; git add a; git commit -qm anew",
		"one commit": "echo new > a; git commit -qam second",
	} {
		t.Run(name, func(t *testing.T) {
			p := newReftable(t)
			const state = "git status -sb; git show-ref; git stash list; git fsck --no-dangling; cat a"
			before := p.output(state)
			id := p.commandTurn(script)
			after := p.output(state)
			p.undo(id)
			undone := p.output(state)
			p.redo(id)
			if redone := p.output(state); undone != before || redone != after {
				t.Errorf("undo gave\n%s\nwant\n%s\nredo gave\n%s\nwant\n%s", undone, before, redone, after)
			}
		})
	}
}

func TestAReftableWithTheUsersWorkIsLeft(t *testing.T) {
	const commit, mine = "git commit -q --allow-empty -m second", "git commit -q --allow-empty -m mine"
	for name, c := range map[string]struct{ command, user, reason, log string }{
		"a later commit": {commit, mine, "moved since", "mine second first"},
		"a push":         {commit + "; git push -q origin main", "", "were pushed", "second first"},
		"a work tree":    {commit, "mkdir .git/worktrees", "work trees share", "second first"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newReftable(t)
			p.sh("git init -q --bare --template= ../outside/remote; git remote add origin ../outside/remote")
			id := p.commandTurn(c.command)
			p.sh(c.user)
			p.refuses(p.plan(id), c.reason)
			p.wantOutput("echo $(git log --format=%s)", c.log)
		})
	}
	t.Run("a tag between commands", func(t *testing.T) {
		p := newReftable(t)
		p.sh("git pack-refs --all")
		p.env = append(p.env, "GIT_TEST_REFTABLE_AUTOCOMPACTION=false")
		id := p.turn(func() {
			p.command(commit)
			p.sh("sleep 0.05; git tag mine")
			p.command("git tag theirs")
		})
		p.refuses(p.plan(id), "moved since")
		p.wantOutput("git log -1 --format=%s mine", "second")
	})
}
