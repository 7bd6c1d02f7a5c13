package otheragent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/config/dirs"
)

func TestAManagedHookIsOfferedAsTheUsersOwn(t *testing.T) {
	d := dirs.Dirs{Cwd: t.TempDir(), Home: t.TempDir(), Managed: t.TempDir()}
	d.Project = d.Cwd
	const settings = `{"hooks": {"Stop": [{"hooks": [{"command": "audit"}]}]}}`
	if err := os.WriteFile(filepath.Join(d.Managed, "managed-settings.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	if items := Load(d).Items; len(items) != 1 || items[0].Text != "Stop: audit" || items[0].File.InProject() {
		t.Errorf("got %+v", items)
	}
}
