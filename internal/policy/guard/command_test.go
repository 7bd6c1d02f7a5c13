package guard

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

func TestSettingsDecideWhetherACommandAsks(t *testing.T) {
	t.Parallel()
	unconfined := []config.AllowRule{{Prefix: "deploy", Escalate: toFull}}
	for _, c := range []struct {
		name, line, escalate string
		prepare              func(*world)
		asks                 bool
	}{
		{"the network is open", "make", toNetwork, func(w *world) { w.Settings.Sandbox.Network = true }, false},
		{"the network opens no more", "make", toFull, func(w *world) { w.Settings.Sandbox.Network = true }, true},
		{"full covers the network", "deploy", toNetwork, func(w *world) { w.Settings.Allow = unconfined }, false},
		{"any rule covers the sandbox", "deploy", "", func(w *world) {
			w.Mode, w.Settings.Allow = Ask, []config.AllowRule{{Prefix: "deploy", Escalate: toNetwork}}
		}, false},
		{"a redirection is an edit", "make > log", "", func(w *world) {
			w.Mode, w.Allow, w.Settings.ConfirmEdits = Ask, []string{"make"}, true
		}, true},
		{"a build folder elsewhere", "rm -r ../other/node_modules", "", func(*world) {}, true},
	} {
		w := newWorld(t)
		c.prepare(w)
		if _, err := w.guard().Command(t.Context(), c.line, c.escalate); err != nil || (w.asked != nil) != c.asks {
			t.Errorf("%s: got %v after %q", c.name, err, w.reasons())
		}
	}
}

func TestAnUnknownSandboxCountsAsNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Strength = nil
	if profile, err := w.guard().Command(t.Context(), "make", ""); err != nil || profile != sandbox.Unconfined || len(w.asked) != 1 {
		t.Errorf("got profile %d (%v) after %q", profile, err, w.reasons())
	}
}

func TestTheRemedyNamesTheEscalation(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Ask = nil
	const want = `"allow": [{"prefix": "npm install", "escalate": "network"}] in settings.json`
	if _, err := w.guard().Command(t.Context(), "npm install", toNetwork); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestQuotedTextStaysTextInAShell(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"a b": `"a b"`, "$(id)": `'$(id)'`, "it's `id`": "'it'\\''s `id`'"} {
		if got := quote(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAProjectCannotSoftenABuiltInRule(t *testing.T) {
	t.Parallel()
	for file, softens := range map[string]bool{"~/.assay/bash-deny": true, ".assay/bash-deny": false} {
		w := newWorld(t)
		w.write(file, "!rm-rf\n")
		var warnings []string
		w.Warn = func(text string) { warnings = append(warnings, text) }
		if _, err := w.guard().Command(t.Context(), "rm -rf src", ""); (err == nil) != softens || (warnings == nil) != softens {
			t.Errorf("%s: got %v, and the warnings %q", file, err, warnings)
		}
	}
}
