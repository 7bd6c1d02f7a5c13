package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// A mount goes when the host renames another file onto its place, as each write
// by git config does, and new secrets and sockets appear. So before each command
// the view is checked, and covered again where it is bare.

// bareSpot is a path that needs a mask, or with no mask to become read-only.
type bareSpot struct {
	path, mask string
	// tracked says that git may track it.
	tracked bool
}

func inspect(path string, flags int) (info unix.Statx_t, found bool) {
	err := unix.Statx(unix.AT_FDCWD, path, flags|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_MNT_ID, &info)
	return info, err == nil
}

type fileID struct{ device, inode uint64 }

func identify(info unix.Statx_t) fileID {
	return fileID{unix.Mkdev(info.Dev_major, info.Dev_minor), info.Ino}
}

func isMount(info unix.Statx_t) bool { return info.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 }

func (v *view) isMask(info unix.Statx_t) bool {
	return identify(info).device == v.masks || slices.Contains(v.gitMasks, identify(info))
}

// uncovered only looks, so that it can run on the spawner.
func (v *view) uncovered(paths guarded) (bare []bareSpot) {
	for _, path := range paths.Protected {
		info, found := inspect(path, unix.AT_SYMLINK_NOFOLLOW)
		if found && info.Mode&unix.S_IFMT == unix.S_IFLNK {
			if !isMount(info) {
				bare = append(bare, bareSpot{path: path})
			}
			path = fspath.Resolve(path)
			_, found = inspect(path, 0)
		}
		var volume unix.Statfs_t
		if found && (unix.Statfs(path, &volume) != nil || volume.Flags&unix.ST_RDONLY == 0) {
			bare = append(bare, bareSpot{path: path})
		}
	}
	for _, path := range slices.Concat(v.Hidden, paths.Hidden) {
		if info, found := inspect(path, 0); found && !v.isMask(info) && info.Mnt_id != v.tmp {
			bare = append(bare, bareSpot{fspath.Resolve(path), maskFor(info), fspath.WithinAny(v.Near[1:], path)})
		}
	}
	for _, path := range v.Blank {
		if info, found := inspect(path, 0); found && !isMount(info) {
			bare = append(bare, bareSpot{path: fspath.Resolve(path), mask: maskFile})
		}
	}
	for _, path := range hostSockets() {
		info, found := inspect(path, 0)
		if !found || info.Mode&unix.S_IFMT != unix.S_IFSOCK || v.isMask(info) || info.Mnt_id == v.tmp {
			continue
		}
		// Commands that have the host's network have their own sockets on its list too.
		path = fspath.Resolve(path)
		if own := fspath.Within(v.Temp, path) || v.Network && fspath.WithinAny(v.Writable, path); !own && !slices.Contains(fspath.ResolveAll(v.Sockets), path) {
			bare = append(bare, bareSpot{path: path, mask: maskFile})
		}
	}
	return bare
}

// hostSockets returns the paths that the host's Unix sockets were bound to.
func hostSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/self/net/unix")
	for line := range strings.Lines(string(table)) {
		if at := strings.Index(line, " /"); at >= 0 {
			paths = append(paths, strings.TrimSuffix(line[at+1:], "\n"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (v *view) cover(bare []bareSpot) error {
	for _, spot := range bare {
		source := spot.mask
		if source == "" {
			source = spot.path
		} else if spot.tracked {
			source = maskFromGit(spot)
		}
		err := errors.Join(v.pinAbove(spot.path), v.pinAbove(fspath.Resolve(spot.path)), bind(source, spot.path, true))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && fspath.Exists(spot.path) {
			return err
		}
		if info, found := inspect(spot.path, 0); found && spot.tracked && err == nil {
			v.gitMasks = append(v.gitMasks, identify(info))
		}
	}
	return nil
}

// pinAbove mounts each writable folder above path onto itself. A mount point
// cannot be renamed, so path cannot be moved away and made anew.
func (v *view) pinAbove(path string) error {
	dir := filepath.Dir(path)
	if dir == path || !fspath.WithinAny(v.writable, dir) {
		return nil
	}
	if err := v.pinAbove(dir); err != nil {
		return err
	}
	if info, found := inspect(dir, unix.AT_SYMLINK_NOFOLLOW); !found || isMount(info) || v.isMask(info) {
		return nil
	}
	return bind(dir, dir, false)
}
