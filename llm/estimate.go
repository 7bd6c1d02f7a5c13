package llm

import (
	"unicode"
	"unicode/utf8"
)

// What a chat template adds, in tokens.
const (
	perMessage = 8
	perCall    = 24
	perTool    = 16
	toolsIntro = 100
	// perImage is what the largest image that providers take unscaled costs.
	perImage = 1600
)

// EstimateTokens guesses the tokens in so many bytes of text. Code runs at a
// little over three bytes a token; guessing high keeps a request inside its window.
func EstimateTokens(bytes int) int { return (bytes*3 + 9) / 10 }

// EstimateBytes is the inverse of [EstimateTokens].
func EstimateBytes(tokens int) int { return tokens * 10 / 3 }

// Estimator guesses how many tokens a server will count, and errs on the high
// side. The zero value goes by the length of each text, which takes no time.
type Estimator struct {
	// Scan reads every character instead. It is for a server that does not
	// refuse a request that is too long, so that a low guess is never corrected.
	Scan bool
	// SkipImages is for a model that is not sent them.
	SkipImages bool
}

// Request estimates the system prompt, the tools and the messages.
func (e Estimator) Request(req Request) int {
	tokens := e.text(req.System) + e.Messages(req.Messages...)
	if len(req.Tools) > 0 {
		tokens += toolsIntro
	}
	for _, tool := range req.Tools {
		tokens += perTool + e.text(tool.Description) + e.text(string(tool.Schema))
	}
	return tokens
}

// Messages estimates the messages.
func (e Estimator) Messages(messages ...*Message) int {
	tokens, images := len(messages)*perMessage, 0
	for _, m := range messages {
		for _, block := range m.Content {
			switch b := block.(type) {
			case Text:
				tokens += e.text(b.Text)
			case Reasoning:
				tokens += e.text(b.Text)
			case Image:
				images++
			case ToolCall:
				tokens += perCall + e.text(b.Arguments)
			case ToolResult:
				tokens += perMessage + e.text(b.Text)
				images += len(b.Images)
			}
		}
	}
	if e.SkipImages {
		return tokens
	}
	return tokens + images*perImage
}

func (e Estimator) text(text string) int {
	if e.Scan {
		return scanTokens(text)
	}
	return EstimateTokens(len(text))
}

// scanTokens follows the way that tokenizers split text before they merge:
// into words, single digits, punctuation and runs of blanks. The length
// alone would miss a table of numbers by a factor of three.
func scanTokens(text string) int {
	const wordPiece, punctuationPiece, blankPiece = 6, 2, 16
	tokens, run := 0, 0
	var last rune
	for _, r := range text {
		piece := 1
		var continues bool
		switch {
		case r >= utf8.RuneSelf:
			tokens += utf8.RuneLen(r) / 4 * 2 // An emoji may take a token for most of its bytes.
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
			tokens-- // One space joins the word or sign after it.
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
