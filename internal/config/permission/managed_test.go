package permission

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func TestManagedRulesHold(t *testing.T) {
	t.Parallel()
	d := dirs.Dirs{Cwd: t.TempDir(), Home: t.TempDir(), Managed: t.TempDir()}
	d.Project = d.Cwd
	if err := os.CopyFS(d.Managed, fstest.MapFS{
		"managed-settings.json":           {Data: []byte(denying("Bash(curl:*)"))},
		"managed-settings.d/10-ops.json":  {Data: []byte(denying("Bash(kubectl:*)"))},
		"managed-settings.d/.hidden.json": {Data: []byte(denying("Bash(ls:*)"))},
	}); err != nil {
		t.Fatal(err)
	}
	r, err := Load(d, config.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	check(t, "the managed rules", "curl, kubectl", "ls", func(command string) bool {
		_, denied := r.Deny.Commands.Match(command)
		return denied
	})
}
