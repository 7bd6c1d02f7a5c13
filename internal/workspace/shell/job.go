package shell

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// linger is how long output may go on after the shell has exited, before what
// holds the pipe is taken to be a process that was left running.
const linger = 200 * time.Millisecond

// Job is a command that has started.
type Job struct {
	ID      int
	Line    string
	Profile sandbox.Profile
	Started time.Time

	process *sandbox.Process
	pipe    *os.File
	output  *output
	exited  chan struct{} // the shell has exited, and its output is in
	drained chan struct{} // nothing can print any more
	done    chan struct{} // both

	mu     sync.Mutex
	ending State // why the processes were told to end; Running if they were not
	exit   sandbox.Exit
	err    error
}

func newJob(c Command, process *sandbox.Process, pipe *os.File, output *output) *Job {
	j := &Job{
		Line: c.Line, Profile: c.Profile, Started: time.Now(),
		process: process, pipe: pipe, output: output,
		exited: make(chan struct{}), drained: make(chan struct{}), done: make(chan struct{}),
	}
	parallel.Start(func() error {
		defer close(j.drained)
		return j.catch(j.read)
	})
	parallel.Start(func() error {
		defer j.finish()
		return j.catch(func() { j.wait(c.Timeout) })
	})
	return j
}

// catch runs a part of the job's work. A panic in it becomes the job's error,
// which [Job.Take] returns.
func (j *Job) catch(work func()) error {
	err := parallel.Catch(func() error {
		work()
		return nil
	})
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = cmp.Or(j.err, err)
	return err
}

func (j *Job) read() {
	defer j.pipe.Close()
	defer j.output.close()
	// Most commands print little; only those that do not get a large buffer.
	if _, err := io.CopyN(j.output, j.pipe, 8<<10); err == nil {
		_, _ = io.CopyBuffer(j.output, struct{ io.Reader }{j.pipe}, make([]byte, 64<<10))
	}
}

func (j *Job) wait(timeout time.Duration) {
	if timeout > 0 {
		timer := time.AfterFunc(timeout, func() { _ = j.catch(func() { j.end(TimedOut) }) })
		defer timer.Stop()
	}
	exit, err := j.process.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.exit, j.err = exit, cmp.Or(j.err, err)
}

// finish announces that the shell has exited, and then that its output has ended.
func (j *Job) finish() {
	select {
	case <-j.drained:
		close(j.done) // first, so that whoever sees the exit sees that nothing is left
		close(j.exited)
	case <-time.After(linger):
		close(j.exited)
		<-j.drained
		close(j.done)
	}
}

// Stop ends the job's processes, and waits for that.
func (j *Job) Stop() { j.end(Stopped) }

func (j *Job) end(why State) {
	j.mu.Lock()
	if j.ending == Running && j.Running() {
		j.ending = why
	}
	j.mu.Unlock()
	j.process.Stop()
	select {
	case <-j.done:
	case <-time.After(time.Second): // a daemon holds the pipe, or a process cannot be killed
	}
}

// Running reports whether the shell, or anything that can print, is still there.
func (j *Job) Running() bool { return !closed(j.done) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Wait waits until the job or ctx ends. tail is as in [Command].
func (j *Job) Wait(ctx context.Context, tail func(string)) { j.follow(ctx, j.done, tail) }

// follow reports whether until was closed before ctx ended.
func (j *Job) follow(ctx context.Context, until <-chan struct{}, tail func(string)) bool {
	var due <-chan time.Time
	changed := j.output.changed
	if tail == nil {
		changed = nil
	}
	for {
		select {
		case <-until:
			return true
		case <-ctx.Done():
			return false
		case <-changed:
			changed, due = nil, time.After(tailEvery)
		case <-due:
			changed = j.output.changed
			tail(j.output.last())
		}
	}
}

// Quiet returns how long ago the job last printed, and false if it never has.
func (j *Job) Quiet() (time.Duration, bool) {
	j.output.mu.Lock()
	defer j.output.mu.Unlock()
	return time.Since(j.output.written), !j.output.written.IsZero()
}

// Status returns the job's state, and its exit once the shell has exited.
func (j *Job) Status() (State, sandbox.Exit) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ending == Running && (closed(j.exited) || closed(j.done)) {
		return Exited, j.exit
	}
	return j.ending, j.exit
}

// Take returns the job's state and the output that was not taken before.
func (j *Job) Take() (Result, error) {
	var result Result
	result.State, result.Exit = j.Status()
	if result.State == Running || j.Running() { // it may have ended just now
		result.Job = j.ID
	}
	result.Output, result.Piped = j.output.take(result.State != Running && result.Code != 0)
	j.mu.Lock()
	defer j.mu.Unlock()
	return result, j.err
}
