package checkpoint_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestALinkedPackSurvivesAWriteIntoIt(t *testing.T) {
	p := newRepository(t)
	f, err := os.Open(p.path("a"))
	must(t, err)
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	must(t, f.Close())
	if err != nil {
		t.Skip("this file system has no leases")
	}
	p.CopyNoHistory()
	p.sh("git gc -q")
	// An undo gives a large pack back as a link.
	p.undo(p.commandTurn("rm -f .git/objects/pack/*"))
	p.sh("ln -f " + p.Dir + "/history/*/gone/pack/* .git/objects/pack")
	p.undo(p.commandTurn("for f in .git/objects/pack/*.pack .git/objects/pack/*.idx; do chmod u+w $f; echo x > $f; done"))
	p.wantOutput("git fsck --no-dangling; git show HEAD:a", "old")
}
