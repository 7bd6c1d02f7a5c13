package sandbox

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// refreshEvery bounds how long an overlay may miss what is new in the real cache.
const refreshEvery = time.Second

// engine runs commands through helpers. Its methods need [Sandbox.mu].
type engine struct {
	// isolated has namespaces. plain has none: it runs unconfined commands, and
	// confined ones too if partial is set.
	isolated, plain *client
	partial         bool
	refreshed       time.Time
	published       []int
}

func (e *engine) probe(l layout) Strength {
	if auditArch() == 0 {
		return Strength{None, "assay has no sandbox for this processor"}
	}
	_, err := e.cell(Workspace, l)
	if err == nil {
		return Strength{Level: Full}
	}
	e.isolated.close()
	e.isolated, e.partial = nil, true
	cause := fmt.Sprintf("this system does not let assay use namespaces (%v)", err)
	if landlockABI() < landlockTruncate {
		return Strength{None, cause + ", and has no Landlock of Linux 6.2 or later"}
	}
	if _, err := e.cell(Workspace, l); err != nil {
		return Strength{None, fmt.Sprintf("%s, nor Landlock (%v)", cause, err)}
	}
	open := "modes and times of files outside the project, and hidden paths inside it"
	if landlockABI() < landlockScopes {
		open = "signals to your other processes, " + open
	}
	return Strength{Partial, cause + ". Landlock and seccomp still confine writes, hidden files and the network, loopback included. " +
		"Git's hooks and config are put back after a command, not locked. Not protected: " + open}
}

// coversPaths reports whether protected paths that exist cannot be written.
func (e *engine) coversPaths() bool { return !e.partial }

// helper returns the running helper of a kind, which it starts if need be.
func (e *engine) helper(isolated bool) (*client, error) {
	slot := &e.plain
	if isolated {
		slot = &e.isolated
	}
	if (*slot).alive() {
		return *slot, nil
	}
	(*slot).close()
	var err error
	*slot, err = startHelper(isolated)
	return *slot, err
}

// cell returns the helper for a profile, with the layout in force.
func (e *engine) cell(profile Profile, l layout) (*client, error) {
	helper, err := e.helper(!e.partial)
	if err != nil || reflect.DeepEqual(helper.built[profile], l) {
		return helper, err
	}
	if !utf8.ValidString(strings.Join(slices.Concat(l.Hidden, l.Near), "/")) {
		return nil, errors.New("the name of a folder in the sandbox's policy is not UTF-8")
	}
	if _, err := helper.call(request{Build: &buildRequest{profile, l}}); err != nil {
		return nil, err
	}
	helper.built[profile] = l
	return helper, nil
}

func (e *engine) start(c Command, l layout, protected []string) (*Process, error) {
	helper, err := e.cell(c.Profile, l)
	if err != nil {
		return nil, fmt.Errorf("setting up the sandbox: %w", err)
	}
	refresh := time.Since(e.refreshed) > refreshEvery
	if refresh {
		e.refreshed = time.Now()
	}
	return helper.run(c, runRequest{Protected: protected, Refresh: refresh})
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
	if e.isolated.alive() {
		r, _ := e.isolated.call(request{Publish: true})
		e.published = r.Ports
	}
	return e.published
}

func (e *engine) close() {
	e.isolated.close()
	e.plain.close()
	e.isolated, e.plain = nil, nil
}

// blockedPorts returns the ports that a command tried in vain, and that it would
// have reached on the host.
func (e *engine) blockedPorts(exit Exit) []int {
	if len(exit.refused) == 0 {
		return nil
	}
	host := listening()
	return slices.DeleteFunc(slices.Clone(exit.refused), func(port int) bool {
		return !slices.Contains(host, port) || slices.Contains(e.published, port)
	})
}
