package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
)

// maxHeader is well above any header, whose longest part is a path.
const maxHeader = 16 << 10

// load reads the state from the open file.
func (s *Session) load() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	s.size = info.Size()
	head := readHeader(s.file, make([]byte, maxHeader))
	s.cwd = cmp.Or(head.Cwd, s.cwd)
	if head.Version > Version {
		return fmt.Errorf("%s has format %d, and this assay reads up to %d; upgrade assay to open it", s.Path, head.Version, Version)
	}
	if s.State, s.Damaged, err = s.stateAt(math.MaxInt); err != nil {
		return err
	}
	s.last = lastTrailer(s.file, s.size)
	// A line that a crash cut short is closed, so that it spoils no later one.
	end := []byte{'\n'}
	if _, err := s.file.ReadAt(end, s.size-1); err == nil && end[0] != '\n' {
		return s.write([]byte{'\n'})
	}
	return nil
}

// readHeader returns the zero header if the first line is damaged.
func readHeader(file io.ReaderAt, buffer []byte) (head header) {
	n, _ := file.ReadAt(buffer, 0)
	line, _, _ := bytes.Cut(buffer[:n], []byte("\n"))
	_ = json.Unmarshal(line, &head)
	return head
}

// lastTrailer returns the trailer of the last whole entry.
func lastTrailer(file io.ReaderAt, size int64) trailer {
	tail := make([]byte, min(size, 64))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err == nil {
		if t, ok := trailerOf(tail); ok {
			return t
		}
	}
	for line, err := range linesBackward(file, size) {
		if t, ok := trailerOf(line); ok || err != nil {
			return t
		}
	}
	return trailer{}
}

// stateAt replays the transcript up to and with entry seq, from the last entry
// before it that holds a whole state. It counts the lines that it had to skip.
func (s *Session) stateAt(seq int) (state State, damaged int, err error) {
	var entries []entry
	for line, err := range linesBackward(s.file, s.size) {
		if err != nil {
			return state, 0, err
		}
		if t, ok := trailerOf(line); ok && t.Seq > seq || isType(line, headerType) {
			continue
		}
		e, ok := decode(line)
		if !ok {
			damaged++
			continue
		}
		if entries = append(entries, e); e.State != nil {
			break
		} else if e.Jump != nil && e.From != nil {
			seq = *e.From
		}
	}
	for _, e := range slices.Backward(entries) {
		state.apply(e)
	}
	return state, damaged, nil
}

func decode(line []byte) (e entry, ok bool) {
	if json.Unmarshal(line, &e) != nil || e.Seq <= 0 {
		return e, false
	}
	hollow := func(item Item) bool { return item.Message == nil }
	return e, (e.Item == nil || !hollow(*e.Item)) && (e.State == nil || !slices.ContainsFunc(e.State.Items, hollow))
}

// History returns the last messages of the conversation, at most limit, as
// they were first written. Those that were undone or cleared are left out.
func (s *Session) History(limit int) ([]Item, error) {
	var items []Item
	upTo := math.MaxInt
	for line, err := range linesBackward(s.file, s.size) {
		if err != nil {
			return nil, err
		}
		if len(items) == limit || upTo == 0 {
			break
		}
		t, ok := trailerOf(line)
		switch {
		case !ok || t.Seq > upTo:
		case t.From != nil:
			upTo = *t.From
		case isType(line, messageEntry):
			if e, ok := decode(line); ok && e.Item != nil {
				items = append(items, *e.Item)
			}
		}
	}
	slices.Reverse(items)
	return items, nil
}

// linesBackward yields the lines of the first size bytes of file, last first,
// leaving out blank ones.
func linesBackward(file io.ReaderAt, size int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var held []byte // what is read and not yet yielded; it starts at offset size
		for size > 0 || len(held) > 0 {
			at := bytes.LastIndexByte(held, '\n')
			if at < 0 && size > 0 {
				// Doubling keeps the cost of a long line in proportion to it.
				step := min(size, int64(max(64<<10, len(held))))
				size -= step
				more := make([]byte, step, int(step)+len(held))
				if _, err := file.ReadAt(more, size); err != nil {
					yield(nil, err)
					return
				}
				held = append(more, held...)
				continue
			}
			line := bytes.TrimSpace(held[at+1:])
			held = held[:max(at, 0)]
			if len(line) > 0 && !yield(line, nil) {
				return
			}
		}
	}
}
