package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// supervisor answers the system calls that a cell's seccomp filter holds, because
// the kernel cannot judge them by itself. It runs outside the cell.
//
// Where it can, it does the work itself, on its own copy of the arguments. A call
// that it only checks and then lets go on can be changed in between by another
// thread of the command. So that is never what keeps a command in its project.
type supervisor struct {
	layout
	listener int
	paths    atomic.Pointer[guarded]
	journal  *journal
	// sockets has the inodes of listeners that are known to be the commands' own.
	sockets sync.Map
}

// heldCall is struct seccomp_notif.
type heldCall struct {
	id        uint64
	pid, _    uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// proceed is the answer that lets the kernel carry a call out.
var proceed = errors.New("proceed") //nolint:revive,staticcheck // it is no failure

func (s *supervisor) control(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// guard takes up the paths of the newest command.
func (s *supervisor) guard(paths guarded) {
	if s.Linked {
		paths.Protected, paths.Hidden = slices.Concat(paths.Protected, fspath.ResolveAll(paths.Protected)), slices.Concat(paths.Hidden, s.hiddenInWork())
	}
	s.paths.Store(&paths)
}

// serve runs until the cell's last process has ended.
func (s *supervisor) serve() {
	var connecting sync.WaitGroup
	defer func() {
		connecting.Wait()
		_ = unix.Close(s.listener)
	}()
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		events := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(events, -1); err != nil {
			continue
		}
		if events[0].Revents&unix.POLLIN == 0 {
			return
		}
		c := new(heldCall)
		switch {
		case s.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)) != nil: // the caller has died
		case c.number == unix.SYS_CONNECT:
			connecting.Go(func() { s.answer(c, s.connect(c)) })
		default:
			s.answer(c, s.judgePaths(c))
		}
	}
}

// answer ends a call with an error, with success for nil, or lets it [proceed].
func (s *supervisor) answer(c *heldCall, err error) {
	response := struct {
		id, value uint64
		errno     int32
		flags     uint32
	}{id: c.id}
	if errno, isErrno := errors.AsType[unix.Errno](err); isErrno {
		response.errno = -int32(errno)
	} else if errors.Is(err, proceed) {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if err != nil {
		response.errno = -int32(unix.EPERM)
	}
	_ = s.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
}

// give puts a file among the caller's. With SECCOMP_ADDFD_FLAG_SEND that answers
// the call, and with SECCOMP_ADDFD_FLAG_SETFD it replaces the file at place.
func (s *supervisor) give(c *heldCall, fd int, how, place, flags uint32) error {
	request := struct {
		id                        uint64
		how, source, place, flags uint32
	}{c.id, how, uint32(fd), place, flags & unix.O_CLOEXEC}
	return s.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// read returns the caller's memory at address, up to size bytes of it.
func (c *heldCall) read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(int(c.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return data[:max(n, 0)], err
}

func (c *heldCall) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.pid)) + "/" + name }

// path returns the path in an argument as the supervisor can open it. It is not
// clean, as ".." may follow a link.
func (c *heldCall) path(at pathArgument) (string, error) {
	data, err := c.read(c.args[at.path], unix.PathMax)
	if err != nil {
		return "", err
	}
	data, _, _ = bytes.Cut(data, []byte{0})
	dir := unix.AT_FDCWD
	if at.dir != noArgument {
		dir = int(int32(c.args[at.dir]))
	}
	return c.absolute(dir, string(data)), nil
}

func (c *heldCall) absolute(dir int, path string) string {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return c.proc(rest)
	}
	switch {
	case filepath.IsAbs(path):
		return path
	case dir == unix.AT_FDCWD:
		return c.proc("cwd/") + path
	}
	return c.proc("fd/"+strconv.Itoa(dir)+"/") + path
}

// realPath returns where the kernel takes path to. follow says whether it follows
// a link at the end.
func realPath(path string, follow bool) string {
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	if fd, err := unix.Open(path, flags, 0); err == nil {
		defer func() { _ = unix.Close(fd) }()
		target, _ := os.Readlink(ownFile(fd))
		return target
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	path = filepath.Join(realPath(dir, true), name)
	if follow && fspath.Exists(path) { // a link that dangles
		return fspath.Resolve(path)
	}
	return path
}

func ownFile(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// saveGitConfig does git's rename of config.lock onto a protected config, if the
// change is harmless. The lock is git's own, so no change of the user's is lost.
func (s *supervisor) saveGitConfig(c *heldCall, file string) error {
	lock, err := os.OpenFile(file+".lock", os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer lock.Close()
	// It is written in place, since a rename would take its mount away.
	config, err := os.OpenFile(file, os.O_RDWR|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer config.Close()
	if info, err := lock.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxKeptFile {
		return unix.EPERM
	}
	after, afterErr := io.ReadAll(io.LimitReader(lock, maxKeptFile))
	before, beforeErr := io.ReadAll(config)
	if err := errors.Join(afterErr, beforeErr); err != nil {
		return err
	}
	harmless, wanted := judgeConfig(file, string(before), string(after))
	switch {
	case harmless:
		// Blank lines keep the file whole for a git that reads it before it is cut.
		_, err = config.WriteAt(slices.Concat(after, bytes.Repeat([]byte("\n"), max(len(before)-len(after), 0))), 0)
		if err != nil {
			return err
		}
		err = config.Truncate(int64(len(after)))
	case wanted == nil:
		return unix.EROFS
	default:
		// The call succeeds, so that an installer such as husky does the rest of its work.
		s.journal.note(c, func(r *reply) { r.GitSettings = appendNew(r.GitSettings, wanted...) })
	}
	return errors.Join(err, os.Remove(lock.Name()))
}

// journal keeps what the supervisors have refused to each running command.
type journal struct {
	mu      sync.Mutex
	entries map[int]*reply // by the command's session
}

// note tells every command of a caller that has left its own.
func (j *journal) note(c *heldCall, add func(*reply)) {
	session, _ := unix.Getsid(int(c.pid))
	j.mu.Lock()
	defer j.mu.Unlock()
	for leader, r := range j.entries {
		if leader == session || j.entries[session] == nil {
			add(r)
		}
	}
}

func (j *journal) take(leader int) reply {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer delete(j.entries, leader)
	return *j.entries[leader]
}

// appendNew keeps a list short, and free of repeats.
func appendNew[T comparable](list []T, items ...T) []T {
	const most = 16
	for _, item := range items {
		if len(list) < most && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// commandsHold reports whether a process below the helper has an open file that
// passes a test. The test gets the file's entry in /proc, and its link.
func commandsHold(caller uint32, test func(entry, link string) bool) bool {
	holds := func(pid int) bool {
		return slices.ContainsFunc(entriesOf(fmt.Sprintf("/proc/%d/fd", pid)), func(entry string) bool {
			link, _ := os.Readlink(entry)
			return test(entry, link)
		})
	}
	if holds(int(caller)) {
		return true
	}
	byParent := processes()
	for queue := slices.Clone(byParent[os.Getpid()]); len(queue) > 0; queue = queue[1:] {
		if holds(queue[0].pid) {
			return true
		}
		queue = append(queue, byParent[queue[0].pid]...)
	}
	return false
}
