package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/procnet"
)

// loopback is a network with nothing in it but itself, and the relays between
// its ports and the host's.
type loopback struct {
	thread    thread // inside; a socket stays in the network where it was opened
	namespace *os.File
	// taps see the resets with which closed ports answer, for IPv4 and IPv6.
	taps [2]int
	// strays is the last count of [loopback.triedToLeave].
	strays string
	// inward are the relays from the host to servers inside; outward the reverse.
	inward, outward relays
}

func newLoopback() (*loopback, error) {
	lo := &loopback{thread: newThread(), inward: relays{}, outward: relays{}}
	err := lo.thread.do(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return os.NewSyscallError("unshare", err)
		}
		lo.taps = [2]int{openTap(unix.AF_INET, ipv4Header), openTap(unix.AF_INET6, 0)}
		lo.strays = countStrays()
		lo.namespace, err = os.Open("/proc/thread-self/ns/net")
		return errors.Join(err, os.NewSyscallError("starting the loopback", bringUp("lo")))
	})
	if err != nil {
		close(lo.thread)
	}
	return lo, err
}

func bringUp(device string) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request, err := unix.NewIfreq(device)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// ipv4Header is what comes before the TCP header on a raw IPv4 socket.
const ipv4Header = 20

// openTap returns a socket that gets the start of each refusal of a connection,
// the only segment whose sequence number is 0. It tells which port a command
// wanted even if the command does not. Without a tap there is only a poorer hint.
func openTap(family int, tcpAt uint32) int {
	fd, err := unix.Socket(family, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.IPPROTO_TCP)
	if err != nil {
		return -1
	}
	refusals := filter{}.load(tcpAt+4).when(unix.BPF_JEQ, 0, filter{}.end(tcpAt+2)).end(0)
	if unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, refusals.program()) != nil {
		_ = unix.Close(fd)
		return -1
	}
	return fd
}

// refused returns the ports that have refused a connection since the last call.
func (lo *loopback) refused() (ports []int) {
	var segment [ipv4Header + 2]byte
	for _, tap := range lo.taps {
		for range 1000 {
			n, err := unix.Read(tap, segment[:])
			if err != nil || n < 2 {
				break
			}
			if port := int(binary.BigEndian.Uint16(segment[n-2:])); !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// triedToLeave reports whether, since the last call, a command has tried an address
// outside or a name server that is not there.
func (lo *loopback) triedToLeave() (tried bool) {
	_ = lo.thread.do(func() error {
		strays := countStrays()
		tried, lo.strays = strays != lo.strays, strays
		return nil
	})
	return tried
}

// countStrays returns the kernel's counts of packets that had nowhere to go, in the
// calling thread's network.
func countStrays() string {
	counts := []string{strconv.FormatUint(procNumber("/proc/thread-self/net/snmp6", "Ip6OutNoRoutes", 10), 10)}
	table, _ := os.ReadFile("/proc/thread-self/net/snmp")
	// Each line of names is followed by one of values.
	for pair := range slices.Chunk(strings.Split(string(table), "\n"), 2) {
		values := strings.Fields(pair[len(pair)-1])
		for i, name := range strings.Fields(pair[0]) {
			if (name == "OutNoRoutes" || name == "NoPorts") && i < len(values) {
				counts = append(counts, values[i])
			}
		}
	}
	return strings.Join(counts, " ")
}

// letThrough makes ports inside lead to the same ports on the host.
func (lo *loopback) letThrough(ports []int) {
	_ = lo.thread.do(func() error {
		lo.outward.set(ports, dialLoopback)
		return nil
	})
}

// publish makes the host's ports lead to the servers inside, where they are free.
func (lo *loopback) publish() []int {
	var ports []int
	_ = lo.thread.do(func() error {
		ports = slices.DeleteFunc(slices.Collect(maps.Keys(listeners())), func(port int) bool { return lo.outward[port] != nil })
		return nil
	})
	lo.inward.set(ports, func(port int) (conn net.Conn, err error) {
		err = lo.thread.do(func() (err error) {
			conn, err = dialLoopback(port)
			return err
		})
		return conn, err
	})
	return slices.Collect(maps.Keys(lo.inward))
}

// listeners returns the inodes of the TCP listeners in the calling thread's network, by port.
func listeners() map[int][]string { return procnet.Listeners("/proc/thread-self") }

func loopbackAddresses(port int) []*net.TCPAddr {
	return []*net.TCPAddr{{IP: net.IPv4(127, 0, 0, 1), Port: port}, {IP: net.IPv6loopback, Port: port}}
}

// dialLoopback opens its socket on the calling thread, as net.Dial may not.
func dialLoopback(port int) (_ net.Conn, err error) {
	for _, address := range loopbackAddresses(port) {
		var conn *net.TCPConn
		conn, err = net.DialTCP("tcp", nil, address)
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// relays are listeners, by port.
type relays map[int][]net.Listener

// set listens on exactly ports, in the calling thread's network, but for those
// that are taken.
func (r relays) set(ports []int, dial func(port int) (net.Conn, error)) {
	for port, open := range r {
		if !slices.Contains(ports, port) {
			closeAll(open)
			delete(r, port)
		}
	}
	for _, port := range ports {
		if r[port] != nil {
			continue
		}
		for _, address := range loopbackAddresses(port) {
			listener, err := net.ListenTCP("tcp", address)
			if errors.Is(err, unix.EADDRINUSE) {
				// Taking the other address would divert some of the owner's clients.
				closeAll(r[port])
				delete(r, port)
				break
			}
			if err == nil {
				r[port] = append(r[port], listener)
				go relay(listener, func() (net.Conn, error) { return dial(port) })
			}
		}
	}
}

func closeAll(open []net.Listener) {
	for _, listener := range open {
		listener.Close()
	}
}

// relay joins each connection to one from dial, until the listener is closed.
func relay(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			far, err := dial()
			if err != nil {
				return
			}
			defer far.Close()
			sent := make(chan struct{})
			go func() {
				pour(far, near)
				close(sent)
			}()
			pour(near, far)
			<-sent
		}()
	}
}

// pour copies to the end, and passes the end on.
func pour(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.(interface{ CloseWrite() error }).CloseWrite()
}
