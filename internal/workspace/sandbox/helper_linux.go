package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
)

var mainCalled bool

// Main must be the first call in main, and in the TestMain of a package that
// runs commands. If this process was started as a helper, it serves and exits;
// otherwise it returns at once.
func Main() {
	mainCalled = true
	if len(os.Args) == 0 || os.Args[0] != helperName {
		return
	}
	// /proc/self shows the first thread, so no cell may take that one.
	runtime.LockOSThread()
	h := &helper{isolated: slices.Contains(os.Args, isolatedFlag), leaders: map[int]int{}, cells: map[cellKey]*cell{}, loopbacks: map[Profile]*loopback{}}
	h.journal.entries = map[int]*reply{}
	file := os.NewFile(controlFD, "control")
	control, err := net.FileConn(file)
	if err != nil {
		os.Exit(1)
	}
	file.Close()
	h.broken = h.setUp()
	ended := make(chan struct{})
	go func() {
		h.accept(control.(*net.UnixConn))
		close(ended)
	}()
	<-ended
	h.cleanUp()
	control.Close()
	os.Exit(0)
}

// helper is the process that starts commands. Its ordinary threads see the host
// as assay does. Namespaces, Landlock and seccomp all apply to single threads,
// so each [cell] has its own, and what they fork is confined from birth.
//
// Its goroutines do not recover, on purpose: after a panic a cell could be half
// built. The process ends instead, and its client reports that and starts another.
type helper struct {
	isolated bool
	broken   error // why no cell can be built
	children children
	journal  journal
	leaders  map[int]int // the first process of each command, by the command's ID

	mu        sync.Mutex
	cells     map[cellKey]*cell
	loopbacks map[Profile]*loopback
	overlays  overlays
	temps     []string
}

