package pdftext

import (
	"cmp"
	"slices"

	"github.com/ledongthuc/pdf"
)

// matrix is a transformation as PDF writes it: a b c d e f.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// pen is the part of the graphics state that places text (ISO 32000, section 9.4).
type pen struct {
	page, line, text                            matrix
	font                                        *font
	size, scale, leading, letterGap, spaceExtra float64
}

func (p *pen) newLine(x, y float64) {
	p.line = shift(x, y).then(p.line)
	p.text = p.line
}

func (p *pen) advance(by float64) { p.text = shift(by*p.scale, 0).then(p.text) }

// write appends the characters of a string, or of an array of strings and gaps.
func (p *pen) write(characters []pdf.Text, v pdf.Value) []pdf.Text {
	for i := range v.Len() {
		characters = p.write(characters, v.Index(i))
	}
	p.advance(-v.Float64() / 1000 * p.size)
	for code := range slices.Chunk([]byte(v.RawString()), p.font.codeBytes) {
		g, at := p.font.glyph(string(code)), p.text.then(p.page)
		em := p.size * p.scale * at[0]
		characters = append(characters, pdf.Text{S: g.text, X: at[4], Y: at[5], W: g.width * em, FontSize: em})
		if string(code) == " " {
			p.advance(p.spaceExtra)
		}
		p.advance(g.width*p.size + p.letterGap)
	}
	return characters
}

// charactersOf returns what a page draws. The library's Page.Content does too,
// but reads the font from the file again for each character, which takes seconds a page.
func charactersOf(page pdf.Page, known fonts) (characters []pdf.Text) {
	content := page.V.Key("Contents")
	if content.IsNull() {
		return nil
	}
	resources, named := page.Resources().Key("Font"), map[string]*font{}
	p := pen{page: shift(0, 0), scale: 1, font: known.load(pdf.Value{})}
	var saved []pen
	pdf.Interpret(content, func(stack *pdf.Stack, operator string) {
		var values [len(matrix{})]pdf.Value
		var n matrix
		for stack.Len() > 0 {
			if v, i := stack.Pop(), stack.Len(); i < len(n) {
				values[i], n[i] = v, v.Float64()
			}
		}
		switch operator {
		case "q":
			saved = append(saved, p)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				p, saved = saved[last], saved[:last]
			}
		case "cm":
			p.page = n.then(p.page)
		case "BT":
			p.line, p.text = shift(0, 0), shift(0, 0)
		case "Tm":
			p.line, p.text = n, n
		case "Td":
			p.newLine(n[0], n[1])
		case "TD":
			p.leading = -n[1]
			p.newLine(n[0], n[1])
		case "T*", "'", `"`:
			p.newLine(0, -p.leading)
			if operator == `"` {
				p.spaceExtra, p.letterGap, values[0] = n[0], n[1], values[2]
			}
			characters = p.write(characters, values[0])
		case "Tj", "TJ":
			characters = p.write(characters, values[0])
		case "TL":
			p.leading = n[0]
		case "Tc":
			p.letterGap = n[0]
		case "Tw":
			p.spaceExtra = n[0]
		case "Tz":
			p.scale = cmp.Or(n[0]/100, 1)
		case "Tf":
			name := values[0].Name()
			if named[name] == nil {
				named[name] = known.load(resources.Key(name))
			}
			p.font, p.size = named[name], n[1]
		}
	})
	return characters
}
