package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/llm"
)

// Target says what a model accepts of a history.
type Target struct {
	// Origin's own reasoning and signatures are kept; all others are dropped.
	Origin llm.Origin
	// Tools is false when the request offers none. Calls and results then become
	// text, since Bedrock refuses them and other servers mishandle them.
	Tools bool
	// MaxImage is the most bytes in one image; zero if the model does not see.
	MaxImage int
	// ResultImages lets results hold images. Otherwise they follow the results.
	ResultImages bool
	// ShortIDs gives other models' calls ids of nine digits, as Mistral demands.
	ShortIDs bool
	// Alternate joins all that the user's side says between two replies.
	Alternate bool
	// ThinkingAsText turns the model's own reasoning into text.
	ThinkingAsText bool
}

// TargetOf returns the part of a target that follows from the request.
func TargetOf(req llm.Request, maxImage int) Target {
	if !req.Model.Sees() {
		maxImage = 0
	}
	return Target{
		Origin:         req.Model.Origin(),
		Tools:          len(req.Tools) > 0,
		MaxImage:       maxImage,
		ThinkingAsText: req.Model.Compat.RequiresThinkingAsText,
	}
}

const (
	maxCallID   = 40 // OpenAI's limit, the lowest
	maxToolName = 64

	noWords  = "Continue."
	noResult = "Interrupted: this call has no result."
	noOutput = "(no output)"
)

// opensExchange reports whether m is a reply with something to send. Reasoning
// alone is not: every protocol wants something after it.
func opensExchange(m *llm.Message) bool {
	return m.Role == llm.Assistant && slices.ContainsFunc(m.Content, substantial)
}

func substantial(block llm.Block) bool {
	switch b := block.(type) {
	case llm.Text:
		return !blank(b.Text)
	case llm.ToolCall:
		return true
	}
	return false
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// adapter rewrites one exchange: a reply, then all that the user's side said
// before the next. The outcome is the reply; one message with a result for each
// call, in order; and the user's words. It always ends on the user's side, and
// holds nothing empty.
type adapter struct {
	Target
	// taken holds the call ids of the conversation so far, and claimed those
	// that this exchange has added to it.
	taken   map[string]bool
	claimed []string
	// results has a stand-in for each call until its result is found, and
	// waiting their places by the ids that the calls came with.
	results []llm.Block
	waiting map[string][]int
}

func (a *adapter) exchange(messages []*llm.Message) []*llm.Message {
	var reply, words []*llm.Message
	for _, m := range messages {
		if opensExchange(m) {
			reply = append(reply, a.reply(m))
		} else if m.Role != llm.Assistant {
			words = appendUser(words, a.words(m))
		}
	}
	var hoisted []llm.Block
	for i, block := range a.results {
		// Claude takes only text in a result that is marked as an error.
		if result := block.(llm.ToolResult); (!a.ResultImages || result.IsError) && len(result.Images) > 0 {
			hoisted = append(hoisted, llm.Text{Text: "From call " + result.CallID + ":"})
			hoisted = a.appendImages(hoisted, result.Images...)
			result.Images = nil
			a.results[i] = result
		}
	}
	user := append(appendUser(appendUser(nil, a.results), hoisted), words...)
	if len(user) == 0 {
		user = append(user, llm.UserText(noWords))
	}
	if a.Alternate {
		for _, m := range user[1:] {
			user[0].Content = append(user[0].Content, m.Content...)
		}
		user = user[:1]
	}
	return append(reply, user...)
}

func appendUser(messages []*llm.Message, content []llm.Block) []*llm.Message {
	if len(content) == 0 {
		return messages
	}
	return append(messages, llm.UserMessage(content...))
}

func (a *adapter) reply(m *llm.Message) *llm.Message {
	own := m.Origin == a.Origin
	content := m.Content
	for !substantial(content[len(content)-1]) {
		content = content[:len(content)-1]
	}
	out := &llm.Message{Role: llm.Assistant}
	addText := func(text llm.Text) {
		if !blank(text.Text) {
			out.Content = append(out.Content, text)
		}
	}
	for _, block := range content {
		switch b := block.(type) {
		case llm.Text:
			if !own {
				b.Echo = ""
			}
			addText(b)
		case llm.Reasoning:
			if own && a.ThinkingAsText {
				addText(llm.Text{Text: b.Text})
			} else if own {
				out.Content = append(out.Content, b)
			}
		case llm.ToolCall:
			if !own {
				b.Echo = ""
			}
			if a.Tools {
				out.Content = append(out.Content, a.call(b, own))
			} else {
				addText(llm.Text{Text: fmt.Sprintf("[Called %s with %s]", b.Name, b.Arguments)})
			}
		}
	}
	return out
}

func (a *adapter) call(call llm.ToolCall, own bool) llm.ToolCall {
	if a.waiting == nil {
		a.waiting = map[string][]int{}
	}
	a.waiting[call.ID] = append(a.waiting[call.ID], len(a.results))

	// A model gets its own ids back as they were: some read meaning into them.
	if !own || call.ID == "" {
		call.ID = identifier(call.ID, maxCallID)
		if a.ShortIDs {
			call.ID = fmt.Sprintf("%09d", len(a.taken))
		}
	}
	for n, stem := len(a.taken), call.ID; a.taken[call.ID]; n++ {
		call.ID = fmt.Sprintf("%s_%d", identifier(stem, maxCallID-10), n)
	}
	a.taken[call.ID] = true
	a.claimed = append(a.claimed, call.ID)

	call.Name = identifier(call.Name, maxToolName)
	if !IsObject(call.Arguments) {
		call.Arguments = "{}"
	}
	a.results = append(a.results, llm.ToolResult{CallID: call.ID, Name: call.Name, Text: noResult, IsError: true})
	return call
}

// words files the results in m with their calls, and returns the rest of m.
func (a *adapter) words(m *llm.Message) []llm.Block {
	var out []llm.Block
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.Text:
			if !blank(b.Text) {
				out = append(out, llm.Text{Text: b.Text})
			}
		case llm.Image:
			out = a.appendImages(out, b)
		case llm.ToolResult:
			if places := a.waiting[b.CallID]; len(places) > 0 {
				a.waiting[b.CallID] = places[1:]
				a.answer(places[0], b)
			} else {
				out = append(out, llm.Text{Text: fmt.Sprintf("[Result of %s]\n%s", b.Name, b.Text)})
				out = a.appendImages(out, b.Images...)
			}
		}
	}
	return out
}

