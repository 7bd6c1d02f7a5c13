// Package edit changes the user's text files exactly.
//
// A [File] is loaded, a [Request] turns its [Text] into a [Change] if the
// [Ledger] says that the reader was shown the lines at stake, and the File
// saves the result. Bytes outside the change are never rewritten: line ends, a
// byte order mark and bytes that are not UTF-8 stay as they were.
package edit

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unsafe"
)

// Span is a run of lines, numbered from 1, that includes both ends.
type Span struct{ First, Last int }

func (s Span) String() string {
	if s.First == s.Last {
		return fmt.Sprintf("line %d", s.First)
	}
	return fmt.Sprintf("lines %d-%d", s.First, s.Last)
}

// Len returns the number of lines in s.
func (s Span) Len() int { return s.Last - s.First + 1 }

// Text is the content of a file, with its own line ends, addressed by line.
type Text struct {
	content string
	// starts has an offset for each line, and for the empty rest that follows a
	// final line end. [MaxSize] keeps them small.
	starts []int32
}

// NewText indexes content, which may be at most [MaxSize] bytes in any encoding.
func NewText(content string) *Text {
	starts := make([]int32, 1, strings.Count(content, "\n")+1)
	for at := 0; len(starts) < cap(starts); {
		at += strings.IndexByte(content[at:], '\n') + 1
		starts = append(starts, int32(at))
	}
	return &Text{content, starts}
}

func (t *Text) String() string { return t.content }

// Len returns the number of lines.
func (t *Text) Len() int {
	if t.start(len(t.starts)) == len(t.content) {
		return len(t.starts) - 1
	}
	return len(t.starts)
}

// Line returns line n without its line end.
func (t *Text) Line(n int) string { return TrimEnd(t.content[t.start(n):t.start(n+1)]) }

// TrimEnd returns line without its line end.
func TrimEnd(line string) string {
	if line, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// Lines returns the lines of s without their line ends.
func (t *Text) Lines(s Span) []string {
	lines := make([]string, s.Len())
	for i := range lines {
		lines[i] = t.Line(s.First + i)
	}
	return lines
}

// Around returns s with n more lines on each side, as far as the text has them.
func (t *Text) Around(s Span, n int) Span {
	return Span{max(s.First-n, 1), min(s.Last+n, t.Len())}
}

// Version tells this content from the others that the file has had.
func (t *Text) Version() string { return fmt.Sprintf("%d-%08x", len(t.content), checksum(t.content)) }

// start returns the offset of line n; past the last line, the end of the text.
func (t *Text) start(n int) int {
	if n > len(t.starts) {
		return len(t.content)
	}
	return int(t.starts[n-1])
}

// lineAt returns the number of the line that holds the byte at offset.
func (t *Text) lineAt(offset int) int {
	n, _ := slices.BinarySearch(t.starts, int32(offset)+1)
	return n
}

// spanOf returns the lines that hold the bytes from start up to end.
func (t *Text) spanOf(start, end int) Span {
	return Span{t.lineAt(start), t.lineAt(max(start, end-1))}
}

// lineEnd returns the line end in use at line n. A file may mix the two kinds.
func (t *Text) lineEnd(n int) string {
	if strings.HasSuffix(t.content[:t.start(min(n+1, len(t.starts)))], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func withLineEnd(text, end string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", end)
}

func checksum(text string) uint32 {
	// crc32 only reads its input; a copy would double the cost of a large file.
	return crc32.ChecksumIEEE(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// merge joins the spans, which are in order, that touch or overlap.
func merge(spans []Span) []Span {
	var merged []Span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.First <= merged[last].Last+1 {
			merged[last].Last = max(merged[last].Last, s.Last)
		} else if s.Len() > 0 {
			merged = append(merged, s)
		}
	}
	return merged
}
