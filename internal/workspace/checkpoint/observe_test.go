//go:build unix

package checkpoint_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

func (p *project) wantRisks(id string, want map[string]checkpoint.Risk) {
	p.t.Helper()
	got := map[string]checkpoint.Risk{}
	for _, step := range p.plan(id).Steps {
		got[strings.TrimPrefix(step.Path, p.Root+"/")] = step.Risk
	}
	if !maps.Equal(got, want) {
		p.t.Errorf("the risks are %v, want %v", got, want)
	}
}

// asUser leaves more than a tick of the file system's clock on each side.
func (p *project) asUser(script string) {
	time.Sleep(25 * time.Millisecond)
	p.sh(script)
	time.Sleep(25 * time.Millisecond)
}

func TestWhatChangesBetweenCommandsIsTheUsers(t *testing.T) {
	p := newProject(t)
	p.sh("printf old | tee edited removed both > command")
	id := p.turn(func() {
		p.command("printf new > command")
		p.sh("printf mine | tee edited both > made; rm removed")
		if changed := p.command("printf new > both"); !slices.Equal(changed, []string{p.path("both")}) {
			t.Errorf("the command changed %v", changed)
		}
		p.sh("printf mine > last")
	})
	p.finish(p.plan(id))
	for name, want := range map[string]string{"command": "old", "edited": "mine", "made": "mine", "removed": missing, "both": "mine", "last": "mine"} {
		p.want(name, want)
	}
}

func TestInALargeProjectFileTimesTellWhoseAChangeIs(t *testing.T) {
	p := newProject(t)
	p.AsLarge(false)
	p.sh("mkdir dir theirs either; touch a dir/inner theirs/gone either/gone")
	id := p.turn(func() {
		if changed := p.command("echo new > a; mv dir moved; rm theirs/gone either/gone"); changed != nil {
			t.Errorf("there was a scan, which found %v", changed)
		}
		p.asUser("touch either/mine")
		p.command("touch made")
		if p.LastChange().IsZero() {
			t.Error("nothing has changed")
		}
	})
	const command = checkpoint.ByCommand
	p.wantRisks(id, map[string]checkpoint.Risk{
		"a": command, "dir": command, "dir/inner": command, "moved": command, "moved/inner": command, "made": command,
		"theirs/gone": command, "either/gone": checkpoint.Unsure,
	})
}

func TestACommandThatSeemedOnlyToReadIsCovered(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	id := p.turn(func() {
		after, err := p.BeforeCommand(t.Context(), true)
		must(t, err)
		p.asUser("echo new > a")
		after()
	})
	p.wantRisks(id, map[string]checkpoint.Risk{"a": checkpoint.Unsure})
}

func TestAJobsWritesAreCoveredAfterItsTurnToo(t *testing.T) {
	p := newProject(t)
	running, end := context.WithCancel(t.Context())
	ended := make(chan struct{})
	options := p.Options
	options.Jobs = func() func(context.Context) {
		if running.Err() != nil {
			close(ended)
			return nil
		}
		return func(context.Context) { <-running.Done() }
	}
	p.open(options)
	id := p.turn(func() {
		p.command("true")
		p.sh("touch during")
	})
	p.sh("touch after")
	end()
	<-ended
	p.asUser("touch mine")
	p.wantRisks(id, map[string]checkpoint.Risk{"during": checkpoint.Unsure, "after": checkpoint.Unsure})
}

func TestWhatChangesAfterACrashIsTheUsers(t *testing.T) {
	p := newProject(t)
	p.AsLarge(false)
	p.Begin("killed")
	p.command("touch command")
	p.asUser("touch mine")
	p.open(p.Options)
	id, err := p.Recover("killed")
	must(t, err)
	p.wantRisks(id, map[string]checkpoint.Risk{"command": checkpoint.ByCommand})
}

func TestAnAddedFolderIsCovered(t *testing.T) {
	p := newProject(t)
	options := p.Options
	options.Added = []string{p.outside}
	p.open(options)
	p.write("../outside/a", "old")
	p.undo(p.turn(func() {
		p.command("echo new > ../outside/a; touch ../outside/b")
		p.tool("../outside/a", "newer")
	}))
	p.want("../outside/a", "old")
	p.want("../outside/b", missing)
}

