package shell

import (
	"fmt"
	"strings"
)

// errorLineBytes is how much of an error line in the cut is shown.
const errorLineBytes = 300

// excerpt keeps as much of a text as fits a limit: the head, the tail, and the
// first lines between them that report errors.
type excerpt struct {
	limit int
	// unnumbered says that the text's lines are not those of the saved file.
	unnumbered bool

	head   string
	tail   []byte
	errors string
	line   int   // line ends before the tail, those of earlier takes included
	first  int   // the number of the first line that was cut; 0 if none was
	lost   int64 // bytes that never got here
}

func (e *excerpt) add(text string) {
	e.tail = append(e.tail, text...)
	if len(e.tail) > 4*e.limit {
		e.cut(e.limit)
	}
}

// cut shortens the tail to at most keep bytes.
func (e *excerpt) cut(keep int) {
	text := string(e.tail)
	if e.first == 0 {
		e.head = firstBytes(text, e.limit/4)
		text = text[len(e.head):]
		e.line += strings.Count(e.head, "\n")
		e.first = e.line + 1
	}
	kept := lastBytes(text, keep)
	e.skip(text[:len(text)-len(kept)])
	e.tail = append(e.tail[:0], kept...)
}

// skip counts the lines of text, and picks out its errors while there is room.
func (e *excerpt) skip(text string) {
	for len(e.errors) < e.limit/8 {
		at := errorAt(text)
		if at < 0 {
			break
		}
		start := strings.LastIndexByte(text[:at], '\n') + 1
		e.line += strings.Count(text[:start], "\n")
		rest, _, _ := strings.Cut(text[at:], "\n")
		line := lastBytes(text[start:at], errorLineBytes/2) + rest
		if !e.unnumbered {
			e.errors += fmt.Sprintf("%d: ", e.line+1)
		}
		e.errors += firstBytes(line, min(errorLineBytes, e.limit/8)) + "\n"
		text = text[at+len(rest):]
	}
	e.line += strings.Count(text, "\n")
}

func (e *excerpt) last(n int) string { return string(e.tail[max(len(e.tail)-2*n, 0):]) }

// take returns the excerpt and starts a new one. where says where the whole is;
// unfinished is added if there is room, and will come again.
func (e *excerpt) take(where, unfinished string) string {
	text := string(e.tail)
	if e.first > 0 || len(e.tail) > e.limit {
		const noteBytes = 120
		e.cut(max(e.limit/2-len(where)-noteBytes, e.limit/8))
		note := fmt.Sprintf("[lines %d-%d cut", e.first, max(e.line, e.first))
		if e.lost > 0 {
			note = fmt.Sprintf("[over %d MiB cut from line %d on", e.lost>>20, e.first)
		} else if e.unnumbered {
			note = fmt.Sprintf("[%d lines cut", max(e.line-e.first, 0)+1)
		}
		note += "; " + where + "]\n"
		if e.errors != "" {
			note += "[errors among them:]\n" + e.errors + "[end of cut]\n"
		}
		text = strings.TrimSuffix(e.head, "\n") + "\n" + note + string(e.tail)
	}
	*e = excerpt{limit: e.limit, line: e.line + strings.Count(string(e.tail), "\n")}
	return text + lastBytes(unfinished, max(e.limit-len(text), 0))
}
