package shell

import (
	"errors"
	"os"
	"testing"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestAPanicWhileReadingBecomesTheCommandsError(t *testing.T) {
	t.Parallel()
	box := sandbox.New(func() sandbox.Policy { return sandbox.Policy{Env: os.Environ()} })
	defer box.Close()
	runner := NewRunner(Options{Sandbox: box, Env: os.Environ(), OutputDir: t.TempDir(), Redact: func(text string) string {
		if text != "" {
			panic("boom")
		}
		return text
	}})
	defer runner.Close()
	_, err := runner.Run(t.Context(), Command{Line: "echo hello", Dir: t.TempDir(), Env: os.Environ(), Profile: sandbox.Unconfined})
	if _, ok := errors.AsType[*parallel.Panic](err); !ok {
		t.Errorf("got %v", err)
	}
}