func TestBuildFolders(t *testing.T) {
	p := newProject(t)
	var warning string
	options := p.Options
	options.Warn = func(text string) { warning += text }
	p.open(options)
	for _, name := range []string{"bin/mine", "out/mine", "node_modules/x/y/z"} {
		p.write(name, "old")
	}
	p.sh("git init -q --template=; printf 'bin\nout\n' > .gitignore; mkdir out/many; cd out/many; seq 2001 | xargs touch")
	id := p.turn(func() {
		if !p.Covers(t.Context(), p.path("bin")) || p.Covers(t.Context(), p.path("out")) {
			t.Error("bin, and only bin, can be put back whole")
		}
		p.command("echo new | tee bin/mine out/mine out/many/1 > node_modules/x/y/z")
		if !p.LastChange().IsZero() {
			t.Error("build output counts as a change")
		}
	})
	if left := p.apply(p.plan(id)); strings.Count(left, "not covered") != 2 || !strings.Contains(left, "many: ") || !strings.Contains(left, "node_modules: ") {
		t.Errorf("what is left is %q", left)
	}
	p.want("bin/mine", "old")
	p.want("out/mine", "old")
	if !strings.HasSuffix(warning, "cover 1 large ignored folder, such as out/many") {
		t.Errorf("the warning is %q", warning)
	}
}

func TestWhatFillsAnIgnoredCacheIsUndoneButNotListed(t *testing.T) {
	p := newProject(t)
	p.write("odd/old", "old")
	p.commit("echo odd > .gitignore")
	p.undo(p.turn(func() {
		changed := p.command("mkdir src; touch src/new; cd odd; echo new > old; seq 30 | xargs touch")
		if !slices.Equal(changed, []string{p.path("odd/old"), p.path("src/new")}) {
			t.Errorf("the command changed %v", changed)
		}
	}))
	p.want("odd/30", missing)
}

func TestIgnoredDataIsCopiedOnlyUpToALimit(t *testing.T) {
	p := newProject(t)
	var warnings []string
	options := p.Options
	options.Warn = func(text string) { warnings = append(warnings, text) }
	p.open(options)
	p.LimitIgnored(100 << 10)
	p.sh("git init -q --template=; printf 'data\n.env\n' > .gitignore")
	for i := range 201 {
		p.write(fmt.Sprint("data/", i), fmt.Sprint(i))
	}
	p.write(".env", "larger than any of the data")
	p.write("source", large[:200<<10])
	p.commandTurn("true")
	p.refuses(p.plan(p.commandTurn("rm -r data .env source")), "no copy is kept")
	p.want(".env", "larger than any of the data")
	p.want("source", large[:200<<10])
	if len(warnings) != 1 || !strings.Contains(warnings[0], "such as data/") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestASummaryCountsLines(t *testing.T) {
	p := newProject(t)
	p.write("a", "1\n2\n3\n")
	p.write("b", "1\n2\n")
	summary, err := p.Summary(p.turn(func() {
		p.tool("a", "1\ntwo\nand a half\n3\n")
		p.command(`rm b; printf '\0' > c`)
	}))
	must(t, err)
	want := checkpoint.Summary{Undoable: true, Files: []checkpoint.File{
		{Path: p.path("a"), Added: 2, Removed: 1}, {Path: p.path("b"), Removed: 2, ByCommand: true}, {Path: p.path("c"), ByCommand: true},
	}}
	if !reflect.DeepEqual(summary, want) {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestTheJournalGrowsByEachWriteAlone(t *testing.T) {
	p := newProject(t)
	journal := filepath.Join(p.Dir, "open", "turn")
	p.turn(func() {
		p.tool("first", "")
		first, err := os.Stat(journal)
		must(t, err)
		p.tool("second", "")
		if second, err := os.Stat(journal); err != nil || !os.SameFile(first, second) || second.Size() > 2*first.Size() {
			t.Errorf("the journal was written anew (%v)", err)
		}
	})
}
