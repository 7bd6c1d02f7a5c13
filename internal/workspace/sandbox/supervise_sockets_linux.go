package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Without namespaces, commands share the host's loopback and its Unix sockets.
// The supervisor makes each connection for them, and only to a listener that one
// of them holds, or that the user has opened.

func (s *supervisor) connect(c *heldCall) error {
	size := int(int32(c.args[2]))
	if size < 2 || size > unix.SizeofSockaddrAny+16 {
		return unix.EINVAL
	}
	address, err := c.read(c.args[1], size)
	if err != nil || len(address) < size {
		return unix.EFAULT
	}
	family := int(binary.NativeEndian.Uint16(address))
	switch family {
	case unix.AF_INET, unix.AF_INET6:
		err = s.permitAddress(c, family, address)
	case unix.AF_UNIX:
		if size > 2 && address[2] == 0 {
			err = s.permitSocket(c, "@"+strings.ReplaceAll(string(address[3:]), "\x00", "@"))
			break
		}
		// The connection goes through the open file, whatever becomes of its name.
		name, _, _ := bytes.Cut(address[2:], []byte{0})
		fd, openErr := unix.Open(c.absolute(unix.AT_FDCWD, string(name)), unix.O_PATH|unix.O_CLOEXEC, 0)
		if openErr != nil {
			return openErr
		}
		defer func() { _ = unix.Close(fd) }()
		path, _ := os.Readlink(ownFile(fd))
		address, err = append(address[:2:2], ownFile(fd)+"\x00"...), s.permitSocket(c, path)
	}
	if err != nil {
		return err
	}
	return s.connectFor(c, family, address)
}

func (s *supervisor) permitAddress(c *heldCall, family int, address []byte) error {
	from, to := 4, 8
	if family == unix.AF_INET6 {
		from, to = 8, 24
	}
	if len(address) < to {
		return unix.EINVAL
	}
	ip, _ := netip.AddrFromSlice(address[from:to])
	port := int(binary.BigEndian.Uint16(address[2:]))
	switch ip = ip.Unmap(); {
	case s.Network:
		return nil
	case !ip.IsLoopback() && !ip.IsUnspecified():
		s.journal.note(c, func(r *reply) { r.NoRoute = true })
		return unix.ENETUNREACH
	case slices.Contains(s.Ports, port) || s.commandsListen(c, listeners()[port]):
		return nil
	}
	s.journal.note(c, func(r *reply) { r.Ports = appendNew(r.Ports, port) })
	return unix.ECONNREFUSED
}

// permitSocket takes a resolved path, or an abstract name as /proc spells it.
func (s *supervisor) permitSocket(c *heldCall, path string) error {
	if slices.Contains(fspath.ResolveAll(s.Sockets), path) {
		return nil
	}
	const accepting = "00010000"
	var inodes []string
	table, _ := os.ReadFile("/proc/self/net/unix")
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 8 || fields[3] != accepting {
			continue
		}
		// A socket that was bound by a relative name, or renamed, is known only by its last part.
		bound := strings.Join(fields[7:], " ")
		own := fspath.WithinAny(s.Writable, path) || fspath.Within(s.Home, path)
		if bound == path || filepath.Base(bound) == filepath.Base(path) && (own && !filepath.IsAbs(bound) || fspath.Resolve(bound) == path) {
			inodes = append(inodes, fields[6])
		}
	}
	if !s.commandsListen(c, inodes) {
		return unix.ECONNREFUSED
	}
	return nil
}

// commandsListen reports whether there are such sockets, and commands hold them all.
func (s *supervisor) commandsListen(c *heldCall, inodes []string) bool {
	for _, inode := range inodes {
		if _, known := s.sockets.Load(inode); known {
			continue
		}
		if !commandsHold(c.pid, func(_, link string) bool { return link == "socket:["+inode+"]" }) {
			return false
		}
		s.sockets.Store(inode, true)
	}
	return len(inodes) > 0
}

// connectFor connects the caller's socket. Containers forbid taking it, and there
// a new one takes its place, without the options that were set on it.
func (s *supervisor) connectFor(c *heldCall, family int, address []byte) error {
	place := int(int32(c.args[0]))
	dial := func(fd int) error {
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
			return errno
		}
		return nil
	}
	fd, err := takeFile(int(procNumber(c.proc("status"), "Tgid:", 10)), place)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
		return dial(fd)
	}
	if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOSYS) {
		return err
	}
	if s.Network && family != unix.AF_UNIX {
		return proceed // it may be no stream
	}
	flags := uint32(procNumber(c.proc("fdinfo/"+strconv.Itoa(place)), "flags:", 8))
	fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	if err := errors.Join(dial(fd), unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	return s.give(c, fd, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(place), flags)
}

// takeFile returns a copy of another process's open file.
func takeFile(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(process) }()
	return unix.PidfdGetfd(process, fd, 0)
}

// procNumber returns the number that follows a label in a file of /proc.
func procNumber(file, label string, base int) uint64 {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), "\n"+label)
	digits, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseUint(strings.TrimSpace(digits), base, 64)
	return n
}
