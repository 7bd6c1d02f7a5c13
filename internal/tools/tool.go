package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/llm"
)

// Kind says what sort of work a tool does, for those who show or choose tools.
type Kind string

// The kinds of tool.
const (
	Other    Kind = ""
	Read     Kind = "read"
	Search   Kind = "search"
	Change   Kind = "change"
	Command  Kind = "command" // its subject is a command line
	Job      Kind = "job"     // it follows a command that runs in the background
	Fetch    Kind = "fetch"
	Delegate Kind = "delegate"
)

// readOnly reports whether calls of this kind leave everything as it is, so
// that they can run together.
func (k Kind) readOnly() bool { return k == Read || k == Search || k == Fetch || k == Delegate }

// spec is what the author of a tool declares. A holds the arguments, as
// [agent.NewTool] describes. Set either effect or run.
type spec[A any] struct {
	name, description string
	// aliases are the names that other agents have for it, with blanks between them.
	aliases string
	kind    Kind
	// subject returns what a call is about, such as its path or command.
	subject func(A) string
	// repeatable, if set, picks the calls that are meant to be made again and
	// again, which the loop killer lets through.
	repeatable func(A) bool
	// missing, if set, reports that the workspace lacks what the tool needs.
	missing func() bool
	// effect checks the arguments, and says what the call would do. It must not
	// do any of it: the work belongs in the effect's own function.
	effect func(context.Context, A) (effect, error)
	// run is for a tool that cannot say what it does. The user is asked each time.
	run func(context.Context, A) (agent.Result, error)
}

// Tool is a declared tool. The only way to run one is [Set.Guarded].
type Tool struct {
	Name string
	Kind Kind

	workspace *Workspace
	guarded   agent.Tool
	missing   func() bool
	// inspect reads what it can of a call's arguments, which may be bad.
	inspect func(arguments string) (subject string, repeatable bool)
}

// declare makes a tool whose calls all pass the guard, and whose results are redacted.
func declare[A any](w *Workspace, s spec[A]) Tool {
	readOnly := s.kind.readOnly() && s.effect != nil
	if s.effect == nil {
		s.effect = func(ctx context.Context, args A) (effect, error) {
			shown, err := json.MarshalIndent(args, "", "  ")
			return undeclared{s.name, string(shown), func() (agent.Result, error) { return s.run(ctx, args) }}, err
		}
	}
	guarded := agent.NewTool(s.name, s.description, func(ctx context.Context, args A) (agent.Result, error) {
		e, err := s.effect(ctx, args)
		if err != nil {
			return agent.Result{}, err
		}
		return perform(ctx, w, s.name, readOnly, e)
	})
	guarded.Aliases = strings.Fields(s.aliases)
	guarded.ReadOnly, guarded.Run = readOnly, redacted(w.Guard.Redactor(), guarded.Run)

	inspect := func(arguments string) (subject string, repeatable bool) {
		var args A
		_ = json.Unmarshal([]byte(arguments), &args)
		if s.subject != nil {
			subject = s.subject(args)
		}
		return subject, s.repeatable != nil && s.repeatable(args)
	}
	return Tool{Name: s.name, Kind: s.kind, workspace: w, guarded: guarded, missing: s.missing, inspect: inspect}
}

// perform carries out the effect of a call of the named tool.
func perform(ctx context.Context, w *Workspace, tool string, readOnly bool, e effect) (agent.Result, error) {
	if readOnly && e.changes() {
		return agent.Result{}, fmt.Errorf("refused: %s is a tool that only reads, and this call would change something", tool)
	}
	result, err := e.perform(ctx, w)
	if err != nil {
		return result, err
	}
	return withLanguageErrors(ctx, w, result), nil
}

type runFunc = func(context.Context, llm.ToolCall) (agent.Result, error)

// redacted hides secrets in all that can come out of run: a result, an error or a panic.
func redacted(redactor *secrets.Redactor, run runFunc) runFunc {
	redact := redactor.Redact
	return func(ctx context.Context, call llm.ToolCall) (agent.Result, error) {
		redactor.DiscloseJSON(call.Arguments)
		defer func() {
			if cause := recover(); cause != nil {
				panic(redact(fmt.Sprint(cause))) // the stack still shows the first panic
			}
		}()
		result, err := run(ctx, call)
		result.Text = redact(result.Text)
		if detail, ok := result.Detail.(Detail); ok {
			detail.Diff, detail.Note = redact(detail.Diff), redact(detail.Note)
			result.Detail = detail
		}
		if err != nil && redact(err.Error()) != err.Error() {
			err = errors.New(redact(err.Error()))
		}
		return result, err
	}
}
