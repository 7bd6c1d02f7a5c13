//go:build unix

package checkpoint_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newRepository has the files a and b on the branch main.
func newRepository(t *testing.T) *project {
	p := newProject(t)
	p.write("a", "old")
	p.write("b", "old")
	p.commit("git symbolic-ref HEAD refs/heads/main")
	return p
}

func (p *project) wantOutput(script, want string) {
	p.t.Helper()
	if got := strings.TrimSpace(p.output(script)); got != want {
		p.t.Errorf("%s says %q, want %q", script, got, want)
	}
}

func TestHistorySurvivesAnyScript(t *testing.T) {
	for name, script := range map[string]string{
		"removed":      "rm -rf .git large",
		"begun anew":   "rm -rf .git; git init -q --template=; git add a; git commit -qm anew",
		"no objects":   "rm -rf .git/objects",
		"written over": `chmod -R u+w .git; find .git -type f -exec sh -c 'for f; do tr -c x x < $f > ../outside/x; cat ../outside/x > $f; done' sh {} +; rm large`,
		"pruned":       "git checkout -q --orphan o; git rm -qrf .; git branch -qD main; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("large", large)
			p.write("a", "old")
			p.commit("git symbolic-ref HEAD refs/heads/main")
			p.sh("git gc -q; echo second > a; git commit -qam second; echo wip > a; git stash -q")
			before := p.picture()
			p.undo(p.commandTurn(script))
			p.wantPicture("after the undo", before)
			p.sh("git fsck --no-dangling")
		})
	}
}

func TestALaterGCTakesNothingThatUndoNeeds(t *testing.T) {
	p := newProject(t)
	p.write("large", large)
	p.commit("")
	id := p.commandTurn("git rm -q large; git commit -q --amend --allow-empty -m other")
	p.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	p.undo(id)
	p.want("large", large)
	p.wantOutput("git log --format=%s; git status --porcelain; git fsck --no-dangling", "first")
}

func TestAnUndoneCommitStaysReachable(t *testing.T) {
	p := newRepository(t)
	id := p.commandTurn("git switch -qc topic; echo new > a; git commit -qam second; git reflog expire --expire=now --all")
	commit := p.output("git rev-parse HEAD")
	p.undo(id)
	p.wantOutput("git gc -q --prune=now; git branch; git log -1 --format=%s "+commit, "* main\nsecond")
}

func TestWhatTheUserHasMovedOrPushedIsLeft(t *testing.T) {
	const commit = "echo new > a; git commit -qam second"
	for name, c := range map[string]struct{ command, user, reason, log string }{
		"a later commit":    {commit, "git commit -q --allow-empty -m third", "main: it has been moved since", "third second first"},
		"on a new branch":   {"git switch -qc topic; " + commit, "git commit -q --allow-empty -m third", "HEAD: its branch stays", "third second first"},
		"a push":            {commit + "; git push -q origin main", "", "was pushed", "second first"},
		"the user's push":   {commit, "git push -q origin main", "was pushed", "second first"},
		"a switch to it":    {"git branch topic", "git switch -q topic", "topic: it is checked out", "first"},
		"another work tree": {"git -C ../outside/tree commit -q --allow-empty -m theirs", "", "tree: another work tree is on it", "first"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t)
			p.sh("git init -q --bare --template= ../outside/remote; git remote add origin ../outside/remote; git push -q origin main; git worktree add -q ../outside/tree")
			id := p.commandTurn(c.command)
			p.sh(c.user)
			p.refuses(p.plan(id), c.reason)
			p.want("a", "old")
			p.wantOutput("echo $(git log --format=%s); git diff --cached --stat", c.log)
		})
	}
}

func TestACommitOnTopOfAPushedOneIsUndone(t *testing.T) {
	p := newRepository(t)
	p.sh("git init -q --bare --template= ../outside/remote; git remote add origin ../outside/remote; git push -q origin main")
	p.undo(p.commandTurn("git commit -q --allow-empty -m second; git switch -qc topic; git commit -q --allow-empty -m third"))
	p.wantOutput("git log --all --format=%s", "first")
}

