package sandbox

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/fspath"
)

func TestStateFoldersArePrunedByAgeAndSize(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	folders := map[string]struct {
		days, size int
		stays      bool
	}{
		"own": {0, 2 << 20, false}, "recent": {1, 600 << 10, true}, "older": {2, 600 << 10, false}, "small": {3, 1, true},
		"abandoned": {31, 1, false}, "in use": {32, 1, true},
	}
	for name, f := range folders {
		dir := filepath.Join(root, name)
		for _, err := range []error{
			os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "cache"), make([]byte, f.size), 0o600),
			os.WriteFile(dir+lockSuffix, nil, 0o600), os.Chtimes(dir+lockSuffix, time.Time{}, time.Now().AddDate(0, 0, -f.days)),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	use := stateUse{dir: filepath.Join(root, "own"), lock: flock.New(filepath.Join(root, "own"+lockSuffix))}
	other := flock.New(filepath.Join(root, "in use"+lockSuffix))
	defer other.Close()
	if use.lock.RLock() != nil || other.RLock() != nil {
		t.Fatal("cannot lock")
	}

	use.prune(1 << 20)
	if !fspath.Exists(use.dir) || len(foldersIn(root)) != 4 {
		t.Errorf("during the session the folders are %q", foldersIn(root))
	}
	use.end()
	for name, f := range folders {
		if fspath.Exists(filepath.Join(root, name)) != f.stays {
			t.Errorf("%s should stay: %v", name, f.stays)
		}
	}
}
