//go:build unix

package checkpoint_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

func (p *project) wantExpired(id string) {
	p.t.Helper()
	if _, err := p.Undo(id); !errors.Is(err, checkpoint.ErrExpired) {
		p.t.Errorf("the error is %v, want the turn to have expired", err)
	}
}

func TestTurnsExpireAfterThirtyDays(t *testing.T) {
	p := newProject(t)
	p.write("a", "first")
	old := p.toolTurn("a", "second")
	age(t, p.Dir, 2)
	recent := p.toolTurn("a", "third")
	p.undo(recent) // what redo needs must last too
	age(t, p.Dir, 29)
	p.toolTurn("b", "")

	p.wantExpired(old)
	if copies := p.copies("first"); copies != nil {
		t.Errorf("%v outlived its turn", copies)
	}
	p.redo(recent)
	p.want("a", "third")
	p.undo(recent)
	p.want("a", "second")
}

func TestTheOldestTurnsGoWhenHistoryIsFull(t *testing.T) {
	p := newProject(t)
	p.LimitHistory(150_000)
	version := func(n int) string { return strings.Repeat(fmt.Sprint(n), 100_000) }
	p.write("a", version(0))
	var ids []string
	for n := 1; n <= 3; n++ {
		ids = append(ids, p.toolTurn("a", version(n)))
		age(t, p.Dir, 1)
	}
	p.wantExpired(ids[0])
	p.undo(ids[2])
	p.undo(ids[1])
	p.want("a", version(1))
}

func TestPruningWaitsForAnotherProcessesTurn(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	other := *p
	other.open(p.Options)
	id := p.turn(func() {
		p.tool("a", "tool")
		age(t, p.Dir, 40)
		other.Begin("other")
		other.tool("b", "")
		_, err := other.End()
		must(t, err)
	})
	p.undo(id)
	p.want("a", "old")
}

func TestOnlyStoresThatAreNoLongerUsedAreRemoved(t *testing.T) {
	p := newProject(t)
	stores := filepath.Dir(p.Dir)
	neighbour := func(name string) *project {
		other, options := *p, p.Options
		options.Dir = filepath.Join(stores, name)
		other.open(options)
		other.toolTurn(name, "")
		return &other
	}
	neighbour("abandoned")
	neighbour("newer")
	p.write("../stores/newer/version", "99")
	p.write("../stores/no store/file", "")
	busy := neighbour("busy")
	busy.Begin("long")
	busy.tool("a", "")
	age(t, stores, 10)
	neighbour("recent")
	p.toolTurn("b", "")
	age(t, stores, 25)
	p.toolTurn("c", "")

	for name, want := range map[string]bool{"abandoned": false, "newer": true, "no store": true, "busy": true, "recent": true} {
		if _, err := os.Stat(filepath.Join(stores, name)); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %v", name, err, want)
		}
	}
	_, err := busy.End()
	must(t, err)
}
