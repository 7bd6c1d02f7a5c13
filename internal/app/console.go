package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// console is how the app speaks to the user, from any goroutine. It takes the
// secrets out of what it shows, and logs its remarks.
type console struct {
	*outbox
	redactor *secrets.Redactor
	log      *slog.Logger
	// logFolder is where a user finds the log.
	logFolder string
}

func (c *console) notice(level Level, text string) {
	text = c.redactor.Redact(text)
	// The logger's own methods would look up their caller, which the log does not show.
	record := slog.NewRecord(time.Now(), [...]slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError}[level], text, 0)
	_ = c.log.Handler().Handle(context.Background(), record) // a log has nowhere to report its own failure
	c.emit(Notice{level, text})
}

func (c *console) inform(text string) { c.notice(Info, text) }
func (c *console) warn(text string)   { c.notice(Warning, text) }

func (c *console) warnAll(warnings []string) {
	for _, warning := range warnings {
		c.warn(warning)
	}
}

// notify takes remarks from the layers below.
func (c *console) notify(warning bool, text string) {
	if warning {
		c.warn(text)
	} else {
		c.inform(text)
	}
}

// print shows the output of a slash command.
func (c *console) print(text string) { c.printAs(ask.Plain, text) }

func (c *console) printAs(format ask.Format, text string) {
	c.emit(Output{Text: c.redactor.Redact(text), Format: format})
}

// report tells the user why work failed, unless they stopped it themselves.
func (c *console) report(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && isStop(err) {
		// A failure, such as one to save, must not hide behind a stop.
		for _, part := range joined.Unwrap() {
			c.report(part)
		}
		return
	}
	crash, crashed := errors.AsType[*parallel.Panic](err)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
	case crashed:
		c.logStack(crash.Stack)
		c.notice(Failure, fmt.Sprintf("internal error: %s; please report it, with the log in %s", crash.Cause, c.logFolder))
	case isStop(err):
		c.warn(err.Error())
	default:
		c.notice(Failure, err.Error())
	}
}

// isStop reports whether work ended as the user wanted it to: at their key, or
// at their limit.
func isStop(err error) bool {
	_, limited := errors.AsType[*LimitError](err)
	return limited || errors.Is(err, context.Canceled)
}

func (c *console) logStack(stack string) { c.log.Error("panic", "stack", c.redactor.Redact(stack)) }

// redactTyped returns typed text without the keys in it.
func (c *console) redactTyped(text string) string {
	for _, secret := range typedSecrets(text) {
		// A key of which one letter is typed is in the command's name too.
		if at := strings.LastIndex(text, secret); at >= 0 {
			text = text[:at] + "…" + text[at+len(secret):]
		}
	}
	return c.redactor.Redact(text)
}

// announce shows an input as it is taken up.
func (c *console) announce(input Input) {
	c.emit(UserMessage{Text: c.redactTyped(input.Text), Images: len(input.Images)})
}