func (a *adapter) answer(place int, given llm.ToolResult) {
	result := a.results[place].(llm.ToolResult)
	result.Text, result.IsError = given.Text, given.IsError
	for _, image := range given.Images {
		if note := a.refuse(image); note != "" {
			result.Text = strings.TrimPrefix(result.Text+"\n"+note, "\n")
		} else {
			result.Images = append(result.Images, image)
		}
	}
	if blank(result.Text) {
		result.Text = noOutput
		if len(result.Images) > 0 {
			result.Text = "(see the image)"
		}
	}
	a.results[place] = result
}

func (a *adapter) appendImages(blocks []llm.Block, images ...llm.Image) []llm.Block {
	for _, image := range images {
		if note := a.refuse(image); note != "" {
			blocks = append(blocks, llm.Text{Text: note})
		} else {
			blocks = append(blocks, image)
		}
	}
	return blocks
}

// refuse returns the note that stands in for an image that would get this
// request, and so every later one, rejected.
func (a *adapter) refuse(image llm.Image) string {
	switch {
	case a.MaxImage == 0:
		return "[image left out: this model does not see images]"
	case len(image.Data) > a.MaxImage:
		return fmt.Sprintf("[image left out: it has %d bytes, and this model takes %d]", len(image.Data), a.MaxImage)
	case len(image.Data) == 0 || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType):
		return "[image left out: it is not a PNG, JPEG, GIF or WebP]"
	}
	return ""
}

// identifier makes s match [A-Za-z0-9_-]{1,limit}.
func identifier(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, s)
	if s == "" {
		return "unnamed"
	}
	return s[:min(len(s), limit)]
}

// IsObject reports whether text is one JSON object.
func IsObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && utf8.ValidString(text) && json.Valid([]byte(text))
}
