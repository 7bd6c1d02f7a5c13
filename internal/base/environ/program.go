package environ

import (
	"context"
	"os/exec"
	"path/filepath"
)

// LookPath is [exec.LookPath] for the PATH of e. It passes over relative
// entries, through which a project could supply the program.
func (e Env) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Command is [exec.CommandContext] for a program that is found in e, and runs with it.
func (e Env) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := e.LookPath(name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0] = name
	cmd.Env = append([]string{}, e...) // nil would mean the process's own
	if err != nil {
		cmd.Path, cmd.Err = name, err
	}
	return cmd
}
