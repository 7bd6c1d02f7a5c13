package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// inlineParser knows no blocks, and no HTML: List<T> is text.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 0),
			util.Prioritized(parser.NewLinkParser(), 1),
			util.Prioritized(parser.NewAutoLinkParser(), 2),
			util.Prioritized(parser.NewEmphasisParser(), 3),
			util.Prioritized(strikeParser{}, 4),
		))
})

// inline styles the emphasis, code and links of one line.
func inline(source string, style styled.Style) styled.Line {
	source = strings.TrimSpace(source)
	if !strings.ContainsAny(source, "*_`[<~&\\") {
		return styled.Text(style, source)
	}
	w := inlineWriter{source: []byte(source)}
	w.children(inlineParser().Parse(text.NewReader(w.source)), style)
	return w.line
}

type inlineWriter struct {
	source []byte
	line   styled.Line
}

func (w *inlineWriter) children(parent ast.Node, style styled.Style) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			value := n.Value(w.source)
			if !n.IsRaw() {
				value = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))
			}
			w.line = w.line.Add(style, string(value))
		case *ast.CodeSpan:
			w.children(n, coloured(style, styled.Cyan))
		case *ast.Emphasis:
			w.children(n, style|[...]styled.Style{1: styled.Italic, 2: styled.Bold, struck: styled.Struck}[n.Level])
		case *ast.AutoLink:
			w.line = w.line.Add(coloured(style, styled.Blue)|styled.Underline, string(n.Label(w.source)))
		case *ast.Link:
			w.link(n, string(n.Destination), style)
		case *ast.Image:
			w.link(n, string(n.Destination), style)
		default:
			w.children(n, style)
		}
	}
}

// link shows the address too, so that a label cannot disguise it.
func (w *inlineWriter) link(label ast.Node, address string, style styled.Style) {
	start := len(w.line.String())
	w.children(label, coloured(style, styled.Blue)|styled.Underline)
	if w.line.String()[start:] != address {
		w.line = w.line.Add(styled.Muted, " ("+address+")")
	}
}

// coloured gives style a colour, unless it is muted, as all reasoning is.
func coloured(style, colour styled.Style) styled.Style {
	if style == style.In(styled.Muted) {
		return style
	}
	return style.In(colour)
}

// struck is the level of emphasis that stands for ~~text~~.
const struck = 3

// strikeParser reads ~~text~~. goldmark's extension package has one too, but
// importing it costs every run half a millisecond.
type strikeParser struct{}

func (strikeParser) Trigger() []byte         { return []byte{'~'} }
func (strikeParser) IsDelimiter(b byte) bool { return b == '~' }
func (strikeParser) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}
func (strikeParser) OnMatch(int) ast.Node { return ast.NewEmphasis(struck) }

func (p strikeParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	d := parser.ScanDelimiter(line, block.PrecendingCharacter(), 2, p)
	if d == nil {
		return nil
	}
	d.Segment = segment.WithStop(segment.Start + d.OriginalLength)
	block.Advance(d.OriginalLength)
	pc.PushDelimiter(d)
	return d
}
