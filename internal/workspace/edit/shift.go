package edit

import (
	"os"
	"slices"
)

// shift says that a change rewrote some lines, and moved those below by so many.
// Where lines were only added, the span is empty, at the line after them.
type shift struct {
	Span
	by int
}

// renumber follows line n through changes, each a list of shifts in order. It
// returns false if one of them rewrote the line.
func renumber(changes [][]shift, n int) (int, bool) {
	for _, shifts := range changes {
		moved := n
		for _, s := range shifts {
			if s.First <= n && n <= s.Last {
				return 0, false
			} else if s.Last < n {
				moved += s.by
			}
		}
		n = moved
	}
	return n, true
}

// Saved notes that the change was made to the file at path, and that the file is
// now at to. The reader learns of it only when the ledger is next [Ledger.Sent].
func (l *Ledger) Saved(path, to string, c Change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shifts == nil {
		l.shifts = map[string][][]shift{}
	}
	l.shifts[path] = append(l.shifts[path], c.shifts)
	l.move(path, to)
}

func (l *Ledger) move(from, to string) {
	if from == to || l.files[from] == nil {
		return
	}
	l.files[to] = l.files[from]
	delete(l.files, from)
	if shifts := l.shifts[from]; shifts != nil {
		l.shifts[to] = shifts
		delete(l.shifts, from)
	}
}

// followMove gives f, of which nothing was shown, what was shown of a file that
// is gone and had its text.
func (l *Ledger) followMove(f *File) {
	if l.files[f.Path] != nil || f.Text.Len() == 0 {
		return
	}
	version := f.Text.Version()
	fits := func(e entry) bool {
		s := e.span()
		return e.Version == version || s.Len() > 0 && s.Last <= f.Text.Len() && e.includes(Show("", s.First, f.Text.Lines(s)))
	}
	for path, entries := range l.files {
		if slices.ContainsFunc(entries, fits) {
			if _, err := os.Lstat(path); err != nil {
				l.move(path, f.Path)
				return
			}
		}
	}
}
