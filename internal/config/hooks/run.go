package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/tether"
)

const (
	// maxOutput is how much of a hook's output the model gets.
	maxOutput = 16 << 10
	// maxAnswer is how much is read, so that a long answer in JSON stays whole.
	maxAnswer = 4 << 20
	// objectionCode is the exit code with which a hook objects.
	objectionCode = 2
	noReason      = "it gave no reason"
)

type outcome struct {
	// One of our own hooks has all of its output in stdout.
	stdout, stderr string
	code           int
	err            error
}

// run runs one hook for an event, and returns an answer for each time that it ran.
func (r *Runner) run(ctx context.Context, h Hook, p Payload) (answers []Answer) {
	if h.seal.broken() {
		r.warn(fmt.Sprintf("the hook %s was not run, as its program has changed since you trusted it; /hot-reload asks again", h.name))
		return nil
	}
	p.Timestamp = time.Now().UnixMilli()
	inputs := []json.RawMessage{encode(p)}
	if h.foreign != nil {
		inputs = h.foreign.inputs(p)
	}
	for _, input := range inputs {
		o := r.execute(ctx, h, p.Cwd, input)
		if o.err != nil {
			r.log.Warn("hook failed", "hook", h.name, "error", o.err, "output", clipped(o.stdout+o.stderr))
		}
		if h.steers && ctx.Err() == nil {
			answer := r.interpret(h, p, o)
			answer.Context, answer.Objection = clipped(answer.Context), clipped(answer.Objection)
			answers = append(answers, answer)
		}
	}
	return answers
}

func (r *Runner) interpret(h Hook, p Payload, o outcome) (answer Answer) {
	switch {
	case h.foreign == nil && p.Event == PostToolUse:
		answer.Context = o.stdout
	case o.code == objectionCode && p.Event != SessionStart:
		answer.Objection = cmp.Or(o.stderr, o.stdout, noReason)
	case o.err != nil:
		r.warn(strings.TrimSpace(fmt.Sprintf("the hook %s failed (%v), and the work goes ahead; only exit code 2 objects\n%s", h.name, o.err, termtext.Line(o.stderr, 200))))
	case h.foreign != nil:
		var message string
		answer, message = h.foreign.answer(p, o.stdout)
		if message != "" {
			r.warn(h.shortName() + " hook: " + clipped(message))
		}
	case p.Event != PreToolUse:
		answer.Context = o.stdout
	}
	return answer
}

func clipped(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxOutput)], "") }

// execute runs a hook's program to its end, or to the timeout.
func (r *Runner) execute(ctx context.Context, h Hook, dir string, input []byte) outcome {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	var stdout, stderr head
	env, errorOutput := environ.Env(r.environ()), &stdout
	var args []string
	if h.foreign == nil {
		args = commandFor(h.name)
	} else {
		env, errorOutput = slices.Concat(env, h.foreign.place.Variables), &stderr
		args = h.foreign.command(env)
	}
	if args == nil {
		return outcome{err: errors.New("it cannot be run")}
	}
	program, err := env.LookPath(args[0])
	if err != nil {
		return outcome{err: err}
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Dir, cmd.Env = dir, env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, errorOutput
	cmd.WaitDelay = 100 * time.Millisecond // for a child that still holds the pipe
	err = tether.Start(ctx, cmd)
	if err == nil {
		err = cmd.Wait()
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = errors.New("it ran for over " + h.timeout.String())
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case errors.Is(err, os.ErrNotExist):
		err = errors.New("its #! line names no program; check the path, and that the file has LF line ends")
	}
	return outcome{strings.TrimSpace(string(stdout)), strings.TrimSpace(string(stderr)), cmd.ProcessState.ExitCode(), err}
}

// head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxAnswer-len(*h))]...)
	return len(p), nil
}

// commandFor returns how to run the file, or nil if it is not a program.
// Windows has no executable bit, and goes by the extension.
func commandFor(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if runtime.GOOS != "windows" {
		if info.Mode()&0o111 == 0 {
			return nil
		}
		return []string{path}
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".exe", ".com", ".cmd", ".bat":
		return []string{path}
	case ".ps1":
		return []string{"powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", path}
	case ".sh":
		return []string{"bash", path}
	case ".py":
		return []string{"python", path}
	case ".js", ".mjs":
		return []string{"node", path}
	}
	return nil
}
