package guard

import (
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

func guardOfACopy(w *world, project *Guard) *Guard {
	d := w.Dirs
	d.Original, d.Project, d.Cwd = d.Project, d.Abs("~/copy"), d.Abs("~/copy")
	there, err := New(project.ConfigForCopy(d, nil))
	w.must(err)
	return there
}

func TestACopyFollowsTheSessionsMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Mode = Full
	project := w.guard()
	there := guardOfACopy(w, project)
	project.SetMode(Auto)
	if profile, err := there.Command(t.Context(), "make", ""); profile != sandbox.Workspace || err != nil {
		t.Errorf("the command got the profile %v (%v)", profile, err)
	}
}

func TestAnAnswerInACopyIsSavedForTheProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	folder := w.Dirs.Abs("~/lib")
	w.must(guardOfACopy(w, w.guard()).Folder(t.Context(), folder))
	if got := w.saved().Sandbox.Readable; !slices.Contains(got, folder) {
		t.Errorf("the project may read %q", got)
	}
}

func TestAReadOnlyTurnRunsNothingMoreUnasked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mode      Mode
		level     sandbox.Level
		line      string
		questions int
	}{
		{Auto, sandbox.Full, "make", 0},
		{Ask, sandbox.Full, "make", 1},
		{Full, sandbox.None, "make", 1},
		{Auto, sandbox.None, "gofmt -w .", 1},
		{Auto, sandbox.None, "cat main.go", 0},
	} {
		w := newWorld(t)
		w.Mode, w.level, w.Settings.Allow = c.mode, c.level, []config.AllowRule{{Prefix: "gofmt"}, {Prefix: "cat"}}
		_, err := w.guard().AtMost(Plan).Command(t.Context(), c.line, "")
		if err != nil || len(w.asked) != c.questions {
			t.Errorf("%+v: asked %q (%v)", c, w.reasons(), err)
		}
	}
}
