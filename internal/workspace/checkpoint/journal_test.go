//go:build unix

package checkpoint_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnEmptyJournalIsNoDamage(t *testing.T) {
	p := newProject(t)
	p.Begin("killed")
	p.command("true")
	must(t, os.Truncate(filepath.Join(p.Dir, "open", "killed"), 0))

	p.open(p.Options)
	if id, err := p.Recover("killed"); id != "" || err != nil {
		t.Errorf("recovered %q (%v)", id, err)
	}
}
