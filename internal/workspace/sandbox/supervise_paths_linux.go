package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Landlock can only grant, so it cannot close one path inside the project.
// Without mounts the supervisor does that, and gives commands their terminals.

// pathUse is what a system call does with its paths.
type pathUse int

const (
	opens   pathUse = iota // its flags, which follow the path, tell whether to write
	alters                 // what a link at the end leads to
	relinks                // the entry itself: to make, link or remove it
	makesFolder
	renames
)

const noArgument = -1

// pathArgument has the places of a path among a call's arguments, and of the folder at which it starts.
type pathArgument struct{ dir, path int }

type pathCall struct {
	number uint32
	use    pathUse
	paths  []pathArgument
}

// pathCalls are the system calls that can read or change a file by its name.
var pathCalls = append([]pathCall{
	{unix.SYS_OPENAT, opens, []pathArgument{{0, 1}}},
	{unix.SYS_TRUNCATE, alters, []pathArgument{{noArgument, 0}}},
	{unix.SYS_FCHMODAT, alters, []pathArgument{{0, 1}}},
	{unix.SYS_FCHMODAT2, alters, []pathArgument{{0, 1}}},
	{unix.SYS_UNLINKAT, relinks, []pathArgument{{0, 1}}},
	{unix.SYS_MKDIRAT, makesFolder, []pathArgument{{0, 1}}},
	{unix.SYS_MKNODAT, relinks, []pathArgument{{0, 1}}},
	{unix.SYS_SYMLINKAT, relinks, []pathArgument{{1, 2}}},
	{unix.SYS_LINKAT, relinks, []pathArgument{{0, 1}, {2, 3}}},
	{unix.SYS_RENAMEAT2, renames, []pathArgument{{0, 1}, {2, 3}}},
}, olderPathCalls...)

const writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

func (s *supervisor) judgePaths(c *heldCall) error {
	call := pathCalls[slices.IndexFunc(pathCalls, func(call pathCall) bool { return call.number == c.number })]
	guard := s.paths.Load()
	var paths []string
	for _, argument := range call.paths {
		path, err := c.path(argument)
		if name := filepath.Base(path); (call.use == makesFolder || call.use == renames) && slices.Contains(s.Watched, name) {
			s.journal.note(c, func(r *reply) { r.Made = appendMissing(r.Made, []string{name}) })
		}
		switch {
		case !s.Linked && (err != nil || !strings.HasSuffix(strings.TrimSuffix(path, ".lock"), "/config")):
			return proceed // the mounts decide
		case err != nil:
			return err
		}
		paths = append(paths, realPath(path, call.use == opens || call.use == alters))
	}
	if call.use == renames && paths[0] == paths[1]+".lock" && slices.Contains(guard.GitConfigs, paths[1]) {
		return s.saveGitConfig(c, paths[1])
	}
	if !s.Linked {
		return proceed
	}
	flags := uint32(c.args[call.paths[0].path+1])
	if call.use == opens && filepath.Dir(paths[0]) == "/dev/pts" && filepath.Base(paths[0]) != "ptmx" {
		return s.openTerminal(c, paths[0], flags)
	}
	for _, path := range paths {
		holds := func(inner string) bool { return fspath.Within(path, inner) && fspath.Exists(inner) }
		switch {
		case fspath.WithinAny(guard.Hidden, path):
			return unix.EACCES
		case call.use == opens && flags&writingFlags == 0:
		case call.use == makesFolder && fspath.Exists(path):
			return unix.EEXIST // as mkdir -p expects
		case fspath.WithinAny(guard.Protected, path):
			return unix.EROFS
		case call.use == renames && (slices.ContainsFunc(guard.Protected, holds) || slices.ContainsFunc(guard.Hidden, holds)):
			return unix.EBUSY
		}
	}
	return proceed
}

// openTerminal opens a terminal whose other end a command holds. To grant all of
// /dev/pts would let commands read what the user types.
func (s *supervisor) openTerminal(c *heldCall, path string, flags uint32) error {
	isOtherEnd := func(entry, link string) bool {
		if filepath.Base(link) != "ptmx" {
			return false
		}
		info, _ := os.ReadFile(strings.Replace(entry, "/fd/", "/fdinfo/", 1))
		return strings.Contains(string(info), "tty-index:\t"+filepath.Base(path)+"\n")
	}
	if !commandsHold(c.pid, isOtherEnd) {
		return unix.EACCES
	}
	fd, err := unix.Open(path, int(flags&(unix.O_ACCMODE|unix.O_NONBLOCK))|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	return s.give(c, fd, unix.SECCOMP_ADDFD_FLAG_SEND, 0, flags)
}
