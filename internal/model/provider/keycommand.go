package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/textfile"
)

const (
	// printedLife is how long a command's key is used, unless it is refused sooner.
	printedLife = 5 * time.Minute
	// commandTime leaves time to unlock a password manager.
	commandTime = time.Minute
)

type printedKey struct {
	key string
	at  time.Time
}

// run returns the key that a command prints.
func (k *keychain) run(ctx context.Context, command string) (string, error) {
	var last printedKey
	k.locked(func() { last = k.printed[command] })
	if time.Since(last.at) < printedLife {
		return last.key, nil
	}
	limited, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	cmd := k.env.Command(limited, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = k.env.Command(limited, "powershell", "-NoProfile", "-Command", command)
	}
	// It runs outside the sandbox, so a relative path must not lead into the project.
	cmd.Dir, cmd.WaitDelay = cmp.Or(k.dirs.User, k.dirs.Home), time.Second
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%w: %s", err, termtext.Line(strings.Join(strings.Fields(string(exit.Stderr)), " "), 300))
	}
	var key string
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // It may leave an agent behind that holds its output open.
		key, err = k.accept(strings.TrimPrefix(textfile.Decode(output), "Bearer "))
	}
	if err != nil {
		return "", unusable(k.redactor.RedactKeys(fmt.Sprintf("the key command `%s` gave no key: %v", command, err)))
	}
	// The wall clock counts the time that the machine sleeps.
	k.locked(func() { k.printed[command] = printedKey{key, time.Now().Round(0)} })
	return key, nil
}
