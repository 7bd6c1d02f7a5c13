package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// The Landlock libraries restrict a whole process; a helper needs one thread at
// a time.

// The versions of Landlock that brought what is used here.
const (
	landlockRefer    = 2 // before it, no file could be renamed into another folder
	landlockTruncate = 3
	landlockScopes   = 6
)

const (
	readFile  = unix.LANDLOCK_ACCESS_FS_READ_FILE
	writeFile = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeTree = writeFile | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	makeDevice = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// landlockABI returns 0 if there is no Landlock.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// restrictWrites lets the calling thread write only below writable.
func restrictWrites(writable []string, hostNetwork bool) error {
	var scopes uint64
	if hostNetwork {
		scopes = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET // they belong to the network, and X11 listens on one
	}
	return restrict(writeTree|makeDevice, scopes, writable, nil)
}

// restrictAll has Landlock do what it can of the work of mounts and namespaces.
func restrictAll(l layout) error {
	writable := append(under("/dev", "null", "zero", "full", "tty", "shm", "ptmx", "pts/ptmx"), l.Home)
	// Devices, because root could read hidden files from the disk's.
	hidden := slices.Concat(fspath.ResolveAll(l.Hidden), fspath.ResolveAll(l.Blank), []string{"/dev", l.User})
	readable := slices.Concat(allBut("/", hidden), under("/dev", "random", "urandom"), fspath.ResolveAll(l.Configs), l.Plain, under(l.State, "blank"))
	for _, path := range l.shown() {
		readable = append(readable, allBut(path, hidden)...)
	}
	writable = append(writable, l.sharedTemp("/tmp")...)
	return restrict(writeTree|makeDevice|readFile, unix.LANDLOCK_SCOPE_SIGNAL|unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET,
		append(writable, l.Writable...), readable)
}

// allBut returns the paths that together hold all of root but the hidden ones:
// Landlock can only grant.
func allBut(root string, hidden []string) (paths []string) {
	if slices.Contains(hidden, root) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(path string) bool { return fspath.Within(root, path) }) {
		return []string{root}
	}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			paths = append(paths, allBut(filepath.Join(root, entry.Name()), hidden)...)
		}
	}
	return paths
}

func restrict(handled, scopes uint64, writable, readable []string) error {
	abi := landlockABI()
	if abi < landlockTruncate {
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi < landlockScopes {
		scopes = 0
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled, Scoped: scopes}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for _, path := range writable {
		grant(ruleset, path, handled&(writeTree|readFile))
	}
	for _, path := range readable {
		grant(ruleset, path, readFile)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// grant grants nothing for a path that cannot be opened.
func grant(ruleset uintptr, path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		access &= readFile | writeFile
		fd, err = unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	_ = unix.Close(fd)
}
