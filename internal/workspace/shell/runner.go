// Package shell runs command lines, in the foreground or as jobs, and turns
// their output into text of bounded size.
package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

const (
	// maxLine is the longest argument that Linux passes to a program.
	maxLine = 128<<10 - 1
	// maxJobs is how many jobs may run at once.
	maxJobs = 32
	// tailEvery is the least time between two calls of [Command.Tail].
	tailEvery = 100 * time.Millisecond
)

// Options configure a [Runner].
type Options struct {
	Sandbox *sandbox.Sandbox
	// Env is where the shell is looked for. Each [Command] has an environment of its own.
	Env environ.Env
	// OutputDir keeps the whole of long outputs. It is created when needed.
	OutputDir string
	// Redact hides secrets in all output, shown or saved. It may be nil.
	Redact func(string) string
}

// Command is a command line and how to run it.
type Command struct {
	Line, Dir string
	Env       []string
	Profile   sandbox.Profile
	// Timeout is no limit if zero.
	Timeout time.Duration
	// MaxOutput is how many bytes a [Result] may hold; 50 KiB if zero.
	MaxOutput int
	// Fold takes the noise out of what tests and builds print; see [fold.Output].
	Fold bool
	// Tail, if set, gets the last lines of output while [Runner.Run] waits.
	Tail func(string)
}

// State is how far a command has got.
type State int

// The states of a command.
const (
	Running State = iota
	Exited
	TimedOut
	Stopped
)

// Result is what a command has done since its last result.
type Result struct {
	// Output is stdout and stderr together: cleaned, redacted, and if it is too
	// long cut in the middle, with a note that says where the whole is.
	Output string
	State  State
	// Exit is valid unless State is Running.
	sandbox.Exit
	// Piped names the stages of pipes that failed, as in "go test: 1". The last
	// stage of a pipe is not among them, as it gives the pipe its exit code.
	Piped []string
	// Job is the ID of the job that has more output to give, or else zero. A
	// foreground command becomes a job if it leaves a process that can still print.
	Job int
}

// Runner runs commands. It is safe for concurrent use.
type Runner struct {
	options     Options
	interpreter func() interpreter
	publisher   parallel.Group
	closed      <-chan struct{}
	close       func()

	mu         sync.Mutex
	jobs       []*Job
	ended      func(*Job)
	publishing bool
}

// NewRunner returns a runner. It does no work until it is first used.
func NewRunner(options Options) *Runner {
	closed := make(chan struct{})
	return &Runner{
		options:     options,
		interpreter: sync.OnceValue(func() interpreter { return findInterpreter(options.Env) }),
		closed:      closed,
		close:       sync.OnceFunc(func() { close(closed) }),
	}
}

// Name returns the shell's name: bash, sh, Git Bash or PowerShell.
func (r *Runner) Name() string { return r.interpreter().name }

// Run runs a command until it exits or times out, or ctx ends. In the last two
// cases its processes are ended, and the result has the output so far.
func (r *Runner) Run(ctx context.Context, c Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	job, err := r.start(c, false)
	if err != nil {
		return Result{}, err
	}
	if !job.follow(ctx, job.exited, c.Tail) {
		job.Stop()
	}
	if job.Running() {
		r.adopt(job)
	}
	return job.Take()
}

// Start runs a command in the background.
func (r *Runner) Start(c Command) (*Job, error) {
	if len(r.running()) >= maxJobs {
		return nil, fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxJobs)
	}
	job, err := r.start(c, true)
	if err == nil {
		r.adopt(job)
	}
	return job, err
}

func (r *Runner) start(c Command, background bool) (*Job, error) {
	switch {
	case len(c.Line) > maxLine:
		return nil, errors.New("the command is longer than 128 KiB; write it to a file and run that")
	case strings.Contains(c.Line, "\x00"):
		return nil, errors.New(`the command holds a NUL byte; write it as an escape, as in printf '\0'`)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	line, output := c.Line, newOutput(c.MaxOutput, r.options.OutputDir, r.options.Redact)
	if strings.HasSuffix(strings.ToLower(r.Name()), "bash") {
		line, output.pipes = watchPipes(line)
	}
	if c.Fold {
		output.foldFor = c.Line
	}
	args, env := r.interpreter().invoke(line)
	process, err := r.options.Sandbox.Start(sandbox.Command{
		Args: args, Plain: plainWords(c.Line, c.Env), Env: append(unattended(c.Env, c.Dir), env...), Dir: c.Dir,
		Profile: c.Profile, Output: writer, Background: background,
	})
	if err != nil {
		reader.Close()
		return nil, fmt.Errorf("the command could not start: %w", err)
	}
	return newJob(c, process, reader, output), nil
}

// OnEnd has ended called for each job that starts from now on, when it ends,
// unless the runner is closed by then.
func (r *Runner) OnEnd(ended func(*Job)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = ended
}

// adopt gives a job its ID.
func (r *Runner) adopt(job *Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	job.ID = len(r.jobs) + 1
	r.jobs = append(r.jobs, job)
	if ended := r.ended; ended != nil {
		r.publisher.Go(func() error {
			select {
			case <-r.closed:
				return nil
			case <-job.done:
				return job.catch(func() { ended(job) })
			}
		})
	}
	if !r.publishing {
		r.publishing = true
		r.publisher.Go(func() error { return job.catch(r.publish) })
	}
}

// publish keeps the servers of jobs reachable from the host while any job runs.
// The kernel announces no new listener, so it has to look: often when a job is
// young, and then once a second.
func (r *Runner) publish() {
	for {
		r.mu.Lock()
		newest := r.jobs[len(r.jobs)-1].Started
		more := slices.ContainsFunc(r.jobs, (*Job).Running)
		r.publishing = more
		r.mu.Unlock()
		r.options.Sandbox.Publish()
		if !more {
			return
		}
		select {
		case <-r.closed:
			return
		case <-time.After(min(100*time.Millisecond+time.Since(newest)/10, time.Second)):
		}
	}
}

// Jobs returns every job so far, oldest first. A job's ID is its place, from 1.
func (r *Runner) Jobs() []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.jobs)
}

// Job returns the job with the ID, or an error that says which there are.
func (r *Runner) Job(id int) (*Job, error) {
	jobs := r.Jobs()
	switch {
	case len(jobs) == 0:
		return nil, fmt.Errorf("there is no job %d: none has been started since assay was", id)
	case id < 1 || id > len(jobs):
		return nil, fmt.Errorf("there is no job %d; the newest is %d", id, len(jobs))
	}
	return jobs[id-1], nil
}

func (r *Runner) running() []*Job {
	return slices.DeleteFunc(r.Jobs(), func(job *Job) bool { return !job.Running() })
}

// Close stops every job. The sandbox is the caller's to close, afterwards.
func (r *Runner) Close() {
	r.close()
	var stopping parallel.Group
	for _, job := range r.running() {
		stopping.Go(func() error { return job.catch(job.Stop) })
	}
	_ = stopping.Wait() // each job keeps its own failure
	_ = r.publisher.Wait()
}