func TestWhatTheUserStagesOrStashesStays(t *testing.T) {
	p := newRepository(t)
	p.sh("echo first > a; git stash -qm first")
	id := p.turn(func() {
		p.command("git stash pop -q; git add a")
		p.sh("touch during; git add during")
		p.command("git rm -q b")
	})
	p.sh("touch stashed; git stash push -qum later -- stashed; touch after; git add after")
	p.undo(id)
	p.wantOutput("git status --porcelain; git stash list --format=%gs", "A  after\nA  during\nOn main: later\nOn main: first")
}

func TestASplitOrSparseIndexGoesBack(t *testing.T) {
	for name, setup := range map[string]string{
		"split":  "git update-index --split-index; git config splitIndex.maxPercentChange 100",
		"sparse": "git sparse-checkout set --cone --sparse-index many",
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t)
			p.sh("mkdir far many; touch far/f; for n in $(seq 200); do echo $n > many/$n; done; git add .; git commit -qm second; " + setup)
			p.sh("echo staged | tee many/1?? > b; git add b many; git rm -q many/7")
			const staged = "git diff --cached --stat"
			before := strings.TrimSpace(p.output(staged))
			id := p.commandTurn("git reset -q --hard")
			p.sh("touch -t 202101010000 a; git status; touch mine; git add mine")
			p.undo(id)
			p.wantOutput("git rm -q --cached mine; "+staged, before)
		})
	}
}

func TestAnIndexThatIsOnlyRefreshedHasNotChanged(t *testing.T) {
	p := newRepository(t)
	if id := p.commandTurn("touch -t 202101010000 a; git status"); id != "" {
		t.Errorf("the record has %d steps", len(p.plan(id).Steps))
	}
}

func TestUndoWaitsForGit(t *testing.T) {
	p := newRepository(t)
	id := p.commandTurn("echo new > a; git add a")
	p.write(".git/index.lock", "")
	p.refuses(p.plan(id), "git is at work")
	p.want("a", "new\n")
	p.sh("rm .git/index.lock")
	p.undo(id)
	p.wantOutput("git status --porcelain", "")
}

func TestNestedRepositoriesComeAndGoWhole(t *testing.T) {
	for name, script := range map[string]string{
		"moved":     "mv nested moved",
		"removed":   "rm -rf nested",
		"cloned":    "git clone -q --template= nested cloned",
		"committed": "cd nested; echo new > n; git commit -qam second",
		"work tree": "git worktree add -q tree",
		"submodule": "git -c protocol.file.allow=always submodule -q add ./nested sub",
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t)
			p.sh("mkdir nested; cd nested; git init -q --template=; echo old > n; git add n; git commit -qm inner; git gc -q")
			const logs = `for g in $(find . -name .git | sort); do echo $g; git -C ${g%.git} log --all --format=%s; git -C ${g%.git} status -s; done; ls -d * .git/worktrees/* 2>&1 || true`
			before := strings.TrimSpace(p.output(logs))
			id := p.commandTurn(script)
			after := strings.TrimSpace(p.output(logs))
			p.undo(id)
			p.wantOutput(logs, before)
			p.redo(id)
			p.wantOutput(logs, after)
			p.undo(id)
			p.wantOutput(logs, before)
		})
	}
}

func TestANewRepositoryThatTheUserWorksInStays(t *testing.T) {
	p := newProject(t)
	id := p.commandTurn("git init -q --template=; git commit -q --allow-empty -m first")
	p.sh("git tag mine")
	p.refuses(p.plan(id), ".git: it has been worked in since")
	p.wantOutput("git log --format=%s mine", "first")
}

func TestALinkedWorkTreeIsCovered(t *testing.T) {
	p := newRepository(t)
	p.sh("git worktree add -q ../outside/tree")
	options := p.Options
	options.Root = filepath.Join(p.outside, "tree")
	p.open(options)
	p.undo(p.commandTurn("echo new > a; git commit -qam second; git switch -qc topic"))
	p.wantOutput("git status -sb; git log --all --format=%s", "## tree\nfirst")
}

func TestRefsAreNotWrittenThroughALink(t *testing.T) {
	p := newRepository(t)
	p.write("../outside/main", "precious")
	p.refuses(p.plan(p.commandTurn("rm -r .git/refs/heads; ln -s ../../../outside .git/refs/heads")), "has become a link")
	p.want("../outside/main", "precious")
}

