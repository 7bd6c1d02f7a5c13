package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// Tool is something that the model can call.
type Tool struct {
	llm.Tool
	// ReadOnly tools run beside their read-only neighbours, and may start while
	// the reply is still streaming.
	ReadOnly bool
	// Aliases are other names by which models call the tool. They are not sent.
	Aliases []string
	// Repair, if set, returns a call's arguments as they were meant. Hooks and
	// events get the repaired call, and the conversation keeps the model's own.
	Repair func(arguments string) string
	// Adopt, if set, is offered each call of a tool that does not exist. If that
	// was meant for this one, it returns the arguments for it.
	Adopt func(call llm.ToolCall) (arguments string, ok bool)
	// Run must return soon after ctx ends. Its error goes to the model as the
	// call's result, so it should say what to do next.
	Run func(ctx context.Context, call llm.ToolCall) (Result, error)
}

// Result is the outcome of a call.
type Result struct {
	// Text and Images go to the model.
	Text    string
	Images  []llm.Image
	IsError bool
	// Detail is for the program that runs the agent; the model never sees it.
	Detail Detail
	// Stack is set if the call panicked. It is for the host's log; the model never sees it.
	Stack string
}

// Detail is what a tool tells its host about a result, such as a diff to show.
type Detail interface {
	// Summary describes the result in a few words.
	Summary() string
}

// NewTool returns a tool that decodes its arguments into A, a struct with a
// json tag on each field, and hands them to run. The schema is derived from A:
// a field is required unless it is tagged omitempty, its `help` tag describes
// it, and its `enum` tag lists its values, with commas between them. The fields
// of an embedded struct count as A's own. A time.Time is an RFC 3339 string and
// a []byte a base64 one. Where a type holds itself, the schema says only "object".
//
// Arguments whose meaning is certain are repaired: a quoted number, a name in
// another style or in a field's `alias` tag, a remark that explains the call; see
// also [Repairer]. Others that do not fit A at any depth never reach run, and the
// model is told what is right.
func NewTool[A any](name, description string, run func(context.Context, A) (Result, error)) Tool {
	schema := schemaOf(reflect.TypeFor[A]())
	return Tool{
		Tool: llm.Tool{Name: name, Description: description, Schema: schema.encode()},
		Repair: func(arguments string) string {
			if schema.decode(arguments, new(A)) == nil {
				return arguments
			}
			own, _ := any(new(A)).(Repairer)
			return schema.repair(arguments, own)
		},
		Run: func(ctx context.Context, call llm.ToolCall) (Result, error) {
			var args A
			if err := schema.decode(call.Arguments, &args); err != nil {
				return Result{}, schema.misfit(name, err)
			}
			return run(ctx, args)
		},
	}
}

// decode checks a call's arguments, and reads them as [json.Unmarshal] does.
func (s *schema) decode(arguments string, into any) error {
	text := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if err := s.check(text); err != nil {
		return err
	}
	err := json.Unmarshal(text, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q must be of type %s, not %s", mismatch.Field, schemaOf(mismatch.Type).Type, mismatch.Value)
	}
	return err
}

// misfit tells the model how to call a tool whose arguments it has got wrong.
func (s *schema) misfit(tool string, err error) error {
	return fmt.Errorf("bad arguments: %w. Call it as %s(%s)", err, tool, s.signature())
}

// AsReadOnly returns t marked as [Tool.ReadOnly].
func (t Tool) AsReadOnly() Tool {
	t.ReadOnly = true
	return t
}

type runningKey struct{}

// running is what a tool can learn from its context.
type running struct {
	call   llm.ToolCall
	report func(text string)
	failed []llm.ToolCall
	later  []llm.ToolCall
}

// Report shows how the running call is getting on; each text replaces the last.
// Outside a call it does nothing.
func Report(ctx context.Context, text string) {
	if r, ok := ctx.Value(runningKey{}).(running); ok {
		r.report(text)
	}
}

// CallOf returns the call that ctx was made for, or the zero call.
func CallOf(ctx context.Context) llm.ToolCall {
	r, _ := ctx.Value(runningKey{}).(running)
	return r.call
}

// FailedBefore returns the calls of the same reply that had failed when the
// running one started. A tool that is not read-only starts after all before it.
func FailedBefore(ctx context.Context) []llm.ToolCall {
	r, _ := ctx.Value(runningKey{}).(running)
	return r.failed
}

// Later returns the calls of the same reply that follow the running one. A
// read-only tool may start before they are known.
func Later(ctx context.Context) []llm.ToolCall {
	r, _ := ctx.Value(runningKey{}).(running)
	return r.later
}
