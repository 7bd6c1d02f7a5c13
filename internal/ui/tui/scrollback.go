package tui

import (
	"strings"
	"sync"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// scrollback is the one printer of finished output. Bubble Tea inserts lines
// above the live rows, which only works while both fit on the screen; so lines
// wait here and go out in order, a screenful at most at a time.
type scrollback struct {
	out    *output
	queue  []styled.Line
	busy   bool // a print is on its way
	paused bool
	prints int
	last   run // what the last lines belong to
}

// run is a kind of output whose pieces follow each other without a blank line.
type run int

const (
	noRun run = iota
	replyRun
	callRun
)

// lead returns lines as they would be printed next, as a piece of r.
func (s *scrollback) lead(r run, lines []styled.Line) []styled.Line {
	if r != noRun && r == s.last || len(lines) > 0 && lines[0].Empty() {
		return lines
	}
	return spaced(lines)
}

// add queues lines as a piece of r.
func (s *scrollback) add(r run, lines ...styled.Line) {
	if len(lines) > 0 {
		s.queue, s.last = append(s.queue, s.lead(r, lines)...), r
	}
}

// block queues lines that stand by themselves.
func (s *scrollback) block(lines ...styled.Line) { s.add(noRun, lines...) }

// end puts a blank line before the next piece of r, if r is the last run.
func (s *scrollback) end(r run) {
	if s.last == r {
		s.last = noRun
	}
}

func (s *scrollback) ready() bool { return len(s.queue) > 0 && !s.paused }

// print returns the command that prints as many lines as fit above frame.
func (s *scrollback) print(frame tea.View, width, height int, theme *styled.Theme) tea.Cmd {
	free := max(height-strings.Count(frame.Content, "\n")-1, 1)
	var lines []string
	for room := free; len(s.queue) > 0; {
		line := s.queue[0]
		rows := line.Chop(styled.Margin{}, width)
		// The terminal is left to wrap a long line, so that it is copied whole,
		// unless it has wide characters, whose rows Bubble Tea would miscount.
		if len(rows) > 1 && (len(rows) > free || strings.ContainsFunc(line.String(), func(r rune) bool { return r > unicode.MaxASCII })) {
			s.queue = append(rows, s.queue[1:]...)
			continue
		}
		room -= len(rows)
		if room < 0 {
			break
		}
		lines, s.queue = append(lines, theme.Print(line)), s.queue[1:]
	}
	if len(s.queue) == 0 {
		s.queue = nil
	}
	s.busy = true
	s.out.hold()
	// Println ignores an empty string, hence the reset.
	return tea.Sequence(tea.Println(strings.Join(lines, "\n")+ansi.ResetStyle), func() tea.Msg { return action(s.printed) })
}

func (s *scrollback) printed() {
	s.busy = false
	s.prints++
	s.out.releaseWithNext()
}

// mark returns invisible text that differs after each print. A print leaves the
// cursor on the first live row, and only a changed frame puts it back.
func (s *scrollback) mark() string { return strings.Repeat(ansi.ResetStyle, s.prints%2) }

// output is the terminal. A print takes three writes (shrink the live rows,
// insert above them, put the cursor back), which output joins so that the
// steps between are never seen.
type output struct {
	term.File

	mu      sync.Mutex
	held    []byte
	holding bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.holding && len(o.held) == 0 {
		return o.File.Write(p)
	}
	o.held = append(o.held, p...)
	if o.holding {
		return len(p), nil
	}
	_, err := o.File.Write(o.held)
	o.held = nil
	return len(p), err
}

func (o *output) hold() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = true
}

func (o *output) releaseWithNext() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = false
}

// release writes what is still held when the program has ended.
func (o *output) release() {
	o.releaseWithNext()
	_, _ = o.Write(nil)
}
