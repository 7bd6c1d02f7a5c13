package provider

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/assay-agent/assay/llm"
)

// What a chat template adds, in tokens.
const (
	perMessage = 8
	perCall    = 24
	perTool    = 16
	toolsIntro = 100
	perImage   = 1000
)

// countedRequest is the last request of which the server gave its own count.
type countedRequest struct {
	system   string
	tools    int
	messages []*llm.Message
	tokens   int
}

func (g *countedRequest) record(req llm.Request, used llm.Usage) {
	*g = countedRequest{system: req.System, tools: len(req.Tools), messages: slices.Clone(req.Messages), tokens: used.Prompt()}
}

func (g *countedRequest) estimate(req llm.Request) int {
	guess, counted := countTokens(req.System), 0
	if len(req.Tools) > 0 {
		guess += toolsIntro
	}
	for _, tool := range req.Tools {
		guess += perTool + countTokens(tool.Description) + countTokens(string(tool.Schema))
	}
	extends := req.System == g.system && len(req.Tools) == g.tools
	for i, m := range req.Messages {
		guess += messageTokens(m, req.Model.Sees())
		if extends = extends && i < len(g.messages) && m == g.messages[i]; extends && i == len(g.messages)-1 {
			counted = guess
		}
	}
	if counted > 0 && g.tokens > counted/3 { // much less is a count that leaves out the cache
		return g.tokens + guess - counted
	}
	return guess
}

func messageTokens(m *llm.Message, sees bool) int {
	tokens, images := perMessage, 0
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.Text:
			tokens += countTokens(b.Text)
		case llm.Reasoning:
			tokens += countTokens(b.Text)
		case llm.Image:
			images++
		case llm.ToolCall:
			tokens += perCall + countTokens(b.Arguments)
		case llm.ToolResult:
			tokens += perMessage + countTokens(b.Text)
			images += len(b.Images)
		}
	}
	if sees {
		tokens += images * perImage
	}
	return tokens
}

// countTokens follows the way that tokenizers split text before they merge:
// into words, single digits, punctuation and runs of blanks. Bytes over four
// would miss a table of numbers by a factor of three.
func countTokens(text string) int {
	const wordPiece, punctuationPiece, blankPiece = 6, 2, 16
	tokens, run := 0, 0
	var last rune
	for _, r := range text {
		piece := 1
		var continues bool
		switch {
		case r >= utf8.RuneSelf:
			tokens += utf8.RuneLen(r) / 4 * 2 // an emoji may take a token for most of its bytes
		case unicode.IsLetter(r):
			piece, continues = wordPiece, unicode.IsLetter(last) && (unicode.IsLower(r) || unicode.IsUpper(last))
		case r == ' ' || r == '\t':
			piece, continues = blankPiece, last == ' ' || last == '\t'
		case isSymbol(r):
			piece, continues = punctuationPiece, isSymbol(last)
		}
		switch {
		case continues:
			run++
		case last == ' ' && run == 0 && piece > 1:
			tokens-- // one space joins the word or sign after it
		default:
			run = 0
		}
		if run%piece == 0 {
			tokens++
		}
		last = r
	}
	return tokens
}

func isSymbol(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }
