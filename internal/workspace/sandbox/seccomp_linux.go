package sandbox

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallRules closes the ways out that neither namespaces nor Landlock cover.
// The filter is written out here because the libraries for it build tables of
// every system call at each start of the program.
type syscallRules struct {
	// tracing allows debuggers. It takes Landlock to keep them inside their cell.
	tracing bool
	// shared says that the command has the host's sockets and mounts. Then each
	// connection and each change to a path is held for the [supervisor], and with
	// reads each opening of a file. Otherwise only renames and new folders are.
	shared, reads bool
	// hostNetwork lets a shared cell open datagram sockets, which need no connection.
	hostNetwork bool
}

// auditArch returns 0 for a processor that the filter is not written for: it
// takes a little-endian one without socketcall.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	case "riscv64":
		return unix.AUDIT_ARCH_RISCV64
	case "loong64":
		return unix.AUDIT_ARCH_LOONGARCH64
	}
	return 0
}

// Offsets in struct seccomp_data, of the low half for arguments.
const (
	callNumber, callArch, arguments, argumentSize = 0, 4, 16, 8

	x32Bit = 1 << 30
)

type filter []unix.SockFilter

func (f filter) load(offset uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (f filter) argument(n int) filter { return f.load(uint32(arguments + n*argumentSize)) }

func (f filter) end(action uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action})
}

// when runs body, which must end the filter, if the loaded value passes a test against k.
func (f filter) when(test uint16, k uint32, body filter) filter {
	return append(append(f, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}), body...)
}

func (f filter) program() *unix.SockFprog { return &unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]} }

// install returns the file on which held calls arrive. A process can have only one
// such filter, so below another supervisor it returns -1, and holds nothing.
func (r syscallRules) install() (listener int, err error) {
	// Without SPEC_ALLOW, kernels before 5.16 slow every command down to guard it against itself.
	const usual, listening = unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	for _, flags := range []uintptr{listening | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, listening, usual} {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(r.filter(flags != usual).program())))
		switch {
		case errno != 0:
			err = errno
		case flags == usual:
			return -1, nil
		default:
			return int(fd), nil
		}
	}
	return -1, err
}

func allow() filter { return filter{}.end(unix.SECCOMP_RET_ALLOW) }

func fail(errno unix.Errno) filter { return filter{}.end(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// flagged does then if an argument has one of the flags, and else allows the call.
func flagged(argument int, flags uint32, then filter) filter {
	return append(filter{}.argument(argument).when(unix.BPF_JSET, flags, then), allow()...)
}

func (r syscallRules) filter(supervised bool) filter {
	deny, missing := fail(unix.EPERM), fail(unix.ENOSYS)
	f := filter{}.load(callNumber).when(unix.BPF_JSET, x32Bit, missing)
	// The kernel's keyring holds credentials; io_uring opens sockets unseen.
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		f = f.when(unix.BPF_JEQ, call, missing)
	}
	if !r.tracing {
		for _, call := range []uint32{unix.SYS_PTRACE, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD} {
			f = f.when(unix.BPF_JEQ, call, deny)
		}
	}
	f = r.limitSockets(f, supervised)
	if supervised {
		f = r.hold(f)
	}
	// Calls of another instruction set have other numbers.
	return slices.Concat(filter{}.load(callArch),
		filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch(), Jt: 1}}.end(unix.SECCOMP_RET_KILL_PROCESS), f, allow())
}

// limitSockets leaves out the families that no namespace holds, such as AF_VSOCK.
// In a shared cell it leaves only sockets that reach nothing without connect.
func (r syscallRules) limitSockets(f filter, supervised bool) filter {
	deny := fail(unix.EPERM)
	local, internet := allow(), allow()
	if r.shared {
		// Of the kinds, only SOCK_DGRAM and its alias SOCK_RAW have this bit.
		local = flagged(1, unix.SOCK_DGRAM, deny)
		f = f.when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, local)
		if !r.hostNetwork {
			const notStream = 0xf &^ unix.SOCK_STREAM
			internet = filter{}.argument(1).when(unix.BPF_JSET, notStream, deny).
				argument(2).when(unix.BPF_JEQ, 0, allow()).when(unix.BPF_JEQ, unix.IPPROTO_TCP, allow()).end(deny[0].K)
			// Fast Open connects as it sends.
			f = f.when(unix.BPF_JEQ, unix.SYS_SENDTO, flagged(3, unix.MSG_FASTOPEN, deny)).
				when(unix.BPF_JEQ, unix.SYS_SENDMSG, flagged(2, unix.MSG_FASTOPEN, deny)).
				when(unix.BPF_JEQ, unix.SYS_SENDMMSG, flagged(3, unix.MSG_FASTOPEN, deny))
		}
		if !supervised {
			local = deny
			if !r.hostNetwork {
				internet = deny
			}
		}
	}
	routes := filter{}.argument(2).when(unix.BPF_JEQ, unix.NETLINK_ROUTE, allow()).end(deny[0].K)
	if !r.shared {
		routes = allow()
	}
	return f.when(unix.BPF_JEQ, unix.SYS_SOCKET, filter{}.argument(0).
		when(unix.BPF_JEQ, unix.AF_UNIX, local).when(unix.BPF_JEQ, unix.AF_INET, internet).
		when(unix.BPF_JEQ, unix.AF_INET6, internet).when(unix.BPF_JEQ, unix.AF_NETLINK, routes).end(deny[0].K))
}

func (r syscallRules) hold(f filter) filter {
	held := filter{}.end(unix.SECCOMP_RET_USER_NOTIF)
	for _, call := range pathCalls {
		switch {
		case r.shared && call.use == opens && !r.reads:
			f = f.when(unix.BPF_JEQ, call.number, flagged(call.paths[0].path+1, writingFlags, held))
		case r.shared || call.use == renames || call.use == makesFolder:
			f = f.when(unix.BPF_JEQ, call.number, held)
		}
	}
	if !r.shared {
		return f
	}
	// Programs fall back from these two to the calls that are held.
	missing := fail(unix.ENOSYS)
	return f.when(unix.BPF_JEQ, unix.SYS_CONNECT, held).when(unix.BPF_JEQ, unix.SYS_OPENAT2, missing).
		when(unix.BPF_JEQ, unix.SYS_IOCTL, append(filter{}.argument(1).when(unix.BPF_JEQ, unix.TIOCGPTPEER, missing), allow()...))
}
