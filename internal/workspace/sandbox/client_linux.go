package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// closeWait bounds the wait for a helper to end its processes and clean up.
const closeWait = 2 * time.Second

var errHelperGone = errors.New("the process that runs commands was killed; the next command starts a new one")

// client is assay's end of one helper.
type client struct {
	control *os.File
	gone    chan struct{}
	built   map[cellKey]layout
	started int // commands so far
}

func startHelper(isolated bool) (*client, error) {
	if !mainCalled {
		return nil, errors.New("this program does not call sandbox.Main")
	}
	control, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	childEnd := os.NewFile(uintptr(theirs), "control")
	defer childEnd.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{helperName}, Dir: "/",
		// With more, its idle threads would spin while the command wants the processor.
		Env:         []string{"GOMAXPROCS=1"},
		ExtraFiles:  []*os.File{childEnd},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if isolated {
		cmd.Args = append(cmd.Args, isolatedFlag)
		isolate(cmd.SysProcAttr)
	}
	if err := cmd.Start(); err != nil {
		control.Close()
		return nil, err
	}
	c := &client{control: control, gone: make(chan struct{}), built: map[cellKey]layout{}}
	// However this ends, the client learns of it through gone.
	parallel.Start(func() error {
		defer func() { _ = cmd.Wait() }()
		defer close(c.gone)
		_, err := io.Copy(io.Discard, control) // the helper sends nothing here
		return err
	})
	return c, nil
}

// isolate asks for the helper's namespaces. Those of the network are the
// helper's to make, for the profiles that need one.
func isolate(attr *syscall.SysProcAttr) {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if os.Geteuid() == 0 {
		// All ids, or root could not chown, and tar x would fail.
		attr.UidMappings = allIDs("/proc/self/uid_map")
		attr.GidMappings, _ = groupIDs()
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
		return
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE,
		unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, // an overlay acts with its mounter's rights
	}
}

func allIDs(mapFile string) (ids []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(mapFile)
	for line := range strings.Lines(string(text)) {
		var id, outer, size int
		if _, err := fmt.Sscan(line, &id, &outer, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: id, HostID: id, Size: size})
		}
	}
	return ids
}

func socketPair(kind int) (ours *os.File, theirs int, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, 0, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "helper"), fds[1], nil
}

// alive is false for a nil client too.
func (c *client) alive() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.gone:
		return false
	default:
		return true
	}
}

// send returns the connection on which the reply will come.
func (c *client) send(req request, files ...*os.File) (*os.File, error) {
	text, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	conn, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	fds := []int{theirs}
	for _, file := range files {
		fds = append(fds, int(file.Fd())) // Fd makes it blocking, as programs expect
	}
	// What the socket can hold goes in first, so that the helper wakes only once.
	early := min(len(text), 32<<10)
	_, err = conn.Write(text[:early])
	if err == nil {
		err = c.withControl(func(fd int) error {
			return unix.Sendmsg(fd, []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
		})
	}
	_ = unix.Close(theirs)
	if err == nil && early < len(text) {
		_, err = conn.Write(text[early:])
	}
	if err != nil {
		conn.Close()
		return nil, errHelperGone
	}
	return conn, nil
}

func (c *client) withControl(use func(fd int) error) error {
	raw, err := c.control.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Write(func(fd uintptr) bool {
		useErr = use(int(fd))
		return !errors.Is(useErr, unix.EAGAIN)
	})
	return errors.Join(err, useErr)
}

func receive(conn *os.File) (r reply, err error) {
	defer conn.Close()
	if json.NewDecoder(conn).Decode(&r) != nil {
		return r, errHelperGone
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

// call makes a request, and waits for its reply.
func (c *client) call(req request) (reply, error) {
	conn, err := c.send(req)
	if err != nil {
		return reply{}, err
	}
	return receive(conn)
}

// run does not wait to hear that the command has started: waking for that would
// take the processor from it. A failure to start comes from [Process.Wait].
func (c *client) run(command Command, req runRequest) (*Process, error) {
	c.started++
	req.ID, req.Profile, req.Dir = c.started, command.Profile, []byte(command.Dir)
	req.Args, req.Plain, req.Env = pack(command.Args), pack(command.Plain), pack(command.Env)
	files := []*os.File{command.Output, cmp.Or(command.Errors, command.Output)}
	if command.Input != nil {
		files = append(files, command.Input)
	}
	conn, err := c.send(request{Run: &req}, files...)
	if err != nil {
		return nil, err
	}
	return &Process{
		wait: func() (Exit, error) {
			r, err := receive(conn)
			return Exit{Code: r.Code, GitSettings: r.GitSettings, noRoute: r.NoRoute, refused: r.Ports, made: r.Made, others: r.Others}, err
		},
		stop: func() { _, _ = c.call(request{Stop: req.ID}) }, // a helper that is gone has nothing to stop
	}, nil
}

// close has the helper end its processes, and waits for that but not for the
// kernel to take its namespaces apart. The client may be nil.
func (c *client) close() {
	if c == nil {
		return
	}
	_ = c.withControl(func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
	select {
	case <-c.gone:
	case <-time.After(closeWait):
	}
	c.control.Close()
}
