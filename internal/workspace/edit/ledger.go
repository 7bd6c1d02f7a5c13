package edit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/order"
)

const (
	hashSize = 4
	// remembered is how many of a file's entries outlast the reader's context.
	// Without a limit, a file that is rewritten all day would swell every compaction.
	remembered = 256
)

// Shown records that a run of a file's lines was put before the reader. It is
// stored in transcripts, so the hash of a line can never change: it is the
// CRC-32 (IEEE) of the line's bytes without its end, big-endian.
type Shown struct {
	Path   string `json:"path"`
	First  int    `json:"first,omitempty"`
	Hashes []byte `json:"hashes,omitempty"`
	// Version is the file's [Text.Version], if the lines were shown uncut.
	Version string `json:"version,omitempty"`
	// Whole says that the reader knows all of that version, from having written it.
	Whole bool `json:"whole,omitempty"`
}

// Show returns the record for lines, which start at number first in the file at
// path. They come as they are on disk, without line ends or a byte order mark.
func Show(path string, first int, lines []string) Shown {
	hashes := make([]byte, 0, hashSize*len(lines))
	for _, line := range lines {
		hashes = binary.BigEndian.AppendUint32(hashes, checksum(line))
	}
	return Shown{Path: path, First: first, Hashes: hashes}
}

func (s Shown) span() Span { return Span{s.First, s.First + len(s.Hashes)/hashSize - 1} }

func (s Shown) covers(n int) bool { return s.First <= n && n <= s.span().Last }

// hash returns the hash of what was shown as line n.
func (s Shown) hash(n int) uint32 { return binary.BigEndian.Uint32(s.Hashes[(n-s.First)*hashSize:]) }

// includes reports whether s has all the lines of other, under the same numbers.
func (s Shown) includes(other Shown) bool {
	return s.covers(other.First) && bytes.HasPrefix(s.Hashes[(other.First-s.First)*hashSize:], other.Hashes)
}

// Ledger knows which lines of which files one reader has been shown. The zero
// value is empty, and it is safe for concurrent use.
type Ledger struct {
	// Passages, if set, returns the other text that the reader has before it. It is
	// asked only when the records are not enough.
	Passages func() []Passage

	mu    sync.Mutex
	files map[string][]entry // oldest first
	clock int                // counts entries
	// Entries up to sent have reached the reader, and those up to forgotten have
	// left its context again.
	sent, forgotten int
	// shifts holds the changes to each file since the last [Ledger.Sent].
	shifts map[string][][]shift
}

type entry struct {
	Shown
	time int
}

// Add records what was shown.
func (l *Ledger) Add(shown ...Shown) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files == nil {
		l.files = map[string][]entry{}
	}
	for _, s := range shown {
		// Showing the same lines again adds nothing, so the ledger does not grow.
		older := slices.DeleteFunc(l.files[s.Path], func(e entry) bool {
			numbersInUse := e.time <= l.sent && l.shifts[s.Path] != nil
			return e.Whole && s.Whole || !e.Whole && !numbersInUse && s.includes(e.Shown) && s.Version == e.Version
		})
		l.clock++
		l.files[s.Path] = append(older, entry{s, l.clock})
	}
}

// Sent says that all that was added is about to reach the reader. Until then,
// its line numbers mean what they meant before: the second of two edits in one
// reply was written without knowing how the first would move the lines.
func (l *Ledger) Sent() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent = l.clock
	clear(l.shifts)
}

// OutOfContext says that the reader can no longer look at what it was shown. It
// may still edit the lines that it saw last.
func (l *Ledger) OutOfContext() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forgotten = l.clock
	for path, entries := range l.files {
		l.files[path] = slices.Delete(entries, 0, max(0, len(entries)-remembered))
	}
}

// InContext reports whether the reader can still look at exactly these lines,
// with no other text shown under their numbers since.
func (l *Ledger) InContext(s Shown) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range slices.Backward(l.files[s.Path]) {
		switch {
		case e.time <= l.forgotten:
			return false
		case e.Version != "" && e.includes(s):
			return true
		}
		for n := max(e.First, s.First); n <= min(e.span().Last, s.span().Last); n++ {
			if e.hash(n) != s.hash(n) {
				return false
			}
		}
	}
	return false
}

// knowsWhole reports whether the reader has seen all of the file as it is now.
func (l *Ledger) knowsWhole(f *File) bool {
	version := f.Text.Version()
	var spans []Span
	for _, e := range l.view(f).entries {
		if e.Version == version && e.Whole {
			return true
		} else if e.Version == version {
			spans = append(spans, e.span())
		}
	}
	order.Sort(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	return f.Text.Len() == 0 || slices.Equal(merge(spans), []Span{{1, f.Text.Len()}})
}

func (l *Ledger) view(f *File) view {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.followMove(f)
	return view{f, slices.Clone(l.files[f.Path]), l.sent, l.shifts[f.Path], sync.OnceValue(l.passages)}
}

func (l *Ledger) passages() []Passage {
	if l.Passages == nil {
		return nil
	}
	return l.Passages()
}

// MarshalJSON returns the ledger as a list of [Shown].
func (l *Ledger) MarshalJSON() ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := []Shown{}
	for _, path := range slices.Sorted(maps.Keys(l.files)) {
		for _, e := range l.files[path] {
			all = append(all, e.Shown)
		}
	}
	return json.Marshal(all)
}

// UnmarshalJSON replaces the ledger's content. None of it is in context.
func (l *Ledger) UnmarshalJSON(data []byte) error {
	var all []Shown
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	l.Reset()
	l.Add(all...)
	l.Sent()
	l.OutOfContext()
	return nil
}

// Reset empties the ledger.
func (l *Ledger) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.files)
	clear(l.shifts)
}
