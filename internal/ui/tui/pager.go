package tui

import (
	"fmt"
	"math"
	"slices"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// maxPages is how many results are kept for the pager.
const maxPages = 200

// page is something that can be read in full.
type page struct {
	title styled.Line
	rows  func(width int) []styled.Line
}

// pager shows pages on the terminal's other screen, which leaves scrollback alone.
type pager struct {
	pages         []page
	at, top       int
	rows          []styled.Line
	width, height int // of rows
}

// pages are the latest results.
type pages []page

func (ps *pages) keep(p page) {
	if len(*ps) == maxPages {
		*ps = slices.Delete(*ps, 0, 1)
	}
	*ps = append(*ps, p)
}

// openPager shows the open approval, or else the latest result.
func (m *model) openPager() {
	pages := slices.Clone(m.pages)
	if a, ok := m.dialog().(*approval); ok {
		a.letter = ""
		pages = append(pages, a.page())
	}
	if len(pages) == 0 {
		m.hint = "no results yet"
		return
	}
	m.pager = &pager{pages: pages, at: len(pages) - 1}
}

// press reports whether the pager stays open.
func (p *pager) press(key string) bool {
	switch key {
	case "q", "esc", "ctrl+o", "ctrl+c":
		return false
	case "left", "h":
		p.turn(-1)
	case "right", "l":
		p.turn(1)
	case "up", "k":
		p.top--
	case "down", "j", "enter":
		p.top++
	case "pgup", "b":
		p.top -= p.height
	case "pgdown", "space":
		p.top += p.height
	case "home", "g":
		p.top = 0
	case "end", "shift+g":
		p.top = len(p.rows)
	}
	return true
}

func (p *pager) turn(by int) {
	if to := p.at + by; to >= 0 && to < len(p.pages) {
		p.at, p.top, p.width = to, 0, 0
	}
}

func (p *pager) view(width, height int, asked bool) []styled.Line {
	if p.width != width {
		p.rows, p.width = p.pages[p.at].rows(width), width
	}
	p.height = max(height-2, 1)
	p.top = max(min(p.top, len(p.rows)-p.height), 0)
	body := make([]styled.Line, p.height)
	n := copy(body, p.rows[p.top:])

	bar := func(left, right styled.Line) styled.Line {
		left = left.Truncate(width - right.Width() - 2)
		return apart(left, right, width)[0].Fill(styled.Chosen)
	}
	keys := keyHints(math.MaxInt, "q", "close", "↑↓", "scroll", "←→", "other results")[0]
	if asked {
		keys = keys.Add(styled.Yellow, "   a question is waiting")
	}
	return slices.Concat(
		[]styled.Line{bar(p.pages[p.at].title, styled.Text(styled.Muted, fmt.Sprintf("%d of %d", p.at+1, len(p.pages))))},
		body,
		[]styled.Line{bar(keys, styled.Text(styled.Muted, fmt.Sprintf("%d–%d of %d", min(p.top+1, p.top+n), p.top+n, len(p.rows))))})
}
