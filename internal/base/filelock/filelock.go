// Package filelock lets several assays read, change and write one file in turn.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	patience = 30 * time.Second
	retry    = 5 * time.Millisecond
)

// With runs update while it holds the lock for path. The lock is a file beside
// path, since path itself is replaced by each write. Folders that it needs get
// mode 0700.
func With(path string, update func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	if _, err := lock.TryLockContext(ctx, retry); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another assay has held %s for %s; end it and try again", lock.Path(), patience)
	} else if err != nil {
		return err
	}
	return errors.Join(update(), lock.Unlock())
}
