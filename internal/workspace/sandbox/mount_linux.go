package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// mount mounts a new file system of a kind, or with no kind changes a mount.
func mount(kind, target string, flags uintptr, options string) error {
	return pathError("mount", target, unix.Mount(kind, target, kind, flags, options))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// tree is a copy of a file or folder, with the mounts below it, that can be
// attached elsewhere.
type tree struct{ *os.File }

// cloneTree copies a link itself, not what it points to.
func cloneTree(path string, readOnly bool) (tree, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return tree{}, pathError("open_tree", path, err)
	}
	t := tree{os.NewFile(uintptr(fd), path)}
	if readOnly {
		if err := t.setReadOnly(unix.AT_RECURSIVE); err != nil {
			t.Close()
			return tree{}, err
		}
	}
	return t, nil
}

func (t tree) setReadOnly(flags uint) error {
	return pathError("mount_setattr", t.Name(), unix.MountSetattr(int(t.Fd()), "", unix.AT_EMPTY_PATH|flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

func setReadOnly(path string, flags uint) error {
	return pathError("mount_setattr", path, unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

// attach makes the target first if it is missing.
func (t tree) attach(target string) error {
	if !fspath.Exists(target) {
		info, err := t.Stat()
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if info.IsDir() {
			err = os.Mkdir(target, 0o755)
		} else {
			err = os.WriteFile(target, nil, 0o444)
		}
		if err != nil {
			return err
		}
	}
	return pathError("move_mount", target, unix.MoveMount(int(t.Fd()), "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

func bind(source, target string, readOnly bool) error {
	t, err := cloneTree(source, readOnly)
	if err != nil {
		return err
	}
	defer t.Close()
	return t.attach(target)
}
