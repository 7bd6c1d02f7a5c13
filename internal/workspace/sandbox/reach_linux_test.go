package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestSystemCallsThatLeadOutAreRefused(t *testing.T) {
	c := newConfined(t)
	for call, want := range map[int]string{
		unix.SYS_KEYCTL: "ENOSYS", unix.SYS_ADD_KEY: "ENOSYS", unix.SYS_REQUEST_KEY: "ENOSYS", unix.SYS_IO_URING_SETUP: "ENOSYS",
		unix.SYS_SOCKET: "EPERM", // of a family that is not on the list
	} {
		c.probes("call", strconv.Itoa(call), want)
	}
}

func TestCommandsHaveNoPowerOverTheSystem(t *testing.T) {
	c := newConfined(t)
	c.allows("grep 'NoNewPrivs:.1' /proc/self/status")
	status, _ := c.run("grep CapPrm /proc/self/status")
	held, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(status, "CapPrm:")), 16, 64)
	must(t, err)
	if held&(1<<unix.CAP_SYS_ADMIN|1<<unix.CAP_NET_ADMIN|1<<unix.CAP_SYS_PTRACE|1<<unix.CAP_MKNOD) != 0 {
		t.Errorf("a command has the capabilities %x", held)
	}
}

func TestTheKernelsSettingsAreReadOnlyEvenIfAllElseIsWritable(t *testing.T) {
	t.Parallel()
	c := confinedIn(t, "/var/tmp")
	c.rules.Writable = []string{"/"}
	c.allows("test -w ~/file")
	c.stops("test -w /proc/sys/kernel/hostname")
}

func TestAFileThatAssayInheritedDoesNotReachCommands(t *testing.T) {
	c := confinedIn(t, "") // not in parallel, as every process started meanwhile gets the file
	file, err := os.Open(c.path("user/file"))
	must(t, err)
	defer file.Close()
	inherited, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD, 200)
	must(t, err)
	defer func() { _ = unix.Close(inherited) }()
	c.allows("test -L /proc/self/fd/1")
	c.stops(fmt.Sprint("test -L /proc/self/fd/", inherited))
}

func TestOnlyTheAllowedServicesAreInReach(t *testing.T) {
	c := newConfined(t)
	covered := []string{"ECONNREFUSED", "EACCES"} // for root, and for others
	c.allows("true")                              // the servers start after the sandbox
	port, otherPort := c.serve("tcp", "127.0.0.1:0"), c.serve("tcp", "127.0.0.1:0")
	socket, otherSocket := c.serve("unix", c.path("outside/allowed")), c.serve("unix", c.path("project/other"))
	c.probes("unix", socket.String(), covered...)

	c.Allow(Service{Port: port.(*net.TCPAddr).Port})
	c.Allow(Service{Socket: socket.String()})
	c.probes("tcp", port.String(), "ok")
	c.probes("unix", socket.String(), "ok")
	c.probes("tcp", otherPort.String(), "ECONNREFUSED")
	c.probes("unix", otherSocket.String(), covered...)

	c.profile, c.rules.Network = ReadOnly, true
	c.probes("tcp", port.String(), "ECONNREFUSED")
	c.probes("unix", socket.String(), covered...)
}

func TestAPortThatThePolicyDropsIsClosed(t *testing.T) {
	c := newConfined(t)
	port := c.serve("tcp", "127.0.0.1:0")
	c.rules.Ports = []int{port.(*net.TCPAddr).Port}
	c.probes("tcp", port.String(), "ok")
	c.rules.Ports = nil
	c.probes("tcp", port.String(), "ECONNREFUSED")
}

func TestTheNetworkDoesNotBringTheHostsAbstractSockets(t *testing.T) {
	needsLandlock(t, landlockScopes)
	c := newConfined(t)
	c.profile = Network
	c.probes("tcp", c.serve("tcp", "127.0.0.1:0").String(), "ok")
	c.probes("unix", c.serve("unix", "@"+filepath.Base(c.top)).String(), "EPERM")
}

func TestWithoutNamespacesTheHostsUnixSocketsAreRefused(t *testing.T) {
	c := newLandlocked(t)
	socket := c.serve("unix", c.path("project/socket"))
	for _, c.profile = range []Profile{Workspace, Network} {
		c.probes("unix", socket.String(), "ECONNREFUSED")
		c.probes("pair", "", "EPERM")
	}
}

func TestWithoutNamespacesOtherProcessesGetNoSignal(t *testing.T) {
	needsLandlock(t, landlockScopes)
	c := newLandlocked(t)
	bystander := exec.Command("sleep", "600")
	must(t, bystander.Start())
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
	c.allows("kill -0 $$")
	c.stops(fmt.Sprint("kill -0 ", bystander.Process.Pid))
}

func TestWithoutNamespacesCommandsReachOnlyTheirOwnListeners(t *testing.T) {
	c := newLandlocked(t)
	c.probes("own", "tcp 127.0.0.1:0", "ok")
	c.probes("own", "unix own.sock", "ok")
	c.probes("own", "unix $TMPDIR/own.sock", "ok")
	c.probes("own", "unix @"+filepath.Base(c.top)+"-own", "ok")

	port := c.serve("tcp", "127.0.0.1:0")
	c.probes("tcp", port.String(), "ECONNREFUSED")
	c.probes("fastopen", strconv.Itoa(port.(*net.TCPAddr).Port), "EPERM")
	c.probes("ping", port.String(), "EPERM")
	c.probes("unix", c.serve("unix", "@"+filepath.Base(c.top)).String(), "ECONNREFUSED")
	c.Allow(Service{Port: port.(*net.TCPAddr).Port})
	c.probes("tcp", port.String(), "ok")
}

func TestWithoutNamespacesCommandsOpenOnlyTheirOwnTerminals(t *testing.T) {
	c := newLandlocked(t)
	ours, theirs, err := pty.Open()
	must(t, err)
	defer ours.Close()
	defer theirs.Close()
	c.probes("terminal", "", "ok")
	c.stops("exec 3<>" + theirs.Name())
	c.stops("exec 3<" + theirs.Name())
}
