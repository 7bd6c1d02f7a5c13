package wire

import (
	"reflect"
	"slices"
	"sync"

	"github.com/assay-agent/assay/llm"
)

// Encoder writes adapted messages in one protocol. Its value holds all that the
// encoding depends on, so that equal encoders give equal bytes.
type Encoder interface {
	comparable
	// Append adds the JSON values for m to dst, each with a comma after it.
	Append(dst []byte, m *llm.Message) []byte
}

// Mark is a cache mark: Text goes in before the last Depth bytes of a message.
type Mark struct {
	Text  string
	Depth int
}

// keptConversations bounds the memory that ended conversations hold on to.
const keptConversations = 8

// Histories keeps recent conversations in encoded form, so that a request costs
// only the encoding of what is new. Its zero value is
// ready for concurrent use.
type Histories[E Encoder] struct {
	mu     sync.Mutex
	recent []*history[E] // latest first
}

type history[E Encoder] struct {
	key     string
	target  Target
	encoder E

	// head was made for opening, a request without its messages.
	head    []byte
	opening llm.Request

	source []*llm.Message
	// encoded is never written over, since a request in flight may be reading it.
	encoded   []byte
	exchanges []exchange
	taken     map[string]bool
}

// exchange records where a history stood after one exchange.
type exchange struct {
	messages, bytes, tokens int
	callIDs                 []string
}

// Body describes a request's JSON: Head, the messages, then Tail. What changes
// from round to round belongs in Tail, so that each request extends the last.
type Body[E Encoder] struct {
	Target  Target
	Encoder E
	// Head ends inside the open array of messages.
	Head func() []byte
	// Mark goes on the last message, and on the one that was last a round ago,
	// because a mark finds an earlier one only within 20 blocks.
	Mark Mark
	// Tail returns the remaining fields as an object, given a guess at the
	// tokens of the prompt.
	Tail func(promptTokens int) []byte
}

// TailPieces is how many pieces of an encoded request follow its last message.
const TailPieces = 2

// Encode returns the request's JSON, in pieces. The first is the head.
func (hs *Histories[E]) Encode(req llm.Request, body Body[E]) Payload {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	h := hs.find(req.CacheKey, body.Target, body.Encoder)
	h.rewind(req.Messages)
	h.extend(req.Messages)

	req.Messages = nil
	if h.head == nil || !reflect.DeepEqual(req, h.opening) {
		req.Tools = slices.Clone(req.Tools) // The caller may reuse its slice.
		h.head, h.opening = body.Head(), req
	}

	out, from := Payload{h.head}, 0
	for _, e := range h.exchanges[max(len(h.exchanges)-2, 0):] {
		to := e.bytes - len(",") - body.Mark.Depth
		out, from = append(out, h.encoded[from:to], []byte(body.Mark.Text)), to
	}
	out = append(out, h.encoded[from:len(h.encoded)-len(",")])
	tail := body.Tail(llm.EstimateTokens(len(h.head)) + h.last().tokens)
	if len(tail) == len("{}") {
		return append(out, []byte("]"), tail[1:])
	}
	return append(out, []byte("],"), tail[1:])
}

func (hs *Histories[E]) find(key string, target Target, encoder E) *history[E] {
	h := &history[E]{key: key, target: target, encoder: encoder, taken: map[string]bool{}}
	if i := slices.IndexFunc(hs.recent, func(h *history[E]) bool { return h.key == key }); i >= 0 {
		if found := hs.recent[i]; found.target == target && found.encoder == encoder {
			h = found
		}
		hs.recent = slices.Delete(hs.recent, i, i+1)
	}
	hs.recent = slices.Insert(hs.recent[:min(len(hs.recent), keptConversations-1)], 0, h)
	return h
}

func (h *history[E]) last() exchange {
	if len(h.exchanges) == 0 {
		return exchange{}
	}
	return h.exchanges[len(h.exchanges)-1]
}

// rewind drops the exchanges that messages changes or adds to.
func (h *history[E]) rewind(messages []*llm.Message) {
	same := 0
	for same < min(len(messages), len(h.source)) && messages[same] == h.source[same] {
		same++
	}
	for len(h.exchanges) > 0 {
		e := h.last()
		if e.messages <= same && (e.messages == len(messages) || opensExchange(messages[e.messages])) {
			break
		}
		for _, id := range e.callIDs {
			delete(h.taken, id)
		}
		h.exchanges = h.exchanges[:len(h.exchanges)-1]
	}
	h.source = slices.Delete(h.source, h.last().messages, len(h.source))
	if end := h.last().bytes; end < len(h.encoded) {
		h.encoded = h.encoded[:end:end]
	}
}

// extend encodes the rest of messages. The first exchange has no reply, and is
// there even when it has no messages, since the user must speak first.
func (h *history[E]) extend(messages []*llm.Message) {
	for len(h.exchanges) == 0 || len(h.source) < len(messages) {
		start := len(h.source)
		end := start + min(len(h.exchanges), 1)
		for end < len(messages) && !opensExchange(messages[end]) {
			end++
		}
		a := adapter{Target: h.target, taken: h.taken}
		tokens := h.last().tokens
		for _, m := range a.exchange(messages[start:end]) {
			h.encoded = h.encoder.Append(h.encoded, m)
			tokens += llm.Estimator{}.Messages(m)
		}
		h.source = append(h.source, messages[start:end]...)
		h.exchanges = append(h.exchanges, exchange{end, len(h.encoded), tokens, a.claimed})
	}
}
