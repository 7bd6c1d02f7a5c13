package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func homeFile(d dirs.Dirs) string    { return filepath.Join(d.Home, "settings.json") }
func projectFile(d dirs.Dirs) string { return filepath.Join(d.Config(), "settings.json") }

// withFiles returns a home and a project that have these settings files.
func withFiles(t *testing.T, home, project string) dirs.Dirs {
	t.Helper()
	d := dirs.Dirs{Home: t.TempDir(), Project: t.TempDir()}
	must(t, atomicfile.Write(homeFile(d), []byte(home)))
	must(t, atomicfile.Write(projectFile(d), []byte(project)))
	return d
}

func loaded(t *testing.T, d dirs.Dirs, trusted bool) Settings {
	t.Helper()
	s, _, err := Load(d, trusted)
	must(t, err)
	return s
}

func TestWhatLoosensWaitsForTrust(t *testing.T) {
	t.Parallel()
	const home = `{"tools": false, "confirmEdits": true}`
	for _, c := range []struct{ name, project string }{
		{"sandbox.passEnv", `{"sandbox": {"passEnv": ["OPENAI_API_KEY"]}}`},
		{"sandbox.writable", `{"sandbox": {"writable": ["~"]}}`},
		{"sandbox.ports", `{"sandbox": {"ports": [5432]}}`},
		{"sandbox.sockets", `{"sandbox": {"sockets": ["db.sock"]}}`},
		{"sandbox.network", `{"sandbox": {"network": true}}`},
		{"allow", `{"allow": ["make"]}`},
		{"mode", `{"mode": "FULL"}`},
		{"tools", `{"tools": true}`},
		{"confirmEdits", `{"confirmEdits": false}`},
		{"maxRounds", `{"maxRounds": 999}`},
		{"loopKiller.maxRepeats", `{"loopKiller": {"maxRepeats": 0}}`},
		{"loopKiller.maxRepeats", `{"loopKiller": {"maxRepeats": 9}}`},
		{"provider", `{"provider": "other"}`},
		{"model", `{"model": "other"}`},
		{"providers.openai", `{"providers": {"openai": {"base": "https://other.test"}}}`},
		{"mcpServers.a", `{"mcpServers": {"a": {"command": "x"}}}`},
	} {
		without, d := loaded(t, withFiles(t, home, ""), false), withFiles(t, home, c.project)
		if got := loaded(t, d, false); !reflect.DeepEqual(got, without) {
			t.Errorf("%s took effect without trust: %+v", c.project, got)
		}
		if reflect.DeepEqual(loaded(t, d, true), without) {
			t.Errorf("%s had no effect with trust", c.project)
		}
		if held := Loosening(d, projectFile(d)); len(held) != 1 || !strings.HasPrefix(held[0], c.name+": ") {
			t.Errorf("%s: the user would be shown %q", c.project, held)
		}
	}
}

func TestWhatTightensNeedsNoTrust(t *testing.T) {
	t.Parallel()
	d := withFiles(t, `{"sandbox": {"network": true, "hidden": ["a"]}}`, `{
		"mode": "ask", "tools": false, "confirmEdits": true, "maxRounds": 5, "loopKiller": {"maxRepeats": 2},
		"sandbox": {"network": false, "hidden": ["b", "a"]}}`)
	want := Defaults()
	want.Mode, want.Tools, want.ConfirmEdits, want.MaxRounds, want.MaxRepeats = "ask", false, true, 5, 2
	want.Sandbox.Hidden = []string{"a", "b"}
	got, held := loaded(t, d, false), Loosening(d, projectFile(d))
	want.Entries = got.Entries
	if !reflect.DeepEqual(got, want) || held != nil {
		t.Errorf("got %+v, with %q held back", got, held)
	}
}

func TestOnlyHomeHoldsGrantsAndConsent(t *testing.T) {
	t.Parallel()
	d := withFiles(t, "", "")
	must(t, SaveAllow(d, AllowRule{Prefix: "make"}))
	must(t, Save(d, func(e *Editable) { e.KeyConsent = []string{"KEY to other.test"} }))
	if got := loaded(t, d, false); len(got.Allow) != 1 || len(got.KeyConsent) != 1 {
		t.Errorf("from home: %+v", got)
	}
	if got := loaded(t, dirs.Dirs{Home: d.Home, Project: t.TempDir()}, false); got.Allow != nil {
		t.Errorf("another project got %v", got.Allow)
	}
	must(t, os.Rename(homeFile(d), projectFile(d)))
	if got := loaded(t, d, true); !reflect.DeepEqual(got, Defaults()) {
		t.Errorf("from the project: %+v", got)
	}
}

func TestAFileAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	if got := loaded(t, withFiles(t, "\ufeff{\r\n// why\r\n\"Mode\": \"Plan\",\r\n} // end", "\n"), false); got.Mode != "plan" {
		t.Errorf("got the mode %q", got.Mode)
	}
}

func TestABadFileIsNamedWithItsFault(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"version": 2}`:   "newer assay",
		`{"mode": "yolo"}`: `unknown mode "yolo"`,
		`{"allow": [" "]}`: "needs a command prefix",
		`{"allow": [{"prefix": "a", "escalate": "root"}]}`: "may have",
		`{"thinking": "lots"}`:                             "lots",
		`{"sandbox": {"ports": [0]}}`:                      "is not a port",
		`{"sandbox": {"ports": [70000]}}`:                  "is not a port",
		"{\n\"maxRounds\": \"9\"}":                         `line 2, column 16: "maxRounds" must be a whole number`,
	} {
		d := withFiles(t, "", text)
		if _, _, err := Load(d, false); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), projectFile(d)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestANumberOutOfRangeIsCorrectedWithAWarning(t *testing.T) {
	t.Parallel()
	s, warnings, err := Load(withFiles(t, `{"maxParallelTools": 99}`, ""), false)
	if err != nil || s.MaxParallelTools != 16 || len(warnings) != 1 {
		t.Errorf("got %d, %q, %v", s.MaxParallelTools, warnings, err)
	}
}

func TestSavingKeepsWhatTheUserWrote(t *testing.T) {
	t.Parallel()
	d := withFiles(t, "{\n// my note\n\"unknown\": 1}", "")
	for range 2 {
		must(t, SavePort(d, 5432))
	}
	text, err := os.ReadFile(homeFile(d))
	must(t, err)
	if ports := loaded(t, d, false).Sandbox.Ports; !slices.Equal(ports, []int{5432}) || !strings.Contains(string(text), "my note") || !strings.Contains(string(text), "unknown") {
		t.Errorf("the ports are %v, from %s", ports, text)
	}
}

func TestAFileThatCannotBeReadIsNotOverwritten(t *testing.T) {
	t.Parallel()
	for _, before := range []string{`{"mode": `, `{"version": 2}`} {
		d := withFiles(t, before, "")
		err := SaveHost(d, "a.test")
		if after, _ := os.ReadFile(homeFile(d)); err == nil || string(after) != before {
			t.Errorf("%s became %s (%v)", before, after, err)
		}
	}
}
