// Command assay is a terminal coding agent: it connects a model, cloud or local,
// to a codebase, and lets it search, read, edit and run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// exitCode is an error that the user has been told of already.
type exitCode int

const (
	exitFailure exitCode = 1
	exitLimit   exitCode = 2
	exitRefused exitCode = 3
	exitFailed  exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// exitFor returns the code by which shells report death by a signal.
func exitFor(sig syscall.Signal) exitCode { return exitCode(128 + int(sig)) }

func main() {
	sandbox.Main()
	delayFirstCollection()
	err := execute(os.Args[1:])
	if code, told := errors.AsType[exitCode](err); told {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "assay:", termtext.Clean(err.Error()))
		os.Exit(int(exitFailure))
	}
}

func execute(args []string) error {
	root := rootCommand()
	args, err := arrange(root, args)
	if err != nil {
		return err
	}
	root.SetArgs(args)
	return root.Execute()
}

// untilSignalled returns a context that ends at the first of the signals, with
// its exit code as the cause. A second one ends the process at once.
func untilSignalled(ctx context.Context, signals ...os.Signal) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	received := make(chan os.Signal, 2)
	signal.Notify(received, signals...)
	// A closed stdout is then an error from write, and the session is still
	// saved. Ignoring the signal would do too, but commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		sig, _ := (<-received).(syscall.Signal)
		cancel(exitFor(sig))
		// A terminal that closes may send its hang-up more than once.
		for <-received == syscall.SIGHUP {
			continue
		}
		os.Exit(int(exitFor(sig)))
	}()
	return ctx
}
