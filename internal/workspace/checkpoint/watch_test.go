//go:build unix

package checkpoint_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// newWatched has a file in each of the folders a/deep, b and c, and has had a turn.
func newWatched(t *testing.T) *project {
	p := newProject(t)
	p.AsLarge(true)
	p.sh("mkdir -p a/deep b c; printf old | tee a/deep/f b/f > c/f; cd c; seq 100 | xargs touch; sleep 0.06")
	p.commandTurn("true")
	if _, watched := p.Listed(); !watched {
		t.Skip("this system has no watches")
	}
	return p
}

func TestInALargeProjectWhatTheUserSavedBeforeACommandComesBack(t *testing.T) {
	for _, watched := range []bool{false, true} {
		t.Run(fmt.Sprint("watched: ", watched), func(t *testing.T) {
			p := newProject(t)
			p.AsLarge(watched)
			p.write("dir/a", "old")
			p.undo(p.turn(func() {
				p.command("true")
				p.asUser("printf mine | tee dir/a > dir/new")
				p.command("printf theirs > dir/a; rm dir/new")
			}))
			p.want("dir/a", "mine")
			p.want("dir/new", "mine")
		})
	}
}

func TestAWatchSparesTheFoldersThatHaveNotChanged(t *testing.T) {
	p := newWatched(t)
	p.turn(func() {
		changed := p.command("printf new > a/deep/f")
		if listed, _ := p.Listed(); listed > 10 || !slices.Equal(changed, []string{p.path("a/deep/f")}) {
			t.Errorf("looked at %d entries, and found %v", listed, changed)
		}
	})
}

func TestAWatchMissesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"swapped folders":     "mkdir b/deep; printf new > b/deep/f; mv a x; mv b a; mv x b",
		"a folder made anew":  "rm -r a; mkdir -p a/deep; printf new > a/deep/f",
		"changed while away":  "mv a ../outside; printf new > ../outside/a/deep/f; mv ../outside/a .",
		"a link that is gone": "ln a/deep/f ../outside/f; printf new > ../outside/f; rm ../outside/f; sleep 0.03",
		"a closed folder":     "printf new > a/deep/f; chmod 500 a/deep",
	} {
		t.Run(name, func(t *testing.T) {
			p := newWatched(t)
			before := p.output("ls -R; cat a/deep/f b/f")
			p.undo(p.turn(func() {
				p.command(script)
				p.command("true")
			}))
			if now := p.output("ls -R; cat a/deep/f b/f"); now != before {
				t.Errorf("the project is %.200q", now)
			}
		})
	}
}

func TestWhatTheUserSavesThroughAnotherNameComesBack(t *testing.T) {
	p := newWatched(t)
	p.sh("ln b/f ../outside/f; touch b/g")
	p.commandTurn("true")
	p.asUser("printf mine > ../outside/f")
	p.undo(p.commandTurn("rm b/f"))
	p.want("b/f", "mine")
}

func TestWhatTheUserSavedBeforeACommandOutlastsACrash(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	p.Begin("killed")
	p.command("true")
	p.asUser("printf mine | tee a > b")
	_, err := p.BeforeCommand(t.Context(), false)
	must(t, err)
	p.sh("printf theirs > a")

	p.open(p.Options)
	id, err := p.Recover("killed")
	must(t, err)
	p.undo(id)
	p.want("a", "mine")
	p.want("b", "mine")
}

func TestWhatTheUserSavedBesideAJobIsOffered(t *testing.T) {
	p := newProject(t)
	options := p.Options
	options.Jobs = func() func(context.Context) { return func(ctx context.Context) { <-ctx.Done() } }
	p.open(options)
	p.write("a", "old")
	plan := p.plan(p.turn(func() {
		p.command("true")
		p.asUser("printf mine > a")
		p.command("printf theirs > a")
	}))
	if step := plan.Steps[0]; step.Risk != checkpoint.Unsure || !step.HasYours() {
		t.Fatalf("the step is %+v", step)
	}
	plan.Steps[0].UseYours()
	must(t, plan.Apply())
	p.want("a", "mine")
}
