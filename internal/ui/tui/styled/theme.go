package styled

import (
	"cmp"
	"image/color"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// Style says what a piece of text is; a [Theme] says how that looks. It is at
// most one colour, combined by | with any attributes.
type Style uint16

// The colours.
const (
	Plain Style = iota
	Muted
	Border
	Accent
	Blue
	Cyan
	Green
	Yellow
	Orange
	Red
	colours
)

// The attributes.
const (
	Bold Style = 1 << (iota + 8)
	Italic
	Underline
	Struck
	// Marked text stands out from the tint of its line.
	Marked

	colourBits = Bold - 1
)

// In returns s in another colour.
func (s Style) In(colour Style) Style { return s&^colourBits | colour }

// Tint is a faint background.
type Tint uint8

// The tints.
const (
	NoTint Tint = iota
	Panel
	Chosen
	Added
	Removed
	tints
)

// Theme turns lines into what a terminal draws. The zero value uses no colour.
type Theme struct {
	colour [colours]string
	tint   [tints]string
	marked [tints]string
}

// NewTheme returns the theme for a terminal. While the background is unknown
// (nil) it keeps to the terminal's own 16 colours, which suit it whatever it is.
func NewTheme(profile colorprofile.Profile, background color.Color) Theme {
	var t Theme
	if profile < colorprofile.ANSI {
		return t
	}
	if profile == colorprofile.ANSI || background == nil {
		t.colour = [colours]string{Muted: "2", Border: "2", Accent: "35", Blue: "34", Cyan: "36", Green: "32", Yellow: "33", Orange: "33", Red: "31"}
		return t
	}
	p := darkPalette
	if r, g, b, _ := background.RGBA(); 299*r+587*g+114*b > 1000*0x8000 {
		p = lightPalette
	}
	for c := Muted; c < colours; c++ {
		t.colour[c] = ansi.Style{}.ForegroundColor(profile.Convert(p.colour[c]))[0]
	}
	for i := Panel; i < tints; i++ {
		t.tint[i], t.marked[i] = p.tint[i].on(background, profile), p.marked[i].on(background, profile)
	}
	return t
}

type palette struct {
	colour [colours]rgb
	tint   [tints]tint
	marked [tints]tint
}

// tint is the background moved some way towards a colour.
type tint struct {
	towards rgb
	percent uint32
	indexed ansi.IndexedColor // chosen, for the nearest of 256 colours would be a grey
}

// on returns the code that sets the tint, or "" for the zero one.
func (t tint) on(background color.Color, profile colorprofile.Profile) string {
	switch {
	case t == tint{}:
		return ""
	case profile == colorprofile.TrueColor:
		return ansi.Style{}.BackgroundColor(blend(background, t.towards, t.percent))[0]
	}
	return ansi.Style{}.BackgroundColor(t.indexed)[0]
}

var darkPalette, lightPalette = palette{
	colour: [colours]rgb{Muted: 0x8b90a0, Border: 0x4b4f5e, Accent: 0xb69cff, Blue: 0x7fb4ff, Cyan: 0x6fd3d8, Green: 0x8fd694, Yellow: 0xe9c46a, Orange: 0xf4a672, Red: 0xff8088},
	tint:   [tints]tint{Panel: {0xffffff, 5, 235}, Chosen: {0xb69cff, 16, 237}, Added: {0x2ea043, 20, 22}, Removed: {0xf85149, 18, 52}},
	marked: [tints]tint{Added: {0x2ea043, 48, 28}, Removed: {0xf85149, 42, 88}},
}, palette{
	colour: [colours]rgb{Muted: 0x686d7a, Border: 0xbfc3cc, Accent: 0x6f42d9, Blue: 0x0b5fcc, Cyan: 0x0a7480, Green: 0x1a7a37, Yellow: 0x8f6200, Orange: 0xb04c00, Red: 0xc8232f},
	tint:   [tints]tint{Panel: {0x202040, 5, 255}, Chosen: {0x6f42d9, 11, 189}, Added: {0x2ea043, 15, 194}, Removed: {0xf85149, 14, 224}},
	marked: [tints]tint{Added: {0x2ea043, 38, 157}, Removed: {0xf85149, 34, 217}},
}

type rgb uint32

func (c rgb) RGBA() (r, g, b, a uint32) {
	return color.RGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 0xff}.RGBA()
}

func blend(from, to color.Color, percent uint32) color.Color {
	mix := func(a, b uint32) uint8 { return uint8((a*(100-percent) + b*percent) / 100 >> 8) }
	r1, g1, b1, _ := from.RGBA()
	r2, g2, b2, _ := to.RGBA()
	return color.RGBA{R: mix(r1, r2), G: mix(g1, g2), B: mix(b1, b2), A: 0xff}
}

// Draw returns l as a row of the live view, its fill padded to width.
func (t *Theme) Draw(l Line, width int) string {
	l = l.Truncate(width)
	if t.tint[l.fill] != "" {
		l = l.Pad(width - l.Width())
	}
	return t.paint(l)
}

// Print returns l as a line of scrollback. Its fill is made by erasing, for
// spaces would be copied with the text and would wrap when the window narrows.
func (t *Theme) Print(l Line) string {
	if tint := t.tint[l.fill]; tint != "" {
		return ansi.Style{tint}.Styled(ansi.EraseLineRight) + t.paint(l)
	}
	return t.paint(l)
}

func (t *Theme) paint(l Line) string {
	var b strings.Builder
	for _, s := range l.spans {
		var codes ansi.Style
		background := t.tint[l.fill]
		if s.style&Marked != 0 {
			background = cmp.Or(t.marked[l.fill], "7") // reverse video, where there are no tints
		}
		colour := s.style & colourBits
		if colour == Muted && background != "" && (l.fill == Added || l.fill == Removed) {
			colour = Plain // grey cannot be read on these tints
		}
		for _, code := range [...]string{t.colour[colour], background} {
			if code != "" {
				codes = append(codes, code)
			}
		}
		for i, code := range [...]string{"1", "3", "4", "9"} {
			if s.style&(Bold<<i) != 0 {
				codes = append(codes, code)
			}
		}
		b.WriteString(codes.Styled(s.text))
	}
	return b.String()
}
