// Package selftest tries the running binary as a user would, in a scratch
// folder and against a model of its own on loopback.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/termtext"
)

const key = "selftest-key-0123456789"

// Run prints a line for each check, and returns an error if any failed.
func Run(ctx context.Context, env environ.Env, out io.Writer) error {
	scratch, err := os.MkdirTemp(env.TempDir(), "assay-selftest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	t := &trial{ctx: ctx, env: env, scratch: scratch}
	t.model, err = startModel()
	if err != nil {
		return err
	}
	defer t.model.close()
	if err := t.plant("project/notes.txt", "alpha\n"); err != nil {
		return err
	}

	failures := 0
	for _, check := range []struct {
		name string
		run  func() (string, error)
	}{
		{"settings", t.settings}, {"vault", t.vault}, {"tools", t.tools}, {"sandbox", t.sandbox},
		{"skills", t.skills}, {"sessions", t.sessions}, {"usage", t.usage},
	} {
		verdict := "ok"
		note, err := check.run()
		if err != nil {
			verdict, note = "FAIL", err.Error()
			failures++
		}
		fmt.Fprintf(out, "%-4s  %-8s  %s\n", verdict, check.name, termtext.Line(note, 400))
	}
	if failures > 0 {
		return fmt.Errorf("%d of the checks failed", failures)
	}
	return nil
}

type trial struct {
	ctx     context.Context
	env     environ.Env
	scratch string
	model   *model
}

func (t *trial) path(name string) string { return filepath.Join(t.scratch, filepath.FromSlash(name)) }

func (t *trial) plant(name, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(t.path(name)), 0o700), os.WriteFile(t.path(name), []byte(text), 0o600))
}

// read returns nothing for a file that is not there.
func (t *trial) read(name string) string {
	text, _ := os.ReadFile(t.path(name))
	return string(text)
}

// assay runs the binary while the model makes the calls, and returns all that it printed.
func (t *trial) assay(calls []call, args ...string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	t.model.play(calls)
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, append(args, "--no-stdin")...)
	cmd.Dir = t.path("project")
	cmd.Env = append(slices.Clone(t.env), "ASSAY_HOME="+t.path("home"), "ASSAY_NO_KEYRING=1", "OLLAMA_HOST="+t.model.url)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return string(output), nil
}

// expect returns an error unless text holds each of the parts.
func expect(what, text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%s lacks %q", what, part)
		}
	}
	return nil
}
