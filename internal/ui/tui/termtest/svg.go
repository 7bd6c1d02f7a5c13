package termtest

import (
	"cmp"
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// The size of a cell and of the border, in pixels.
const cellWidth, cellHeight, border = 9, 19, 18

// SVG returns a picture of the screen, cell for cell.
func (term *Terminal) SVG() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	s := term.screen
	rows := strings.Count(strings.TrimRight(s.String(), "\n"), "\n") + 1
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" font-size="15" `+
		`font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" fill="%[3]s" xml:space="preserve">`+"\n"+`<rect width="%[1]d" height="%[2]d" rx="10" fill="%[4]s"/>`+"\n",
		s.Width()*cellWidth+2*border, rows*cellHeight+2*border, hex(s.ForegroundColor()), hex(s.BackgroundColor()))
	for y := range rows {
		term.runs(y, func(a, b uv.Cell) bool { return a.Style.Bg == b.Style.Bg }, func(from, to int, style uv.Style) {
			if style.Bg != nil {
				b.WriteString(box(from, y, (to-from)*cellWidth, style.Bg))
			}
		})
		term.runs(y, sameWord, func(from, to int, style uv.Style) {
			b.WriteString(term.word(y, from, to, style))
		})
	}
	if at := s.CursorPosition(); !s.CursorHidden() {
		b.WriteString(box(at.X, at.Y, 2, s.ForegroundColor()))
	}
	return b.String() + "</svg>\n"
}

func sameWord(a, b uv.Cell) bool {
	return a.Style.Equal(&b.Style) && (a.Content == " ") == (b.Content == " ")
}

// runs calls draw for each stretch of a row whose cells are alike.
func (term *Terminal) runs(y int, alike func(a, b uv.Cell) bool, draw func(from, to int, style uv.Style)) {
	for from, to := 0, 0; from < term.screen.Width(); from = to {
		first := term.cell(from, y)
		for to < term.screen.Width() && alike(first, term.cell(to, y)) {
			to += max(term.cell(to, y).Width, 1)
		}
		draw(from, to, first.Style)
	}
}

func box(x, y, width int, fill color.Color) string {
	return fmt.Sprintf(`<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", border+x*cellWidth, border+y*cellHeight, width, cellHeight, hex(fill))
}

// word gives each word its own place and width, so that columns line up in any font.
func (term *Terminal) word(y, from, to int, style uv.Style) string {
	var text strings.Builder
	for x := from; x < to; x++ {
		text.WriteString(strings.TrimSpace(term.cell(x, y).Content))
	}
	if text.Len() == 0 {
		return ""
	}
	attributes := ""
	if style.Attrs&uv.AttrBold != 0 {
		attributes += ` font-weight="bold"`
	}
	if style.Attrs&uv.AttrItalic != 0 {
		attributes += ` font-style="italic"`
	}
	if style.Attrs&uv.AttrFaint != 0 {
		attributes += ` opacity=".6"`
	}
	return fmt.Sprintf(`<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n", border+from*cellWidth, border+y*cellHeight+14, (to-from)*cellWidth,
		hex(cmp.Or(style.Fg, term.screen.ForegroundColor())), attributes, html.EscapeString(text.String()))
}

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
