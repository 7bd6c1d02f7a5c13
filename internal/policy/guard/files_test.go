package guard

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/base/ask"
)

func TestALinkPlantedDuringTheQuestionIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Settings.ConfirmEdits = true
	w.Ask = func(context.Context, ask.Question) (ask.Answer, error) {
		w.link("notes", "~/.bashrc")
		return ask.Answer{Yes: true}, nil
	}
	if path, err := w.guard().ChangeAll(t.Context(), []string{"notes"}, ""); err == nil {
		t.Errorf("the change may go to %s", path)
	}
}

func TestALinkIsJudgedByItsNameToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("sub/plain.txt", "")
	w.link("sub/.env", "sub/plain.txt")
	w.link("sub/.mcp.json", "sub/plain.txt")
	g := w.guard()
	for path, want := range map[string]string{"sub/.env": secretFile, "sub/.mcp.json": configFile} {
		_, err := g.ChangeAll(t.Context(), []string{path}, "")
		w.must(err)
		if title := "Change " + path + " (which leads to sub/plain.txt)?"; len(w.asked) != 1 || w.asked[0].Title != title {
			t.Errorf("%s: asked %+v", path, w.asked)
		}
		if got := w.reasons(); got != want {
			t.Errorf("%s: asked %q, want %q", path, got, want)
		}
	}
}

func TestAlwaysIsNotOfferedForASecretsFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.answer.Always = true
	w.write("~/.netrc", "")
	g := w.guard()
	for _, path := range []string{"~/.netrc", "~/notes"} {
		_, err := g.Read(t.Context(), path)
		w.must(err)
	}
	if got := w.reasons(); got != secretFile+" | "+outside {
		t.Errorf("asked %q", got)
	}
}

func TestAProjectInsideAGuardedFolderIsUsable(t *testing.T) {
	t.Parallel()
	for project, want := range map[string]string{"~/.claude/plugin": "", "~/work/.git/copy": "", "~/.ssh": hiddenPath} {
		w := newWorld(t)
		w.Dirs.Project = w.Dirs.Abs(project)
		w.Dirs.Cwd = w.Dirs.Project
		_, err := w.guard().ChangeAll(t.Context(), []string{"notes"}, "")
		if got := w.reasons(); got != want || err != nil {
			t.Errorf("%s: asked %q (%v)", project, got, err)
		}
	}
}

func TestOnlyTheTempFolderIsReadUnasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Env = append(w.Env, "TMPDIR="+w.Dirs.Abs("~/tmp"))
	g := w.guard()
	for path, want := range map[string]string{
		filepath.Join(w.Env.TempDir(), "scratch"):             "",
		filepath.Join(filepath.VolumeName(w.Dirs.User), "/x"): outside,
	} {
		_, err := g.Read(t.Context(), path)
		if got := w.reasons(); got != want || err != nil {
			t.Errorf("%s: asked %q (%v)", path, got, err)
		}
	}
}

func TestOnlyHomesOwnSkillsAreShared(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	if g.Private(w.Dirs.Abs("~/.assay/skills/a.md")) || !g.Private(w.Dirs.Abs("~/.assay/settings.json")) {
		t.Error("a skill is private, or the settings are not")
	}
}

func TestFullModeReadsUnasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Mode = Full
	if _, err := w.guard().Read(t.Context(), "~/.ssh/config"); err != nil || w.asked != nil {
		t.Errorf("got %v after %q", err, w.reasons())
	}
}
