// Package lsp asks language servers which errors a change has brought.
//
// A server starts at the first change to a file of its language, and all work
// with it is done in the background. One that is missing or fails stays silent:
// the project's own checks are still there.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// maxStarts is how often a server that keeps failing is started.
const maxStarts = 3

// Change is what became of a file. A text is nil where there is no file.
type Change struct {
	Path          string
	Before, After *string
}

// Error is one that a server reports. Line counts from 1.
type Error struct {
	Path    string
	Line    int
	Message string
}

// Project is where the servers work.
type Project struct {
	Root    string
	Sandbox *sandbox.Sandbox
	Env     func() environ.Env
	// List returns the files that match the globs, with their times of change.
	List func(ctx context.Context, globs []string) map[string]time.Time
	// Users returns some of the files that match the globs and may use what the changes touch.
	Users func(ctx context.Context, changes []Change, globs []string) []string
}

// Servers are the language servers of a project. They are safe for concurrent use.
type Servers struct {
	project Project
	work    parallel.Group

	mu       sync.Mutex
	settings config.LanguageServers
	known    []Server // nil until first needed
	running  map[string]*running
	starts   map[string]int
}

type running struct {
	*checker
	stop context.CancelFunc
}

// New returns a project's servers, of which none runs yet.
func New(project Project, settings config.LanguageServers) *Servers {
	return &Servers{project: project, settings: settings, running: map[string]*running{}, starts: map[string]int{}}
}

// Root returns the folder whose files the servers know.
func (s *Servers) Root() string { return s.project.Root }

// Reload stops the servers if the settings have changed. They start again when next needed.
func (s *Servers) Reload(settings config.LanguageServers) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reflect.DeepEqual(settings, s.settings) && len(s.running) > 0 {
		return
	}
	for _, r := range s.running {
		r.stop()
	}
	s.settings, s.known = settings, nil
	clear(s.running)
	clear(s.starts)
}

// Close stops the servers for good.
func (s *Servers) Close() {
	s.Reload(config.LanguageServers{Off: true})
	_ = s.work.Wait() // a server's failure only silences it
}

// Check hands the changes to their servers, and returns at once.
func (s *Servers) Check(changes []Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = Known(s.project.Env(), s.settings)
	}
	changes = slices.Clone(changes)
	for _, server := range s.known {
		isOwn := func(c Change) bool { return server.knows(c.Path) }
		if !slices.ContainsFunc(changes, isOwn) || !server.fits(s.project.Root) {
			continue
		}
		if r := s.running[server.Name]; (r == nil || r.ctx.Err() != nil) && s.starts[server.Name] < maxStarts {
			s.starts[server.Name]++
			s.running[server.Name] = s.start(server)
		}
		s.running[server.Name].add(slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !isOwn(c) }))
		changes = slices.DeleteFunc(changes, isOwn)
	}
}

// Fresh returns the errors that have appeared since it last did, in order. It
// gives the servers so long to finish what they have in hand.
func (s *Servers) Fresh(ctx context.Context, patience time.Duration) (found []Error) {
	const step = 10 * time.Millisecond
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.running))
	s.mu.Unlock()
	began := time.Now()
	for _, r := range all {
		for !r.idle() && ctx.Err() == nil && time.Since(began)+step < patience {
			time.Sleep(step)
		}
		found = append(found, r.fresh()...)
	}
	order.Sort(found, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(found)
}

func (s *Servers) start(server Server) *running {
	ctx, stop := context.WithCancel(context.Background())
	k := newChecker(ctx, server, s.project)
	s.work.Go(func() error {
		defer stop()
		return s.run(k, stop)
	})
	return &running{k, stop}
}

// run keeps a server until it ends or is stopped. It can read the project and
// change nothing in it, so no one is asked; without a sandbox it does not start.
func (s *Servers) run(k *checker, stop func()) error {
	input, toServer, inErr := os.Pipe()
	fromServer, output, outErr := os.Pipe()
	log, logErr := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	defer toServer.Close()
	defer fromServer.Close()
	var process *sandbox.Process
	err := errors.Join(inErr, outErr, logErr)
	if err == nil {
		process, err = s.project.Sandbox.Start(sandbox.Command{
			Args: append([]string{k.server.Path}, k.server.args...), Env: s.project.Env(), Dir: s.project.Root,
			Profile: sandbox.ReadOnly, Input: input, Output: output, Errors: log, Background: true,
		})
	}
	_ = errors.Join(input.Close(), output.Close(), log.Close()) // the server has its own
	if err != nil {
		return err
	}
	var parts parallel.Group
	for _, part := range []func(){
		func() { _ = k.read(fromServer) },
		func() { _ = k.write(toServer) },
		func() { _, _ = process.Wait() },
		k.work,
	} {
		parts.Run(func() {
			defer stop()
			part()
		})
	}
	<-k.ctx.Done()
	_ = errors.Join(toServer.Close(), fromServer.Close())
	process.Stop()
	return parts.Wait()
}
