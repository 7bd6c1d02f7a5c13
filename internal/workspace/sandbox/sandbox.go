// Package sandbox starts commands, confined by the kernel.
//
// A [Policy] and a [Profile] make a layout: what is writable, hidden and
// reachable. On Linux one long-lived helper, this same binary, turns each layout
// into namespaces, Landlock rules and a seccomp filter once, and then starts
// commands at the price of a fork. On macOS a layout becomes a sandbox-exec
// profile. Elsewhere only [Unconfined] commands run.
//
// The sandbox limits what a command can do while it runs. It cannot make safe
// what the command leaves in the project for the user to run later.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
)

var errClosed = errors.New("assay is shutting down")

// Sandbox starts commands under one [Policy]. It is safe for concurrent use.
type Sandbox struct {
	strength func() Strength
	warming  parallel.Group

	mu     sync.Mutex
	first  func() Policy // until the first use
	policy Policy
	opened Policy // the ports and sockets of [Sandbox.Allow]
	temp   string // made at the first need
	state  stateUse
	// What follows from the policy is worked out at the first need.
	survey     *survey
	layouts    map[Profile]layout
	generation int
	copied     map[string]string    // the text last put in each copy of a config
	mirrored   []string             // the caches that a linked home has
	linked     Profile              // whose package configs it has; Unconfined for none
	ruled      Rules                // as the last command had them
	told       map[string]time.Time // when [Sandbox.KeptPrivate] last returned each path
	engine     engine
	watcher    watcher
	skipped    skipped
	closed     bool
}

// New returns a sandbox. It does no work, and does not ask for its policy, until
// it is first used.
func New(policy func() Policy) *Sandbox {
	s := &Sandbox{first: policy, layouts: map[Profile]layout{}, copied: map[string]string{}, told: map[string]time.Time{}, linked: Unconfined}
	s.strength = sync.OnceValue(func() Strength {
		s.lock()
		defer s.mu.Unlock()
		return s.engine.probe(func() (layout, error) { return s.layout(Workspace, s.repository()) })
	})
	return s
}

// lock takes s.mu, with the policy in place.
func (s *Sandbox) lock() {
	s.mu.Lock()
	if s.first != nil {
		s.policy, s.first = s.first(), nil
	}
}

func (s *Sandbox) repository() git.Repository { return git.Open(s.policy.Project) }

// Strength finds out, once, what this system can enforce.
func (s *Sandbox) Strength() Strength { return s.strength() }

// SetPolicy replaces the policy for the commands that start from now on.
func (s *Sandbox) SetPolicy(policy Policy) {
	s.lock()
	defer s.mu.Unlock()
	s.policy, s.opened, s.survey, s.linked = policy, Policy{}, nil, Unconfined
	s.generation++
	clear(s.layouts)
}

// Allow lets a host service through, until the policy is replaced.
func (s *Sandbox) Allow(service Service) {
	s.lock()
	defer s.mu.Unlock()
	clear(s.layouts)
	if service.Socket != "" {
		s.opened.Sockets = append(s.opened.Sockets, service.Socket)
	} else {
		s.opened.Ports = append(s.opened.Ports, service.Port)
	}
}

// Show lets commands read a folder, until the policy is replaced.
func (s *Sandbox) Show(folder string) {
	s.lock()
	defer s.mu.Unlock()
	s.policy.Readable, s.survey = append(slices.Clip(s.policy.Readable), folder), nil
	clear(s.layouts)
}

// Warm gets ready, in the background, to start commands with the profile.
// What fails here fails again, and is reported, when one starts.
func (s *Sandbox) Warm(profile Profile) {
	s.warming.Run(func() {
		if profile != Unconfined {
			s.Strength()
			return
		}
		s.lock()
		defer s.mu.Unlock()
		if !s.closed {
			s.engine.warmUnconfined()
		}
	})
}

// Command is a program to start. It has no terminal.
type Command struct {
	// Args[0] is the program's path. Of two variables with one name the later wins.
	Args, Env []string
	// Plain, if it is set, is a program's name and arguments that do what Args does,
	// with less work. On Linux it is tried first, by the PATH as the command sees it.
	Plain   []string
	Dir     string
	Profile Profile
	// Output becomes stdout, and stderr too if Errors is nil. Input may be nil for
	// none. The caller closes them after the start.
	Input, Output, Errors *os.File
	// Background says that the user goes on working while the command runs, so
	// that a change to assay's config in the meantime is likely theirs.
	Background bool
}

// Exit is how a command ended.
type Exit struct {
	// Code is 128 plus the signal's number if a signal ended the command.
	Code int
	// SetAside has a sentence for each protected path that the command made or
	// changed in spite of the sandbox, and that was moved out of the way.
	SetAside []string
	// GitSettings are those that the command wanted saved, and that were not.
	GitSettings []GitSetting

	run     *run     // nil if the command was not confined
	noRoute bool     // it tried to reach a network that it does not have
	refused []int    // ports of the sandbox's loopback that were tried in vain
	made    []string // the watched names that it gave to a folder, or renamed something to
	others  bool     // other processes may still be running
}

// Process is a command that has started.
type Process struct {
	wait func() (Exit, error)
	stop func()
}

// Wait waits for the command's first process. It must be called, once.
func (p *Process) Wait() (Exit, error) { return p.wait() }

// Stop ends the command and what it started, also after [Process.Wait]. They
// get SIGTERM first, so that git and the like can remove their locks.
func (p *Process) Stop() { p.stop() }

// Start starts a command. Nothing that it starts outlives the sandbox, or this
// program.
func (s *Sandbox) Start(c Command) (*Process, error) {
	if _, err := os.Stat(c.Dir); err != nil {
		return nil, fmt.Errorf("the working directory is gone: %w", err)
	}
	if c.Profile != Unconfined {
		return s.startConfined(c)
	}
	s.lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	s.watcher.sweepLeftovers() // what appears from now on may be this command's right
	s.survey = nil             // it may install a toolchain
	clear(s.layouts)
	return s.engine.startUnconfined(c)
}

// Publish makes the servers that confined commands run reachable on the host's
// loopback, and withdraws those that have gone. It returns the ports now open.
func (s *Sandbox) Publish() []int {
	s.lock()
	defer s.mu.Unlock()
	return s.engine.publish()
}

// Close ends every command, and what the commands left running.
func (s *Sandbox) Close() {
	_ = s.warming.Wait() // see Warm
	s.lock()
	defer s.mu.Unlock()
	s.engine.close()
	s.skipped.users = 0
	s.skipped.release() // it may start a helper again
	s.closed = true
	s.engine.close()
	s.watcher.sweepLeftovers()
	if s.temp != "" {
		fspath.RemoveTree(s.temp)
	}
	s.state.end()
}

// makeTemp makes the temp folder, also if a cleaner has taken it away.
func (s *Sandbox) makeTemp() error {
	if s.temp != "" && fspath.Exists(s.temp) {
		return nil
	}
	temp, err := os.MkdirTemp(s.policy.Env.TempDir(), "assay-")
	if err != nil {
		return fmt.Errorf("there is no temp folder for commands: %w", err)
	}
	s.temp = fspath.Resolve(temp)
	return nil
}

// exitCode counts as shells do.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
