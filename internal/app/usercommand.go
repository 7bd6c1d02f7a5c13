package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
	"github.com/assay-agent/assay/llm"
)

// runAsUser is !COMMAND. The user typed it, so neither rules nor the sandbox
// apply. The model gets its output with the next prompt.
func (a *App) runAsUser(ctx context.Context, line string) error {
	if line == "" {
		return errors.New("type a command after the !, as in !git status")
	}
	call, began := Call{ID: "user-" + rand.Text()[:8], Tool: "bash", Kind: tools.Command, Subject: a.mask(line)}, time.Now()
	a.emit(ToolStarted{call})
	result, err := a.shell.Run(ctx, shell.Command{
		Line: line, Dir: a.dirs.Cwd, Env: a.guard.Environ(), Profile: sandbox.Unconfined,
		MaxOutput: a.talk.workspace.Budget(),
		Tail:      func(text string) { a.emit(ToolProgress{ID: call.ID, Text: text}) },
	})
	summary := fmt.Sprintf("exitcode=%d", result.Code)
	if err != nil {
		summary = err.Error()
	}
	var outcome *tools.Outcome
	if err == nil {
		outcome = &tools.Outcome{Exit: result.Code}
	}
	a.emit(ToolFinished{
		Command: outcome,
		Call:    call, Text: result.Output, Summary: summary, Failed: err != nil || result.Code != 0, Printed: err == nil, Took: time.Since(began),
	})
	if err != nil {
		return err
	}
	a.print(result.Output)
	if err := a.talk.answerInterrupted(); err != nil {
		return err
	}
	text := fmt.Sprintf("[The user ran a command.]\n$ %s\n%s\n%s", call.Subject, result.Output, summary)
	item := session.NewItem(session.Note, llm.UserText(valid(text)))
	item.Typed = "!" + call.Subject
	return a.talk.add(item, nil)
}
