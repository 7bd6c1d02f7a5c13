// Package logfile keeps a log that holds only its latest lines.
package logfile

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// File is a log that several processes may write at once. A log is no reason
// to stop work, so what cannot be written is dropped.
type File struct {
	path     string
	maxLines int

	mu      sync.Mutex
	pending []byte
	written int // lines since the last trim
}

// delay keeps the writing of a round's lines out of the round's way.
const delay = 50 * time.Millisecond

// New returns the log at path. It touches no file.
func New(path string, maxLines int) *File { return &File{path: path, maxLines: maxLines} }

// Write appends one line, in a moment.
func (f *File) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending == nil {
		time.AfterFunc(delay, func() {
			_ = parallel.Catch(func() error { // a log has nowhere to report its own failure
				f.flush(f.maxLines)
				return nil
			})
		})
	}
	f.pending = append(f.pending, line...)
	f.written++
	return len(line), nil
}

// Close writes what is pending, and trims the log to its limit.
func (f *File) Close() { f.flush(1) }

// flush trims too, once so many lines have been written. It opens the file each
// time, as another process may have replaced it with a trimmed one.
func (f *File) flush(trimAfter int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending != nil {
		_ = os.MkdirAll(filepath.Dir(f.path), 0o700)
		if file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = file.Write(f.pending)
			_ = file.Close()
		}
		f.pending = nil
	}
	if f.written >= trimAfter {
		f.trim()
	}
}

func (f *File) trim() {
	f.written = 0
	text, _ := os.ReadFile(f.path)
	excess := bytes.Count(text, []byte("\n")) - f.maxLines
	if excess <= 0 {
		return
	}
	// With a tenth to spare, a full log is not written anew at the end of every run.
	for range excess + f.maxLines/10 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	_ = atomicfile.Replace(f.path, 0o600, func(file *os.File) error {
		_, err := file.Write(text)
		return err
	})
}
