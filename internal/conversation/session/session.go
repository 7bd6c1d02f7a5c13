package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
)

const titleLength = 80

// Session is an open transcript and the state that it adds up to. It is the
// transcript's only writer, and is not safe for concurrent use.
type Session struct {
	// State changes only through the session's methods.
	State
	ID   string
	Path string
	// Damaged counts the entries that could not be read on opening.
	Damaged int

	cwd  string
	last trailer
	// file is nil until the first prompt, so that a session in which nothing
	// was said leaves nothing behind. Entries wait in pending till then.
	file    *os.File
	pending [][]byte
	size    int64
}

// SetSetup replaces the system prompt.
func (s *Session) SetSetup(setup Setup) error {
	return s.append(entry{Type: setupEntry, Setup: &setup})
}

// Add appends a message, with the cost of the request that gave it, if one did.
func (s *Session) Add(item Item, spent *Spent) error {
	if item.Kind == Prompt {
		if err := s.create(titleOf(item)); err != nil {
			return err
		}
	}
	return s.append(entry{Type: messageEntry, Item: &item, Spent: spent})
}

// Spend records a request that added no message.
func (s *Session) Spend(spent Spent) error {
	return s.append(entry{Type: usageEntry, Spent: &spent})
}

// SetCheckpoint names the record of the files that the last turn changed.
func (s *Session) SetCheckpoint(id string) error {
	return s.append(entry{Type: checkpointEntry, Checkpoint: id})
}

// Compact replaces the context. Seen takes the place of the items' details, but
// for those after the last reply, which the model has yet to get.
func (s *Session) Compact(items []Item, seen json.RawMessage) error {
	state := s.State
	state.Seen, state.Items = seen, rebased(items)
	sent := Sent(items)
	for i, item := range state.Items {
		if i < sent || item.Masked {
			state.Items[i].Detail = nil
		}
	}
	return s.append(entry{Type: compactionEntry, State: &state})
}

// Folder returns the working directory in which the session began.
func (s *Session) Folder() string { return s.cwd }

// Count returns the number of messages in the transcript.
func (s *Session) Count() int { return s.last.Messages }

// Saved reports whether the transcript is on disk.
func (s *Session) Saved() bool { return s.file != nil }

// Save writes the transcript, even an empty one, through to the disk.
func (s *Session) Save() error {
	if err := s.create(""); err != nil {
		return err
	}
	return s.file.Sync()
}

// Close gives up the transcript, so that another process can open it.
func (s *Session) Close() error {
	if s.file == nil && len(s.Items) == 0 {
		return nil
	}
	if err := s.create(""); err != nil {
		return err
	}
	return s.file.Close()
}

// append writes the entry and only then applies it.
func (s *Session) append(e entry) error {
	e.Time = time.Now().UTC().Truncate(time.Millisecond)
	e.Seq, e.Messages = s.last.Seq+1, s.last.Messages
	if e.Item != nil {
		e.Messages++
	}
	line, err := encode(e)
	if err != nil {
		return err
	}
	if s.file == nil {
		s.pending = append(s.pending, line)
	} else if err := s.write(line); err != nil {
		return err
	}
	s.last = e.trailer
	s.apply(e)
	return nil
}

// write adds whole lines to the file, or nothing.
func (s *Session) write(lines []byte) error {
	if _, err := s.file.WriteAt(lines, s.size); err != nil {
		return cannotSave(errors.Join(err, s.file.Truncate(s.size)))
	}
	s.size += int64(len(lines))
	return nil
}

func (s *Session) create(title string) error {
	if s.file != nil {
		return nil
	}
	head, err := encode(header{headerType, Version, s.ID, s.cwd, time.Now().UTC().Truncate(time.Second), title})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return cannotSave(err)
	}
	if s.file, err = openLocked(s.Path, os.O_CREATE|os.O_EXCL); err != nil {
		return cannotSave(err)
	}
	if err := s.write(slices.Concat(append([][]byte{head}, s.pending...)...)); err != nil {
		_, _ = s.file.Close(), os.Remove(s.Path)
		s.file = nil
		return err
	}
	s.pending = nil
	return nil
}

func cannotSave(err error) error {
	return fmt.Errorf("cannot save the session: %w; free some disk space, or set ASSAY_HOME to a writable folder", err)
}

func titleOf(item Item) string {
	return termtext.Line(cmp.Or(item.Typed, item.Message.Text()), titleLength)
}

// encode returns one line of JSON, with code left readable.
func encode[T header | entry](value T) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}
