package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// maxSaved is how much of one command's output is kept.
	maxSaved = 64 << 20
	// maxFolder and maxAge bound what is kept of earlier commands.
	maxFolder = 192 << 20
	maxAge    = 7 * 24 * time.Hour
)

// savedOutput is the file with the whole of an output. It is made only once the
// output has outgrown the threshold, or is folded.
type savedOutput struct {
	dir       string
	threshold int

	early  []byte
	file   *os.File
	size   int
	err    error
	closed bool
}

func (s *savedOutput) write(text string) {
	if s.err != nil || text == "" {
		return
	}
	if s.file == nil {
		s.early = append(s.early, text...)
		if len(s.early) > s.threshold {
			s.force()
		}
		return
	}
	text = text[:min(len(text), maxSaved-s.size)]
	if text != "" {
		s.size += len(text)
		_, s.err = s.file.WriteString(text)
	}
}

// force makes the file now, and reports whether it holds all of the output.
func (s *savedOutput) force() bool {
	if s.file == nil && s.err == nil {
		s.err = s.create()
		s.write(string(s.early))
		s.early = nil
		if s.closed {
			s.close()
		}
	}
	return s.err == nil && s.size < maxSaved
}

func (s *savedOutput) create() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	prune(s.dir)
	s.file, err = os.CreateTemp(s.dir, time.Now().UTC().Format("20060102-150405-*.txt"))
	return err
}

func (s *savedOutput) close() {
	s.closed = true
	if s.file != nil {
		s.file.Close()
	}
}

// where tells a reader where to find what was cut.
func (s *savedOutput) where() string {
	switch {
	case s.err != nil:
		return fmt.Sprintf("the whole could not be saved: %v", s.err)
	case s.file == nil:
		return ""
	case s.size == maxSaved:
		return fmt.Sprintf("the first %d MiB are in %s", maxSaved>>20, s.file.Name())
	}
	return "read or grep " + s.file.Name()
}

// prune removes the oldest outputs. Their names sort by age.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var total int64
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
			if total > maxFolder || time.Since(info.ModTime()) > maxAge {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