func TestLostObjectsAreDroppedInTime(t *testing.T) {
	p := newRepository(t)
	p.sh("git gc -q; git commit -q --allow-empty -m loose")
	p.commandTurn("git gc -q")
	gone := func() []string {
		paths, _ := filepath.Glob(filepath.Join(p.Dir, "history", "*", "gone", "*", "*"))
		bundles, _ := filepath.Glob(filepath.Join(p.Dir, "history", "*", "bundles", "*-*"))
		return append(paths, bundles...)
	}
	if len(gone()) == 0 {
		t.Fatal("no loose object was kept")
	}
	age(t, p.Dir, 32)
	p.commandTurn("echo new > a")
	if left := gone(); left != nil {
		t.Errorf("%v outlived their turn", left)
	}
	if kept, _ := os.ReadDir(filepath.Join(p.Dir, "history")); len(kept) != 1 {
		t.Errorf("the mirrors are %v", kept)
	}
}

func TestManyLooseObjectsSurviveWritesIntoThem(t *testing.T) {
	p := newRepository(t)
	p.sh("for n in $(seq 600); do echo $n > f$n; done; head -c 1100000 /dev/urandom > random; git add -A; git commit -qm second")
	p.commandTurn("true")
	p.sh("git commit -q --allow-empty -m third")
	damage := p.commandTurn("chmod -R u+w .git; for f in .git/objects/??/*; do echo x > $f; done; rm f1 random")
	p.undo(damage)
	p.undo(p.commandTurn("rm -rf .git")) // the mirror has seen the damaged objects too
	p.undo(damage)
	p.wantOutput("git fsck --no-dangling; git log --format=%s; git status --porcelain", "third\nsecond\nfirst")
}

func TestTheUsersCommitBesideAJobSurvivesAScript(t *testing.T) {
	p := newRepository(t)
	options := p.Options
	options.Jobs = func() func(context.Context) { return func(ctx context.Context) { <-ctx.Done() } }
	p.open(options)
	var commit string
	p.undo(p.turn(func() {
		p.command("true")
		commit = p.output("git commit -q --allow-empty -m mine; git rev-parse HEAD")
		p.command("rm -rf .git/objects/??")
	}))
	p.wantOutput("git log -1 --format=%s "+commit, "mine")
}

func TestHistoryThatCannotBeSavedIsNotRiskedUnasked(t *testing.T) {
	p := newRepository(t)
	p.sh("for n in $(seq 600); do echo $n > f$n; done; git add -A") // more than there are leases for
	refused, asked := errors.New("no"), 0
	options := p.Options
	options.RiskHistory = func(context.Context) error {
		asked++
		return map[int]error{1: refused}[asked]
	}
	p.open(options)
	p.CopyNoHistory()
	p.turn(func() {
		if _, err := p.BeforeCommand(t.Context(), true); err != nil || asked > 0 {
			t.Errorf("a command that only reads was asked about (%v)", err)
		}
		_, err := p.BeforeCommand(t.Context(), false)
		if p.output("cp --reflink=always a ../outside 2>/dev/null || cp -c a ../outside 2>/dev/null || echo none") == "" {
			t.Skip("this file system has clones")
		}
		if !errors.Is(err, refused) {
			t.Errorf("the error is %v", err)
		}
		p.command("true")
	})
	p.commandTurn("true")
	if asked != 2 {
		t.Errorf("asked %d times", asked)
	}
}

func TestACopyThatAPowerCutLeftShortIsNotGivenBack(t *testing.T) {
	p := newRepository(t)
	p.sh("git gc -q; git commit -q --allow-empty -m loose")
	p.commandTurn("true")
	p.sh("for f in " + p.Dir + "/history/*/kept/*/* " + p.Dir + "/history/*/bundles/*; do : > $f; done")
	// Git touches an object when it would write it again.
	p.undo(p.commandTurn("touch .git/objects/??/* .git/objects/pack/*; git commit -q --allow-empty -m second"))
	p.wantOutput("git fsck --no-dangling; git show HEAD:a", "old")
}
