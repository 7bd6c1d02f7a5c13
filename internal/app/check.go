package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

const (
	// maxFailures is how often in a turn the check may fail, or the answer miss its schema.
	maxFailures  = 5
	checkTimeout = 30 * time.Minute
)

// FailedError says that the model stopped with its work not passing the check,
// or its answer not fitting the schema.
type FailedError struct{ Reason string }

func (e *FailedError) Error() string { return e.Reason }

// IncompleteError says that the model stopped without giving an answer.
type IncompleteError = conversation.IncompleteError

// checker runs the user's check when the model stops. It belongs to the worker.
type checker struct {
	console *console
	config  *configuration
	log     *checkLog
	// lastChange returns when the turn last changed a file, or the zero time.
	lastChange func() time.Time
	// command is that of --check or /check. It runs after every turn, and the
	// setting's only after a turn that changed something.
	command string
	off     bool
	// failures counts those of the current turn, and ran is the check that it ran.
	failures int
	ran      string
}

// choose is /check.
func (k *checker) choose(_ context.Context, command string) error {
	if command != "" {
		k.command, k.off = command, command == "off"
	}
	switch setting := k.config.settings().Check; {
	case k.off || k.command == "" && setting == "":
		k.console.inform("there is no check; /check COMMAND sets one, which must pass before a turn is done")
	case k.command != "":
		k.console.inform("each turn must pass: " + k.command + "; /check off ends that")
	default:
		k.console.inform("each turn that changes something must pass: " + setting)
	}
	return nil
}

func (k *checker) beginTurn() {
	k.failures, k.ran = 0, ""
	*k.log = checkLog{}
}

// due returns the check that should run now, or "".
func (k *checker) due(c *conversation.Conversation) string {
	switch {
	case k.off || c.Workspace().Guard.Mode() == guard.Plan: // the model could mend nothing
		return ""
	case k.command == "" && !k.lastChange().IsZero():
		return k.config.settings().Check
	}
	return k.command
}

// run runs the check, and returns what the model must be told if it fails.
func (k *checker) run(ctx context.Context, c *conversation.Conversation) (objection string, err error) {
	line := k.due(c)
	if line == "" {
		return "", nil
	}
	arguments, _ := json.Marshal(struct { // these two cannot fail to encode
		Command string  `json:"command"`
		Timeout float64 `json:"timeout"`
	}{line, checkTimeout.Seconds()})
	call := llm.ToolCall{ID: "check-" + rand.Text()[:8], Name: "bash", Arguments: string(arguments)}
	k.ran, k.log.userCheck = line, call.ID
	k.console.emit(Reply{Calls: []Call{c.Describe(call)}})
	result := c.Call(ctx, call)
	detail, _ := result.Detail.(tools.Detail)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case detail.Command == nil:
		return "", &FailedError{fmt.Sprintf("the check could not be run: %s", termtext.Line(result.Text, 400))}
	case passed(line, detail.Command):
		return "", nil
	}
	k.failures++
	if k.failures == maxFailures {
		err = &FailedError{fmt.Sprintf("the check still fails, after %d tries: %s", maxFailures, line)}
	}
	return fmt.Sprintf("[The user's check failed, so the task is not done. Mend the cause; do not weaken the check or the tests.]\n$ %s\n%s", line, result.Text), err
}

// endTurn tells the user if a pass may owe something to a changed test.
func (k *checker) endTurn(changed []FileChange) {
	if k.ran == "" {
		return
	}
	var suspects []string
	d := k.config.dirs
	for _, file := range changed {
		inProject, _ := filepath.Rel(d.Project, d.Abs(file.Path))
		if rank.IsTest(filepath.ToSlash(inProject)) || definesCheck(file.Path, k.ran) {
			suspects = append(suspects, file.Path)
		}
	}
	if len(suspects) > 0 {
		k.console.warn("this turn also changed the tests or the check: " + termtext.Line(strings.Join(suspects, ", "), 300))
	}
}

// definesCheck reports whether a file says what a command line does: the line
// names it, or it holds the tasks of a program in the line.
func definesCheck(file, line string) bool {
	name := strings.ToLower(path.Base(file))
	readers := map[string]string{
		"makefile": "make", "justfile": "just", "package.json": "npm pnpm yarn bun", "pom.xml": "mvn mvnw",
		"build.gradle": "gradle gradlew", "build.gradle.kts": "gradle gradlew", "tox.ini": "tox pytest",
		"conftest.py": "pytest", "pytest.ini": "pytest", "pyproject.toml": "pytest tox",
	}
	return slices.ContainsFunc(strings.Fields(strings.ToLower(line)), func(word string) bool {
		word = path.Base(strings.Trim(word, `;&|()'"`))
		return word == name || slices.Contains(strings.Fields(readers[name]), word)
	})
}
