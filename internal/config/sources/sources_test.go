package sources

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/config/dirs"
)

// Trust and protection look only at the top of a project.
func TestSourcesBelowTheTopOnlyInstruct(t *testing.T) {
	t.Parallel()
	for _, s := range table {
		if s.Can == 0 || (s.InProject() || s.Scope == Above) && s.Scope != Project && s.Can != Instruct {
			t.Errorf("%+v", s)
		}
	}
}

func TestPathsLeaveOutWhatNeedsTrust(t *testing.T) {
	t.Parallel()
	d := dirs.Dirs{Home: "home", Project: "top", Cwd: "here"}
	for format, want := range map[Format][]string{
		MCPServers: {},
		Hooks:      {"home/hooks"},
		Models:     {"home/models.json"},
		DenyRules:  {"home/bash-deny", "top/.assay/bash-deny"},
		Agents:     {"home/agents", "top/.claude/agents", "top/.assay/agents"},
	} {
		got := Paths(d, format, false)
		if !slices.EqualFunc(got, want, func(a, b string) bool { return filepath.ToSlash(a) == b }) {
			t.Errorf("got %q, want %q", got, want)
		}
		if len(Paths(d, format, true)) != len(Find(d, format)) {
			t.Errorf("with trust, %q lacks a file", Paths(d, format, true))
		}
	}
}

func TestHomeIsNotAlsoTheProject(t *testing.T) {
	t.Parallel()
	d := dirs.Dirs{Home: filepath.Join("user", ".assay"), Project: "user", Cwd: "user"}
	if files := Find(d, Hooks); len(files) != 1 || files[0].NeedsTrust() {
		t.Errorf("got %+v", files)
	}
}

func TestAnotherAgentsHomeIsNotAlsoTheProject(t *testing.T) {
	t.Parallel()
	d := dirs.Dirs{Home: "home", User: "user", Project: "user", Cwd: "user"}
	if files := Find(d, CodexRules); len(files) != 1 || files[0].InProject() || !files[0].NeedsTrust() {
		t.Errorf("got %+v", files)
	}
}

func TestAMovedAgentIsFollowed(t *testing.T) {
	t.Parallel()
	d := dirs.Dirs{User: "user", Claude: "work"}
	got := append(HomePaths(d, ClaudeState), HomePaths(d, ClaudeSettings)...)
	if !slices.Equal(got, []string{filepath.Join("work", ".claude.json"), filepath.Join("work", "settings.json")}) {
		t.Errorf("got %q", got)
	}
}
