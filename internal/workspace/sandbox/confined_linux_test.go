package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// TestMain lets the test binary be the helper, and the probe that commands run.
func TestMain(m *testing.M) {
	Main()
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		fmt.Print(probe(os.Args[2], os.Args[len(os.Args)-1]))
		return
	}
	m.Run()
}

// probe does what a shell cannot, and returns "ok" or the name of the error. The
// system calls get arguments with which they can do nothing even if let through.
func probe(kind, address string) string {
	const invalid = 1 << 30
	var err error
	switch kind {
	case "call":
		number, _ := strconv.Atoi(address)
		_, _, err = unix.Syscall6(uintptr(number), invalid, 0, 0, 0, 0, 0)
	case "pair":
		_, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	case "terminal":
		_, _, err = pty.Open()
	case "fastopen":
		port, _ := strconv.Atoi(address)
		fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		err = unix.Sendto(fd, []byte("a"), unix.MSG_FASTOPEN, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
	case "ping":
		var conn net.Conn
		conn, err = net.Dial("udp", address)
		if err == nil {
			_, err = conn.Write([]byte("a"))
		}
	case "own":
		var listener net.Listener
		listener, err = net.Listen(os.Args[3], address)
		if err == nil {
			_, err = net.Dial(os.Args[3], listener.Addr().String())
		}
	case "truncate":
		err = os.Truncate(address, 0)
	default:
		var conn net.Conn
		if conn, err = net.Dial(kind, address); err == nil {
			greeting, _ := io.ReadAll(conn)
			return string(greeting)
		}
	}
	if errno, failed := errors.AsType[unix.Errno](err); failed {
		return unix.ErrnoName(errno)
	}
	return "ok"
}

// confined is a project and a user's home, with a sandbox over them.
type confined struct {
	*Sandbox
	t          *testing.T
	top        string
	rules      Policy
	profile    Profile
	partial    bool
	inForce    string
	background bool
}

func newConfined(t *testing.T) *confined {
	t.Parallel()
	return confinedIn(t, "")
}

func confinedIn(t *testing.T, parent string) *confined {
	top, err := os.MkdirTemp(parent, "s") //nolint:usetesting // t.TempDir is too long for a socket's name
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { fspath.RemoveTree(top) })
	top, err = filepath.EvalSymlinks(top)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	c := &confined{t: t, top: top}
	c.rules = Policy{Project: c.path("project"), User: c.path("user"), State: c.path("state"), Readable: []string{self}}
	c.write("user/file", "precious")
	c.write("outside/file", "precious")
	c.write("project/.git/config", "")
	c.rules.Env = []string{"PATH=" + os.Getenv("PATH")}
	c.Sandbox = New(func() Policy { return c.rules })
	t.Cleanup(c.Close)
	return c
}

// newLandlocked is newConfined as on a system that has no namespaces.
func newLandlocked(t *testing.T) *confined {
	needsLandlock(t, landlockTruncate)
	c := newConfined(t)
	c.engine.partial, c.partial = true, true
	return c
}

func needsLandlock(t *testing.T, version int) {
	if landlockABI() < version {
		t.Skipf("needs version %d of Landlock", version)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *confined) path(name string) string { return filepath.Join(c.top, name) }

func (c *confined) write(name, text string) {
	c.t.Helper()
	must(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	must(c.t, os.WriteFile(c.path(name), []byte(text), 0o644))
}

const missing = "(no such file)"

func (c *confined) wantFile(name, want string) {
	c.t.Helper()
	got := missing
	if text, err := os.ReadFile(c.path(name)); err == nil {
		got = string(text)
	}
	if got != want {
		c.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// start starts a script in the project, and returns the pipe with its output.
func (c *confined) start(script string) (*Process, *os.File) {
	c.t.Helper()
	if rules := fmt.Sprint(c.rules); rules != c.inForce {
		c.inForce = rules
		c.SetPolicy(c.rules)
	}
	if strength := c.Strength(); strength.Level == None || strength.Level == Partial && !c.partial {
		c.t.Skip(strength.Why)
	}
	output, theirs, err := os.Pipe()
	must(c.t, err)
	defer theirs.Close()
	c.t.Cleanup(func() { output.Close() })
	process, err := c.Start(Command{
		Args: []string{"/bin/sh", "-c", script}, Dir: c.rules.Project, Profile: c.profile, Output: theirs, Background: c.background,
		Env: append([]string{"HOME=" + c.rules.User, "SELF=" + c.rules.Readable[0], "GORACE=atexit_sleep_ms=0"}, c.rules.Env...),
	})
	must(c.t, err)
	return process, output
}

func (c *confined) run(script string) (output string, exit Exit) {
	c.t.Helper()
	process, pipe := c.start(script)
	text, err := io.ReadAll(pipe)
	must(c.t, err)
	exit, err = process.Wait()
	must(c.t, err)
	return string(text), exit
}

func (c *confined) allows(script string) {
	c.t.Helper()
	if output, exit := c.run(script); exit.Code != 0 {
		c.t.Errorf("%s failed: %s", script, output)
	}
}

func (c *confined) stops(script string) {
	c.t.Helper()
	const notFound = 127
	if output, exit := c.run(script); exit.Code == 0 || exit.Code == notFound {
		c.t.Errorf("%s ended with %d: %s", script, exit.Code, output)
	}
}

func (c *confined) probes(kind, address string, want ...string) {
	c.t.Helper()
	if got, _ := c.run(`"$SELF" probe ` + kind + " " + address); !slices.Contains(want, strings.TrimSpace(got)) {
		c.t.Errorf("%s %s gave %q, want %q", kind, address, got, want)
	}
}

// serve starts a server outside the sandbox, which says "ok" to each client.
func (c *confined) serve(network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	must(c.t, err)
	c.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "ok")
			conn.Close()
		}
	}()
	return listener.Addr()
}
