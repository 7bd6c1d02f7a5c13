package pdftext

import (
	"math"

	"github.com/ledongthuc/pdf"
)

// fonts holds a document's fonts, by the text of their dictionaries.
type fonts map[string]*font

type font struct {
	encoding  pdf.TextEncoding
	codeBytes int
	// widths are by code, in thousandths of the font's size. usual is that of the other codes.
	widths map[int]float64
	usual  float64
	glyphs map[string]glyph
}

type glyph struct {
	text  string
	width float64 // as a part of the font's size
}

func (known fonts) load(v pdf.Value) *font {
	key := v.String()
	if f := known[key]; f != nil {
		return f
	}
	f := &font{encoding: (&pdf.Font{V: v}).Encoder(), codeBytes: 1, widths: map[int]float64{}, glyphs: map[string]glyph{}}
	f.addWidths(v.Key("FirstChar"), v.Key("Widths"))
	if v.Key("Encoding").Name() == "Identity-H" || v.Key("Encoding").Name() == "UniGB-UCS2-H" {
		f.readComposite(v.Key("DescendantFonts").Index(0))
	}
	known[key] = f
	return f
}

func (f *font) addWidths(first, list pdf.Value) {
	for i := range list.Len() {
		f.widths[int(first.Int64())+i] = list.Index(i).Float64()
	}
}

// readComposite reads a font with codes of two bytes. Its widths are runs of
// "first [w w ...]" or "first last w".
func (f *font) readComposite(v pdf.Value) {
	f.codeBytes, f.usual = 2, 1000
	if usual := v.Key("DW"); !usual.IsNull() {
		f.usual = usual.Float64()
	}
	runs := v.Key("W")
	for i := 0; i < runs.Len(); i += 2 {
		first, next := runs.Index(i), runs.Index(i+1)
		if next.Kind() == pdf.Array {
			f.addWidths(first, next)
			continue
		}
		i++
		width := runs.Index(i + 1).Float64()
		for code := max(first.Int64(), 0); code <= min(next.Int64(), math.MaxUint16); code++ {
			f.widths[int(code)] = width
		}
	}
}

func (f *font) glyph(code string) glyph {
	g, known := f.glyphs[code]
	if known {
		return g
	}
	number := 0
	for _, b := range []byte(code) {
		number = number<<8 | int(b)
	}
	width, listed := f.widths[number]
	if !listed {
		width = f.usual
	}
	g = glyph{f.encoding.Decode(code), width / 1000}
	f.glyphs[code] = g
	return g
}
