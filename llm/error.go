package llm

import (
	"errors"
	"fmt"
	"time"
)

// Kind classifies a failure, so that callers need not read a vendor's wording.
type Kind string

// The kinds of failure.
const (
	KindConnection Kind = "connection" // the server could not be reached
	KindStream     Kind = "stream"     // the reply broke off, stalled or made no sense
	KindAuth       Kind = "auth"       // the key is missing, wrong or not allowed
	KindBilling    Kind = "billing"    // out of credit or quota; waiting does not help
	KindRateLimit  Kind = "rate-limit"
	KindServer     Kind = "server"
	KindOverflow   Kind = "overflow"  // the request does not fit the window
	KindNotFound   Kind = "not-found" // no such model or endpoint
	KindNoTools    Kind = "no-tools"  // the model or server cannot call tools
	KindPolicy     Kind = "policy"    // the vendor forbids the content; to repeat it may count against the account
	KindMemory     Kind = "memory"    // a local server has no room for the model at this window
	KindRequest    Kind = "request"   // refused for any other reason
)

// Error is a failed request.
type Error struct {
	Kind Kind
	// Status is the HTTP status, or zero when there was none.
	Status int
	// Message is the cause, on one line.
	Message string
	// Retryable says that the same request may succeed later, after RetryAfter
	// if the server named a delay.
	Retryable  bool
	RetryAfter time.Duration
	// Window is the model's context window, when an overflow error names it.
	Window int
	Err    error
}

func (e *Error) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Err }

// KindOf returns the kind of the [*Error] in err's chain, or "" if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}
