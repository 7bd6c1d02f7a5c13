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
	// env points tools at the caches that they can write.
	env []string

	// The rest is nil without namespaces. keeper shares the spawner's view, and
	// renews its mounts, which Landlock forbids to the spawner.
	keeper   thread
	view     *view
	loopback *loopback // nil too if the cell has the host's network
}

func (h *helper) isolatedCell(profile Profile, l layout) (_ *cell, err error) {
	c := &cell{spawner: newThread(), keeper: newThread(), view: &view{layout: l}}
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
	var private string
	private, c.env = standIns(l, overlaid)

	var mounts *os.File
	err = c.keeper.do(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return os.NewSyscallError("unshare", err)
		}
		mounts, err = os.Open("/proc/thread-self/ns/mnt")
		if err != nil {
			return err
		}
		return c.view.build(private, overlaid, &h.overlays)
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
			rules = func() error { return restrictWrites(append([]string{"/dev", "/tmp"}, c.view.writable...), l.Network) }
		}
		return confine(rules, syscallRules{families: usualFamilies(), tracing: hasLandlock})
	})
}

// landlockedCell confines as far as is possible without namespaces.
func landlockedCell(l layout) (*cell, error) {
	private, env := standIns(l, nil)
	c := &cell{spawner: newThread(), env: env}
	// No Unix sockets: nothing here could tell the command's own from the host's.
	calls := syscallRules{tracing: true}
	if l.Network {
		calls.families = []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	}
	err := c.spawner.do(func() error { return confine(func() error { return restrictAll(l, private) }, calls) })
	if err != nil {
		c.retire()
	}
	return c, err
}

// confine confines the calling thread for good.
func confine(landlock func() error, calls syscallRules) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if err := landlock(); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	if err := calls.install(); err != nil {
		return fmt.Errorf("seccomp: %w", err)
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
func (c *cell) run(protected []string, fork func(env []string) error) error {
	return c.spawner.do(func() error {
		if c.view != nil {
			if bare := c.view.uncovered(protected); len(bare) > 0 {
				if err := c.keeper.do(func() error { return c.view.cover(bare) }); err != nil {
					return fmt.Errorf("renewing the sandbox: %w", err)
				}
			}
		}
		return fork(c.env)
	})
}

// retire ends the cell's threads. Commands that are running stay confined.
func (c *cell) retire() {
	close(c.spawner)
	if c.view != nil {
		close(c.keeper)
		closeAll(c.view.relays)
	}
}
