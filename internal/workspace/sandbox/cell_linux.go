package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// thread runs functions on one thread of the system, which ends when the
// channel is closed. The runtime never reuses or clones such a thread, so what
// is done to it stays there.
type thread chan func()

func newThread() thread {
	t := make(thread)
	go func() {
		runtime.LockOSThread()
		for f := range t {
			f()
		}
	}()
	return t
}

func (t thread) do(f func() error) error {
	done := make(chan error, 1)
	t <- func() { done <- f() }
	return <-done
}

// cell is a layout in force.
type cell struct {
	// spawner is confined, and forks the commands.
	spawner thread
	// null is the input of most commands. It is opened in the cell's view, where
	// not even root can change its mode.
	null *os.File
	// supervisor has no listener if the kernel gave none.
	supervisor *supervisor

	// The rest is nil without namespaces. keeper shares the spawner's view, and
	// renews its mounts, which Landlock forbids to the spawner.
	keeper   thread
	view     *view
	loopback *loopback // nil too if the cell has the host's network
}

func (h *helper) newCell(l layout) *cell {
	return &cell{spawner: newThread(), supervisor: &supervisor{layout: l, listener: -1, journal: &h.journal}}
}

func (h *helper) isolatedCell(profile Profile, l layout) (_ *cell, err error) {
	c := h.newCell(l)
	c.keeper, c.view = newThread(), &view{layout: l}
	defer func() {
		if err != nil {
			c.retire()
		}
	}()
	if !l.Network {
		// It outlasts the cell, so that running servers stay in reach when the layout changes.
		if h.loopbacks[profile] == nil {
			lo, err := newLoopback()
			if err != nil {
				return nil, err
			}
			h.loopbacks[profile] = lo
		}
		c.loopback = h.loopbacks[profile]
		c.loopback.letThrough(l.Ports)
	}
	overlaid := h.overlays.mount(l)

	var mounts *os.File
	err = c.keeper.do(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return os.NewSyscallError("unshare", err)
		}
		mounts, err = os.Open("/proc/thread-self/ns/mnt")
		if err != nil {
			return err
		}
		return c.view.build(overlaid, &h.overlays)
	})
	defer mounts.Close()
	if err != nil {
		return nil, err
	}
	return c, c.spawner.do(func() error {
		err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(int(mounts.Fd()), unix.CLONE_NEWNS))
		if err == nil && c.loopback != nil {
			err = unix.Setns(int(c.loopback.namespace.Fd()), unix.CLONE_NEWNET)
		}
		if err != nil {
			return os.NewSyscallError("setns", err)
		}
		// Behind the mounts Landlock is a second line, which old kernels go without.
		hasLandlock := landlockABI() >= landlockRefer
		rules := func() error { return nil }
		if hasLandlock {
			rules = func() error {
				return restrictWrites(append([]string{"/dev", "/tmp", l.User}, c.view.writable...), l.Network)
			}
		}
		return c.confine(rules, syscallRules{tracing: hasLandlock})
	})
}

// landlockedCell confines as far as is possible without namespaces.
func (h *helper) landlockedCell(l layout) (*cell, error) {
	c := h.newCell(l)
	calls := syscallRules{tracing: true, shared: true, reads: l.WatchReads, hostNetwork: l.Network}
	err := c.spawner.do(func() error { return c.confine(func() error { return restrictAll(l) }, calls) })
	if err != nil {
		c.retire()
	}
	return c, err
}

// confine confines the calling thread for good.
func (c *cell) confine(landlock func() error, calls syscallRules) (err error) {
	c.null, err = os.Open(os.DevNull)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if err := landlock(); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	c.supervisor.listener, err = calls.install()
	if err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	if c.supervisor.listener >= 0 {
		go c.supervisor.serve()
	}
	return os.NewSyscallError("capset", dropCapabilities())
}

// dropCapabilities leaves root what it needs to handle files as root, and
// others nothing. With no_new_privs, no exec brings the rest back.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var kept uint32
	if os.Geteuid() == 0 {
		kept = sets[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
			1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_KILL | 1<<unix.CAP_NET_BIND_SERVICE)
	}
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// run renews the cell's protections and calls fork on the spawner.
func (c *cell) run(paths guarded, fork func(null *os.File) error) error {
	c.supervisor.guard(paths)
	return c.spawner.do(func() error {
		if c.view != nil {
			if bare := c.view.uncovered(paths); len(bare) > 0 {
				if err := c.keeper.do(func() error { return c.view.cover(bare) }); err != nil {
					return fmt.Errorf("renewing the sandbox: %w", err)
				}
			}
		}
		return fork(c.null)
	})
}

// retire ends the cell's threads. Commands that are running stay confined.
func (c *cell) retire() {
	close(c.spawner)
	c.null.Close()
	if c.view != nil {
		close(c.keeper)
		closeAll(c.view.relays)
	}
}
