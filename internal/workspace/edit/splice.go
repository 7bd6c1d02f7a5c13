package edit

import (
	"errors"
	"fmt"
	"strings"
)

// byText returns the splices for a request that names its place by text.
func (t *Text) byText(r Request, matches []match, forgiven bool) []splice {
	replacement := r.New
	if r.Mode == Insert {
		replacement = r.Old + r.New
	}
	inline, below := newRewriter(r.Old, replacement), rewriter{}
	// Text that ends a line, put after text that ends a line, is meant as new lines.
	asLines := r.Mode == Insert && strings.HasSuffix(r.New, "\n") && !strings.HasPrefix(r.New, "\n") && !strings.HasSuffix(r.Old, "\n")
	if asLines {
		below = newRewriter(r.Old, r.Old+"\n"+strings.TrimSuffix(r.New, "\n"))
	}
	splices := make([]splice, len(matches))
	for i, m := range matches {
		rewriter := inline
		if n := t.lineAt(m.end); asLines && m.end == t.start(n)+len(t.Line(n)) {
			rewriter = below
		}
		var in *indenter
		if forgiven {
			in = newIndenter(t, m, rewriter)
			// The match takes in the indentation before it, which stays with its line.
			if start := t.start(t.lineAt(m.start)); fold(t.content[start:m.start]) == "" && fold(rewriter.old[0]) != "" && r.New != "" {
				rewriter.lead, m.start = t.content[start:m.start], start
			}
		}
		splices[i] = splice{m, rewriter.rewrite(t, m, in)}
	}
	return splices
}

// byLines returns the splice for a request that names its place by number.
func (t *Text) byLines(r Request) splice {
	if r.Mode == Insert {
		return t.insertLines(r.Lines.Last, r.New)
	}
	m := match{t.start(r.Lines.First), t.start(r.Lines.Last + 1)}
	if r.New == "" {
		return splice{m, ""}
	}
	m.end = t.start(r.Lines.Last) + len(t.Line(r.Lines.Last))
	old := strings.Join(t.Lines(r.Lines), "\n")
	return splice{m, newRewriter(old, strings.TrimSuffix(r.New, "\n")).rewrite(t, m, nil)}
}

// insertLines returns the splice that puts text after line n, on lines of its own.
func (t *Text) insertLines(n int, text string) splice {
	at := t.start(n + 1)
	switch {
	case text == "":
	case at > 0 && t.content[at-1] != '\n':
		text = "\n" + strings.TrimPrefix(text, "\n")
	case t.content != "" && !strings.HasSuffix(text, "\n"):
		text += "\n"
	}
	return splice{match{at, at}, withLineEnd(text, t.lineEnd(max(n, 1)))}
}

// spliced applies the splices, which are in order and do not overlap.
func (t *Text) spliced(splices ...splice) (Change, error) {
	size := len(t.content)
	for _, s := range splices {
		size += len(s.text) - (s.end - s.start)
	}
	if size > MaxSize {
		return Change{}, fmt.Errorf("the result %w", ErrTooLarge)
	}
	if err := t.checkEncoding(splices); err != nil {
		return Change{}, err
	}
	var content strings.Builder
	content.Grow(size)
	placed := make([]match, len(splices))
	done := 0
	for i, s := range splices {
		content.WriteString(t.content[done:s.start])
		placed[i] = match{content.Len(), content.Len() + len(s.text)}
		content.WriteString(s.text)
		done = s.end
	}
	content.WriteString(t.content[done:])
	if content.String() == t.content {
		return Change{}, errors.New("the edit would leave the file as it is")
	}
	after := NewText(content.String())
	spans, shifts := make([]Span, len(splices)), make([]shift, len(splices))
	for i, m := range placed {
		// The rest of a line that the splice ends in has become part of another line.
		spans[i] = Span{after.lineAt(m.start), min(after.lineAt(m.end), after.Len())}
		if t.startsLine(splices[i].end) && after.startsLine(m.end) {
			spans[i].Last = after.lineAt(m.end) - 1
		}
		shifts[i] = t.shiftOf(splices[i])
	}
	return Change{Text: after, Spans: spans, shifts: shifts}, nil
}

// shiftOf returns the lines that s rewrites. Those that it has again, at its start
// or its end, only gave the place.
func (t *Text) shiftOf(s splice) shift {
	first := t.lineAt(s.start)
	before, after := t.content[t.start(first):s.start], t.content[s.end:t.start(t.lineAt(s.end)+1)]
	// More of a long line changes no comparison below, and a line may have many splices.
	reach := s.end - s.start + len(s.text) + 1
	before, after = before[max(len(before)-reach, 0):], after[:min(len(after), reach)]
	old, now := strings.SplitAfter(before+t.content[s.start:s.end]+after, "\n"), strings.SplitAfter(before+s.text+after, "\n")
	by := len(now) - len(old)
	// Text that goes in between lines moves the next one, however alike they are.
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old, now, first = old[1:], now[1:], first+1
	}
	return shift{Span{first, first + len(old) - 1}, by}
}

func (t *Text) startsLine(offset int) bool { return offset == 0 || t.content[offset-1] == '\n' }
