package wire

import (
	"crypto/rand"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// maxReply ends a stream that would otherwise fill the memory.
const maxReply = 64 << 20

// PartKind says which block a [Part] becomes.
type PartKind int

// The kinds of part.
const (
	Text PartKind = iota
	Reasoning
	Call
)

// Part is a block while it is being received.
type Part struct {
	Kind PartKind
	// ID and Name belong to a call.
	ID, Name string
	Echo     string
	// FreeText marks a call whose text is not JSON, but its one argument.
	FreeText bool

	text   strings.Builder
	object objectScanner
	closed bool
}

// String returns the text, or the arguments, so far.
func (p *Part) String() string { return p.text.String() }

// Whole reports whether a call's arguments have reached their end.
func (p *Part) Whole() bool {
	if p.FreeText {
		return p.closed
	}
	return p.object.closed
}

// FreeTextArguments is how a call of a tool that has a grammar is kept.
type FreeTextArguments struct {
	Input string `json:"input"`
}

// Reply gathers a model's reply and passes its progress on as events.
type Reply struct {
	Usage llm.Usage

	emit     func(llm.Event) bool
	onCall   func()
	onFinish func()
	parts    []*Part
	calls    []*Part
	ready    int // calls announced
	ids      map[string]bool
	size     int
	stop     llm.Stop
	// unwanted is set once the reader of the events has left.
	unwanted bool
}

// Add starts the next block.
func (r *Reply) Add(kind PartKind) *Part {
	const overhead = 256
	p := &Part{Kind: kind}
	r.parts = append(r.parts, p)
	r.size += overhead
	if kind == Call {
		r.calls = append(r.calls, p)
		r.onCall()
	}
	return p
}

// Write adds a piece to a block.
func (r *Reply) Write(p *Part, piece string) {
	if piece == "" || p.closed {
		return
	}
	p.text.WriteString(piece)
	r.size += len(piece)
	switch p.Kind {
	case Text:
		r.send(llm.TextDelta{Text: piece})
	case Reasoning:
		r.send(llm.ReasoningDelta{Text: piece})
	case Call:
		p.object.scan(piece)
		r.send(llm.CallDelta{ID: p.ID, Name: p.Name, Text: piece})
	}
}

// Settle adds what the pieces so far lack of a block's whole text.
func (r *Reply) Settle(p *Part, whole string) {
	if rest, ok := strings.CutPrefix(whole, p.String()); ok {
		r.Write(p, rest)
	} else if p.Kind == Call && whole != "" && !p.closed {
		p.Reset()
		r.Write(p, whole)
	}
}

// Reset discards the arguments so far.
func (p *Part) Reset() {
	p.text.Reset()
	p.object = objectScanner{}
}

// Close ends a block. Calls are announced in order, once their arguments are
// whole; one that may have been cut short waits for the end of the reply.
func (r *Reply) Close(p *Part) {
	p.closed = true
	for ; r.ready < len(r.calls) && r.calls[r.ready].closed && r.calls[r.ready].Whole(); r.ready++ {
		r.send(llm.CallReady{Call: r.call(r.ready)})
	}
}

// Finish records that the server has declared the reply complete. Only its
// usage may follow, and the reply stands even if the connection then fails.
func (r *Reply) Finish(stop llm.Stop) {
	if r.stop == "" || r.stop == llm.StopEnd {
		r.stop = stop
	}
	r.onFinish()
}

func (r *Reply) send(event llm.Event) {
	r.unwanted = r.unwanted || !r.emit(event)
}

// call returns the i'th call, with an id of its own if the server gave none.
func (r *Reply) call(i int) llm.ToolCall {
	p := r.calls[i]
	if i >= r.ready {
		if p.ID == "" || r.ids[p.ID] {
			p.ID = "call_" + rand.Text()
		}
		r.ids[p.ID] = true
	}
	arguments := p.String()
	if p.FreeText && p.closed {
		arguments = string(Marshal(FreeTextArguments{arguments}))
	} else if blank(arguments) && r.stop != llm.StopLength {
		arguments = "{}"
	}
	return llm.ToolCall{ID: p.ID, Name: p.Name, Arguments: arguments, Echo: p.Echo}
}

func (r *Reply) done(origin llm.Origin) llm.Done {
	m := &llm.Message{Role: llm.Assistant, Origin: origin}
	calls := 0
	for _, p := range r.parts {
		switch {
		case p.Kind == Call:
			m.Content = append(m.Content, r.call(calls))
			calls++
		case p.Kind == Text && p.String() != "":
			m.Content = append(m.Content, llm.Text{Text: p.String(), Echo: p.Echo})
		case p.Kind == Reasoning && (p.String() != "" || p.Echo != ""):
			m.Content = append(m.Content, llm.Reasoning{Text: p.String(), Echo: p.Echo})
		}
	}
	return llm.Done{Message: m, Usage: r.Usage, Stop: r.stop}
}

// objectScanner finds the end of a JSON object that arrives in pieces, looking
// at each byte once.
type objectScanner struct {
	depth                   int
	quoted, escaped, closed bool
}

func (s *objectScanner) scan(piece string) {
	for _, c := range []byte(piece) {
		switch {
		case s.escaped:
			s.escaped = false
		case s.quoted:
			s.quoted, s.escaped = c != '"', c == '\\'
		case c == '"':
			s.quoted = true
		case c == '{':
			s.depth++
			s.closed = false
		case c == '}':
			s.depth--
			s.closed = s.depth == 0
		}
	}
}
