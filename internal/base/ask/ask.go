// Package ask lets any layer put a question to the user without knowing how it
// will be shown.
package ask

import (
	"cmp"
	"context"
	"errors"
)

// Func puts a question and waits for its answer or for the end of ctx. It is
// safe for concurrent use; the user sees one question at a time.
type Func func(ctx context.Context, q Question) (Answer, error)

// ErrNobody is the error of a [Func] in a headless run.
var ErrNobody = errors.New("nobody can be asked in a headless run")

// Kind says what sort of answer a question wants.
type Kind int

// The kinds of question.
const (
	Approval Kind = iota // may the model's call go ahead? Yes, Always or a refusal with Text
	Confirm              // Yes or no, about something that assay itself would do
	Line                 // Text, as typed
	Secret               // Text, typed without echo
	Choice               // Text, the Value of one of the Options
)

// Format says how to show a question's body.
type Format int

// The formats of a body.
const (
	Plain   Format = iota
	Command        // a shell command
	Diff           // a unified diff
)

// Question is something that only the user can decide. Its strings may come
// from a model or a file, and must be shown as text.
type Question struct {
	Kind Kind
	// Title is the question itself, as in "Run this command?".
	Title string
	// Body is what would be run or changed. It is shown whole.
	Body   string
	Format Format
	// Reason says why the user is being asked.
	Reason string
	// Always is the rule that answering "always" would save. If it is empty,
	// that answer is not on offer.
	Always string
	// Remedy tells a headless user what would let the call through, as in
	// `--allow "make test"`.
	Remedy  string
	Options []Option
	// Plan is the model's plan, if a [Confirm] is about one. The answer's Text is
	// then the plan as the user edited it, with Yes, or else what to change.
	Plan string
}

// Option is one answer to a [Choice].
type Option struct {
	Value string
	// Label is shown in place of a Value that would tell a person little.
	Label       string
	Description string
	Current     bool
}

// Name returns what the option is shown as.
func (o Option) Name() string { return cmp.Or(o.Label, o.Value) }

// Answer is the user's reply. The zero value refuses or dismisses.
type Answer struct {
	Yes bool
	// Always comes with Yes.
	Always bool
	// Text is what was typed or chosen; with a refusal, a word to the model.
	Text string
}