func (h *helper) setUp() error {
	// Caught and not ignored, because commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT, unix.SIGPIPE,
		unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSYS)
	// What assay's own parent left open must not reach commands.
	_ = unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	h.children.startReaping()
	err := errors.Join(
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), // commands run as the same user, and could trace it
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
	)
	if err != nil || !h.isolated {
		return err
	}
	if err := mount("", "/", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	// Read-only, because root may write to /proc/sys without any capability.
	return mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

func (h *helper) accept(control *net.UnixConn) {
	var message [1]byte
	rights := make([]byte, unix.CmsgSpace(4*4))
	for {
		_, n, _, _, err := control.ReadMsgUnix(message[:], rights)
		if err != nil || n == 0 {
			return
		}
		messages, err := unix.ParseSocketControlMessage(rights[:n])
		if err != nil {
			return
		}
		fds, err := unix.ParseUnixRights(&messages[0])
		if err != nil {
			return
		}
		conn := os.NewFile(uintptr(fds[0]), "request")
		finish := h.begin(conn, fds[1:])
		go func() {
			defer conn.Close()
			r, err := finish()
			if err != nil {
				r.Error = err.Error()
			}
			_ = json.NewEncoder(conn).Encode(r)
		}()
	}
}

// begin reads a request, and returns the rest of its work. A command is started
// here, before the next request is read, so that a stop always finds it.
func (h *helper) begin(conn *os.File, files []int) (finish func() (reply, error)) {
	var req request
	switch err := json.NewDecoder(conn).Decode(&req); {
	case err != nil:
		return func() (reply, error) { return reply{}, err }
	case req.Run != nil:
		return h.run(req.Run, files)
	case req.Build != nil:
		return func() (reply, error) { return h.build(req.Build.Cell, req.Build.Layout) }
	case req.Publish:
		return func() (reply, error) { return reply{Ports: h.publish()}, nil }
	}
	leader, started := h.leaders[req.Stop]
	return func() (reply, error) {
		if started {
			h.children.stop(leader)
		}
		return reply{}, nil
	}
}

func (h *helper) build(key cellKey, l layout) (_ reply, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.broken != nil {
		return reply{}, h.broken
	}
	var c *cell
	if h.isolated {
		c, err = h.isolatedCell(key.Profile, l)
	} else {
		c, err = h.landlockedCell(l)
	}
	if err != nil {
		return reply{}, err
	}
	if old := h.cells[key]; old != nil {
		old.retire()
	}
	h.cells[key] = c
	if !slices.Contains(h.temps, l.Temp) {
		h.temps = append(h.temps, l.Temp)
	}
	return reply{Uppers: h.overlays.uppers(), Supervised: c.supervisor.listener >= 0}, nil
}

// run starts a command, and returns the wait for its exit.
func (h *helper) run(req *runRequest, files []int) func() (reply, error) {
	started, lo, err := h.start(req, files)
	for _, file := range files {
		_ = unix.Close(file)
	}
	if err != nil {
		return func() (reply, error) { return reply{}, fmt.Errorf("the command could not start: %w", err) }
	}
	h.leaders[req.ID] = started.pid
	began := time.Now()
	return func() (reply, error) {
		status := <-started.exit
		r := h.journal.take(started.pid)
		r.Code, r.Others = exitCode(status), anyChild()
		if lo != nil {
			r.Ports = lo.refused()
			// The count is too dear for the shortest commands, unless they failed.
			r.NoRoute = (r.Code != 0 || time.Since(began) > 50*time.Millisecond) && lo.triedToLeave()
		}
		return r, nil
	}
}

func (h *helper) start(req *runRequest, files []int) (started child, lo *loopback, err error) {
	fork := func(null *os.File) (err error) {
		h.journal.mu.Lock() // so that the command's first call finds its entry
		defer h.journal.mu.Unlock()
		started, err = h.fork(req, append(files, int(null.Fd())))
		if err == nil {
			h.journal.entries[started.pid] = &reply{}
		}
		return err
	}
	if req.Profile == Unconfined && !h.isolated {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return child{}, nil, err
		}
		defer null.Close()
		err = fork(null)
		return started, nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.cells[cellKey{req.Profile, req.Paths.Checkout}]
	if c == nil {
		return child{}, nil, errors.New("the sandbox has not been set up")
	}
	if req.Refresh {
		h.overlays.refresh()
	}
	err = c.run(req.Paths, fork)
	return started, c.loopback, err
}

// fork starts the plain form of a command if it can. Otherwise the shell does what
// it can, or says in its usual words why it cannot.
func (h *helper) fork(req *runRequest, files []int) (child, error) {
	env, args, plain := lastOfEach(unpack(req.Env)), unpack(req.Args), unpack(req.Plain)
	if path := onPath(env, plain[0]); path != "" {
		// A shell tells each program its own path in this variable.
		if started, err := h.children.fork(path, plain, lastOfEach(append(slices.Clone(env), "_="+path)), string(req.Dir), files); err == nil {
			return started, nil
		}
	}
	return h.children.fork(args[0], args, env, string(req.Dir), files)
}

// onPath returns the first entry of a name in the folders of PATH. It gives up at a
// relative folder, which starts at the command's working directory and not at ours.
func onPath(env environ.Env, name string) string {
	for _, folder := range filepath.SplitList(env.Get("PATH")) {
		if name == "" || !filepath.IsAbs(folder) {
			break
		}
		if path := strings.TrimSuffix(folder, "/") + "/" + name; fspath.Exists(path) {
			return path
		}
	}
	return ""
}

// lastOfEach keeps the last value of each variable; programs disagree on which counts.
func lastOfEach(env []string) []string {
	seen := make(map[string]bool, len(env))
	slices.Reverse(env)
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
	slices.Reverse(env)
	return env
}

func (h *helper) publish() (ports []int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, lo := range h.loopbacks {
		ports = append(ports, lo.publish()...)
	}
	slices.Sort(ports)
	return ports
}

// cleanUp leaves h.mu locked, so that nothing more starts.
func (h *helper) cleanUp() {
	h.mu.Lock()
	h.children.stopAll()
	h.overlays.release()
	for _, temp := range h.temps {
		fspath.RemoveTree(temp)
	}
}
