package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/textfile"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// readStdin returns all of standard input as text.
func readStdin() (string, error) {
	defer time.AfterFunc(time.Second, func() {
		fmt.Fprintln(os.Stderr, "assay: waiting for standard input to end; pass --no-stdin to go on without it")
	}).Stop()
	data, err := io.ReadAll(io.LimitReader(os.Stdin, app.MaxAttachment+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read standard input: %w; pass --no-stdin to go on without it", err)
	case len(data) > app.MaxAttachment:
		return "", fmt.Errorf("standard input is over the limit of %d MiB; save it to a file, and name the file in the message", app.MaxAttachment>>20)
	}
	return strings.TrimRight(textfile.Decode(data), "\n"), nil
}

// askForKey reads a key without echo, or the first line of a pipe.
func askForKey() (string, error) {
	read := firstLine
	if isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, "Key: ")
		defer fmt.Fprintln(os.Stderr)
		read = func() ([]byte, error) { return term.ReadPassword(int(os.Stdin.Fd())) }
	}
	line, err := read()
	defer clear(line)
	key := strings.TrimSpace(textfile.Decode(line))
	if err == nil && key == "" {
		err = errors.New("none was given")
	}
	return key, err
}

// firstLine reads byte by byte, to leave the rest of the input for the task.
func firstLine() ([]byte, error) {
	line, b := make([]byte, 0, 4096), make([]byte, 1)
	for len(line) < cap(line) {
		if _, err := os.Stdin.Read(b); errors.Is(err, io.EOF) || b[0] == '\n' {
			return line, nil
		} else if err != nil {
			return line, err
		}
		line = append(line, b[0])
	}
	return line, errors.New("its line is too long")
}
