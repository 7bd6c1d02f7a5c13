package trust

import (
	"os"
	"path/filepath"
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

func project(t *testing.T) dirs.Dirs {
	root := t.TempDir()
	return dirs.Dirs{Cwd: root, Project: root, Home: t.TempDir()}
}

func put(t *testing.T, d dirs.Dirs, name, text string) Status {
	t.Helper()
	must(t, atomicfile.Write(d.Abs(name), []byte(text)))
	status, err := Check(d)
	must(t, err)
	return status
}

func TestWhatOnlyTightensNeedsNoTrust(t *testing.T) {
	t.Parallel()
	d := project(t)
	put(t, d, ".assay/bash-deny", "curl")
	put(t, d, ".mcp.json", `{"mcpServers": {}}`)
	if s := put(t, d, ".assay/settings.json", `{"mode": "ask", "confirmEdits": true}`); !s.Trusted || s.Items != nil {
		t.Errorf("got %+v", s)
	}
}

func TestEachItemAsksOnceAndAgainWhenChanged(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		".assay/hooks/stop/VALUE": "#!/bin/sh\n",
		".assay/hooks/stop/x":     "#!/bin/sh\nVALUE\n",
		".assay/models.json":      `[{"id": "m", "headers": {"a": "VALUE"}}]`,
		".assay/settings.json":    `{"allow": ["VALUE"]}`,
		".mcp.json":               `{"mcpServers": {"a": {"command": "VALUE"}}}`,
	} {
		d := project(t)
		check := func(value string) Status {
			return put(t, d, strings.ReplaceAll(name, "VALUE", value), strings.ReplaceAll(text, "VALUE", value))
		}
		first := check("one")
		must(t, first.Grant(d))
		same, changed := check("one"), check("two")
		if first.Trusted || len(first.Items) != 1 || !same.Trusted || changed.Trusted || !changed.Changed {
			t.Errorf("%s: %+v, then %+v, then %+v", name, first, same, changed)
		}
		// An answer is about what was shown, not what is there by then.
		must(t, first.Grant(d))
		if check("two").Trusted {
			t.Errorf("%s: a change during the question was trusted", name)
		}
		must(t, changed.Decline(d))
		if no, again := check("two"), check("three"); no.Trusted || !no.Declined || again.Declined {
			t.Errorf("%s: after a no: %+v, then %+v", name, no, again)
		}
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	t.Parallel()
	d := project(t)
	put(t, d, ".assay/hooks/stop/x", "")
	must(t, os.MkdirAll(filepath.Dir(recordPath(d)), 0o700))
	must(t, os.WriteFile(recordPath(d), []byte(`{"version": 2}`), 0o600))
	if s, err := Check(d); s.Trusted || err == nil || !strings.Contains(err.Error(), "newer assay") {
		t.Errorf("got %+v, %v", s, err)
	}
}
