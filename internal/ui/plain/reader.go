package plain

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/textfile"
)

type line struct {
	text string
	err  error
}

// reader reads one line at a time, in the background and only on demand.
type reader struct {
	file     *os.File
	terminal bool
	scanner  *bufio.Scanner
	// reading is the read in progress, if there is one.
	reading chan line
	// echoing is the terminal's state from before a secret was asked for.
	echoing *term.State
}

func newReader(file *os.File) *reader {
	r := &reader{file: file, terminal: term.IsTerminal(int(file.Fd())), scanner: bufio.NewScanner(file)}
	r.scanner.Buffer(nil, app.MaxAttachment)
	return r
}

// next returns the channel that the next line will come on. Call taken once it has.
func (r *reader) next() <-chan line {
	if r.reading == nil {
		reading, read := make(chan line, 1), r.readLine
		if r.echoing != nil {
			read = r.readSecret
		}
		r.reading = reading
		go func() {
			var got line
			if crash := parallel.Catch(func() error { got = read(); return nil }); crash != nil {
				got.err = crash
			}
			reading <- got
		}()
	}
	return r.reading
}

func (r *reader) taken() { r.reading = nil }

func (r *reader) readLine() line {
	if r.scanner.Scan() {
		return line{text: textfile.Decode(r.scanner.Bytes())}
	}
	if errors.Is(r.scanner.Err(), bufio.ErrTooLong) {
		return line{err: fmt.Errorf("a line of input is over the limit of %d MiB; attach a file with @ instead", app.MaxAttachment>>20)}
	}
	return line{err: cmp.Or(r.scanner.Err(), io.EOF)}
}

func (r *reader) readSecret() line {
	secret, err := term.ReadPassword(int(r.file.Fd()))
	return line{string(secret), err}
}

// hide makes the next line be typed without echo.
func (r *reader) hide() {
	if r.terminal {
		r.echoing, _ = term.GetState(int(r.file.Fd()))
	}
}

// restore turns the echo back on, and reports whether it was off.
func (r *reader) restore() bool {
	if r.echoing == nil {
		return false
	}
	_ = term.Restore(int(r.file.Fd()), r.echoing)
	r.echoing = nil
	return true
}
