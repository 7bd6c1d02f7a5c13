package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// maxSessions is how many sessions of one project can have overlays at once.
const maxSessions = 16

// overlays let commands read the user's caches and toolchains, and write to the project's own
// layer above them. All cells share them, so that what an install fetched is
// there for the build.
type overlays struct {
	dir  string
	lock *os.File
	// merged has, for each cache that was tried, its overlay or else "".
	merged map[string]string
}

// mount returns the caches that have an overlay.
func (o *overlays) mount(l layout) (overlaid []string) {
	for _, dir := range outermost(l.layered()) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !o.claim(l.State) {
			continue
		}
		merged, tried := o.merged[dir]
		if !tried {
			sum := sha256.Sum256([]byte(dir))
			layers := filepath.Join(o.dir, fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:4]))
			// It fails on some file systems; the folder is then read-only, or starts empty.
			if mountAboveFirst(dir, layers) == nil || mountOverlay(layers, dir) == nil {
				merged = filepath.Join(layers, "merged")
			}
			o.merged[dir] = merged
		}
		if merged != "" {
			overlaid = append(overlaid, dir)
		}
	}
	return overlaid
}

// uppers returns the private layer of each overlay.
func (o *overlays) uppers() map[string]string {
	uppers := map[string]string{}
	for dir, merged := range o.merged {
		if merged != "" {
			uppers[dir] = filepath.Join(filepath.Dir(merged), "upper")
		}
	}
	return uppers
}

// claim locks a folder for the layers: two overlays must not share one.
func (o *overlays) claim(state string) bool {
	for n := 1; o.lock == nil && state != "" && n <= maxSessions; n++ {
		dir := filepath.Join(state, "overlay-"+strconv.Itoa(n))
		_ = os.MkdirAll(dir, 0o700)
		lock, err := os.Open(dir)
		if err != nil {
			return false
		}
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			o.dir, o.lock, o.merged = dir, lock, map[string]string{}
		} else {
			lock.Close()
		}
	}
	return o.lock != nil
}

func mountOverlay(layers string, lowers ...string) error {
	upper, work, merged := filepath.Join(layers, "upper"), filepath.Join(layers, "work"), filepath.Join(layers, "merged")
	fspath.RemoveTree(filepath.Join(work, "work"))
	if err := errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o700), os.MkdirAll(merged, 0o700)); err != nil {
		return err
	}
	// Without volatile, the helper's exit would sync the whole disk.
	const format = "userxattr,volatile,upperdir=%s,workdir=%s,lowerdir=%s"
	var opened []string
	for _, layer := range append([]string{upper, work}, lowers...) {
		dir, err := os.Open(layer)
		if err != nil {
			return err
		}
		defer dir.Close()
		opened = append(opened, fmt.Sprintf("/proc/self/fd/%d", dir.Fd())) // a name could hold a comma
	}
	return mount("overlay", merged, unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf(format, opened[0], opened[1], strings.Join(opened[2:], ":")))
}

// refresh makes the overlays forget what they know of the real caches, above
// all that a file is missing.
func (o *overlays) refresh() {
	for _, merged := range o.merged {
		if merged != "" {
			_ = mount("", merged, unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV, "")
		}
	}
}

// release frees the layers for the next session. It removes the kernel's work
// folders, which their owner could not.
func (o *overlays) release() {
	for _, merged := range o.merged {
		if merged != "" {
			fspath.RemoveTree(filepath.Join(filepath.Dir(merged), "work", "work"))
		}
	}
	o.lock.Close()
}
