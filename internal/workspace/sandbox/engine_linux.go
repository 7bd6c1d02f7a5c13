package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// refreshEvery bounds how long an overlay may miss what is new in the real cache.
const refreshEvery = time.Second

// engine runs commands through helpers. Its methods need [Sandbox.mu].
type engine struct {
	// confined has namespaces, unless partial is set. plain runs unconfined commands.
	confined, plain     *client
	partial, supervised bool
	refreshed           time.Time
	published           []int
	uppers              map[string]string
}

func (e *engine) probe(usual func() (layout, error)) Strength {
	if auditArch() == 0 {
		return Strength{None, "assay has no sandbox for this processor"}
	}
	try := func() error {
		l, err := usual()
		if err == nil {
			_, err = e.cell(cellKey{Profile: Workspace}, l)
		}
		return err
	}
	err := errors.New("they are turned off")
	if !e.partial {
		err = try()
	}
	if err == nil {
		return Strength{Level: Full}
	}
	e.confined.close()
	e.confined, e.partial = nil, true
	cause := fmt.Sprintf("this system does not let assay use namespaces (%v)", err)
	if landlockABI() < landlockTruncate {
		return Strength{None, cause + ", and has no Landlock of Linux 6.2 or later"}
	}
	if err := try(); err != nil {
		return Strength{None, fmt.Sprintf("%s, nor Landlock (%v)", cause, err)}
	}
	open := "the host's /tmp, and modes and times of files outside the project"
	if landlockABI() < landlockScopes {
		open = "signals to your other processes, " + open
	}
	if !e.supervised {
		open = "hidden paths inside the project, " + open + ". Commands have no sockets or terminals, and git's hooks and config are put back, not locked"
	}
	return Strength{Partial, cause + ". Landlock and seccomp still confine writes, your home folder and the network. Not protected: " + open + appArmorAdvice()}
}

// coversPaths reports whether protected paths that exist cannot be written.
func (e *engine) coversPaths() bool { return !e.partial || e.supervised }

// supervises reports whether [Exit] knows of the folders that a command made.
func (e *engine) supervises() bool { return e.supervised }

// locksByName is false, as a mount outlasts its command.
const locksByName = false

// linksHome reports whether the project's home cannot be mounted.
func (e *engine) linksHome() bool { return e.partial }

// layers returns, for each folder that has an overlay, where its changes are kept.
func (e *engine) layers() map[string]string { return e.uppers }

// helper returns the running helper of a kind, which it starts if need be.
func (e *engine) helper(confined bool) (*client, error) {
	slot := &e.plain
	if confined {
		slot = &e.confined
	}
	if (*slot).alive() {
		return *slot, nil
	}
	(*slot).close()
	var err error
	*slot, err = startHelper(confined && !e.partial)
	return *slot, err
}

// cell returns the helper for confined commands, with the layout in force.
func (e *engine) cell(key cellKey, l layout) (*client, error) {
	helper, err := e.helper(true)
	if err != nil || reflect.DeepEqual(helper.built[key], l) {
		return helper, err
	}
	if !utf8.ValidString(strings.Join(slices.Concat(l.Hidden, l.Near), "/")) {
		return nil, errors.New("the name of a folder in the sandbox's policy is not UTF-8")
	}
	r, err := helper.call(request{Build: &buildRequest{key, l}})
	if err != nil {
		return nil, err
	}
	helper.built[key], e.uppers, e.supervised = l, r.Uppers, r.Supervised
	return helper, nil
}

func (e *engine) start(c Command, l layout, paths guarded) (*Process, error) {
	if e.partial {
		shown := l.shown()
		l.WatchReads = slices.ContainsFunc(slices.Concat(paths.Hidden, l.hiddenInWork()), func(path string) bool {
			return (!fspath.Within(l.User, path) || fspath.WithinAny(shown, path)) && fspath.Exists(path)
		})
	}
	helper, err := e.cell(cellKey{c.Profile, paths.Checkout}, l)
	if err != nil {
		return nil, fmt.Errorf("setting up the sandbox: %w", err)
	}
	if !e.partial {
		makeLookAlikes(l, paths.Hidden)
	}
	refresh := time.Since(e.refreshed) > refreshEvery
	if refresh {
		e.refreshed = time.Now()
	}
	return helper.run(c, runRequest{Paths: paths, Refresh: refresh})
}

func (e *engine) warmUnconfined() { _, _ = e.helper(false) }

func (e *engine) startUnconfined(c Command) (*Process, error) {
	helper, err := e.helper(false)
	if err != nil {
		return nil, err
	}
	e.refreshed = time.Time{}
	return helper.run(c, runRequest{})
}

func (e *engine) publish() []int {
	e.published = nil
	if e.confined.alive() && !e.partial {
		r, _ := e.confined.call(request{Publish: true})
		e.published = r.Ports
	}
	return e.published
}

func (e *engine) close() {
	e.confined.close()
	e.plain.close()
	e.confined, e.plain = nil, nil
}

// blockedPorts returns the ports that a command tried in vain, and that it would
// have reached on the host.
func (e *engine) blockedPorts(exit Exit) []int {
	if len(exit.refused) == 0 {
		return nil
	}
	host := listeners()
	return slices.DeleteFunc(slices.Clone(exit.refused), func(port int) bool {
		return host[port] == nil || slices.Contains(e.published, port)
	})
}

// hostListens reports whether a process outside the sandbox may have the socket at path.
func hostListens(path string) bool { return slices.Contains(fspath.ResolveAll(hostSockets()), path) }

// userMayWrite reports whether path could be written, or made, outside the sandbox.
func userMayWrite(path string) bool {
	if !fspath.Exists(path) {
		path = filepath.Dir(path)
	}
	return unix.Access(path, unix.W_OK) == nil
}
