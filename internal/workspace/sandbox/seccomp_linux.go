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
	// families are the kinds of socket that may be opened.
	families []uint32
	// tracing allows debuggers. It takes Landlock to keep them inside their cell.
	tracing bool
}

// usualFamilies leaves out those that no namespace holds, such as AF_VSOCK.
func usualFamilies() []uint32 {
	return []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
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
	callNumber, callArch, firstArgument, secondArgument = 0, 4, 16, 24

	x32Bit = 1 << 30
)

type filter []unix.SockFilter

func (f filter) load(offset uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (f filter) end(action uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action})
}

// when runs body, which must end the filter, if the loaded value passes a test against k.
func (f filter) when(test uint16, k uint32, body filter) filter {
	return append(append(f, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}), body...)
}

func (f filter) program() *unix.SockFprog { return &unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]} }

func (r syscallRules) install() error {
	const denied = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	allow, deny := filter{}.end(unix.SECCOMP_RET_ALLOW), filter{}.end(denied)
	missing := filter{}.end(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))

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
	sockets := filter{}.load(firstArgument)
	for _, family := range r.families {
		sockets = sockets.when(unix.BPF_JEQ, family, allow)
	}
	f = f.when(unix.BPF_JEQ, unix.SYS_SOCKET, sockets.end(denied))
	if !slices.Contains(r.families, unix.AF_UNIX) {
		// One end of a datagram pair can send to any named socket. Of the kinds, only
		// SOCK_DGRAM and its alias SOCK_RAW have this bit.
		f = f.when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, filter{}.load(secondArgument).when(unix.BPF_JSET, unix.SOCK_DGRAM, deny).end(unix.SECCOMP_RET_ALLOW))
	}
	// Calls of another instruction set have other numbers.
	f = filter{}.load(callArch).when(unix.BPF_JEQ, auditArch(), f.end(unix.SECCOMP_RET_ALLOW)).end(unix.SECCOMP_RET_KILL_PROCESS)

	// Without the flag, kernels before 5.16 slow every command down to guard it against itself.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(f.program())))
	if errno != 0 {
		return errno
	}
	return nil
}
