package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/tether"
)

// maxOutput is how much of a hook's output is kept.
const maxOutput = 16 << 10

type outcome struct {
	output string
	code   int
	err    error
}

// run runs one hook to its end, or to the timeout.
func (r *Runner) run(ctx context.Context, path string, p Payload) outcome {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	p.Timestamp = time.Now().UnixMilli()
	input, err := json.Marshal(p)
	args := commandFor(path)
	if err != nil || args == nil {
		return outcome{err: errors.Join(err, errors.New("it cannot be run"))}
	}
	var output head
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.Cwd, r.environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(input, '\n')), &output, &output
	cmd.WaitDelay = 100 * time.Millisecond // for a child that still holds the pipe
	err = tether.Start(ctx, cmd)
	if err == nil {
		err = cmd.Wait()
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = errors.New("it ran for over " + timeout.String())
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case errors.Is(err, os.ErrNotExist):
		err = errors.New("its #! line names no program; check the path, and that the file has LF line ends")
	}
	text := strings.TrimSpace(string(output))
	if err != nil {
		r.log.Warn("hook failed", "path", path, "error", err, "output", text)
	}
	return outcome{output: text, code: cmd.ProcessState.ExitCode(), err: err}
}

// head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutput-len(*h))]...)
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
