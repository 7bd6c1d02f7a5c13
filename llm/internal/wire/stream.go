// Package wire holds what the protocols share: adapting and encoding a history,
// the HTTP exchange, reading errors, and gathering a reply.
package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"sync"

	"github.com/assay-agent/assay/llm"
)

// Decoder reads one reply into a [Reply].
type Decoder interface {
	// Event takes the next event of a stream, and reports whether it is the last.
	Event(data []byte) (last bool, err error)
	// Whole takes a reply that came in one piece.
	Whole(data []byte) error
}

// Protocol is what differs between providers in sending one request.
type Protocol struct {
	// Request is called again, with a mended request, after some refusals.
	Request func(context.Context, llm.Request) (Request, error)
	Mender  *Mender
	Frames  Frames
	// Bare is set if the events of a stream are bare JSON, as a whole reply is.
	Bare    bool
	Decoder func(*Reply) Decoder
	// Shortcut may be nil, and may return nil.
	Shortcut func(llm.Request, Request) *Shortcut
}

// Stream sends a request and yields its reply, as [llm.Provider] describes.
func Stream(ctx context.Context, endpoint llm.Endpoint, req llm.Request, protocol Protocol) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		req := protocol.Mender.recall(req)
		var tried []mend
		accepted := false
		emit := func(event llm.Event) bool {
			if !accepted {
				accepted = true
				for _, change := range tried {
					protocol.Mender.keep(change)
					if !yield(change.Mended, nil) {
						return false
					}
				}
			}
			return yield(event, nil)
		}
		for {
			request, err := protocol.Request(ctx, req)
			if err == nil {
				err = attempt(ctx, endpoint, req, request, protocol, emit)
			}
			if err == nil {
				return
			}
			change, mendable := mendFor(req, request.Body, err, tried)
			if accepted || !mendable {
				yield(nil, overflowBySize(err, req))
				return
			}
			change.apply(&req)
			tried = append(tried, change)
		}
	}
}

// attempt sends the request by its shortcut or, failing that, over HTTP.
func attempt(ctx context.Context, endpoint llm.Endpoint, req llm.Request, request Request, protocol Protocol, emit func(llm.Event) bool) error {
	request.SetHeaders(req.Model.Headers)
	if protocol.Shortcut != nil {
		if shortcut := protocol.Shortcut(req, request); shortcut != nil {
			if settled, err := shortcut.take(ctx, endpoint, req, request, protocol, emit); settled {
				return err
			}
		}
	}
	return exchangeOnce(ctx, endpoint, http.MethodPost, req, request, protocol, emit)
}

// exchangeOnce returns nil if the reply came whole, or is no longer wanted.
func exchangeOnce(ctx context.Context, endpoint llm.Endpoint, method string, req llm.Request, request Request, protocol Protocol, emit func(llm.Event) bool) error {
	patience := silence(endpoint)
	if req.NoStream {
		patience *= 3 // Nothing at all comes until the model has finished.
	}
	res, err := send(ctx, endpoint, method, request, patience)
	if err != nil {
		return err
	}
	defer res.close()
	reply := &Reply{
		emit: emit,
		// Some servers hold a call's arguments back until they are whole.
		onCall:   func() { res.patience = 4 * silence(endpoint) },
		onFinish: func() { res.patience = min(res.patience, usageWait) },
		ids:      map[string]bool{},
	}
	err = read(res, protocol, reply)
	switch {
	case reply.unwanted:
	case err != nil:
		return res.explain(err)
	default:
		res.drain()
		emit(reply.done(req.Model.Origin()))
	}
	return nil
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}

// read goes by what the server sends and not by what it was asked for or says it
// sends: some stream regardless, and some never do.
func read(res *response, protocol Protocol, reply *Reply) error {
	decoder := protocol.Decoder(reply)
	r := readers.Get().(*bufio.Reader)
	r.Reset(res)
	defer func() {
		r.Reset(nil)
		readers.Put(r)
	}()

	first, err := firstByte(r)
	if err == nil && (first == '{' && !protocol.Bare || first == '[' || first == '<') {
		return readWhole(r, first, decoder, reply)
	}
	if err == nil {
		err = readEvents(protocol.Frames(r), decoder, reply)
	}
	switch {
	case reply.stop != "" && llm.KindOf(err) == "" && res.caller.Err() == nil:
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

// firstByte skips a byte order mark, and the blanks that keep a connection open.
func firstByte(r *bufio.Reader) (byte, error) {
	for {
		switch c, err := r.ReadByte(); {
		case err != nil:
			return 0, err
		case c > ' ' && c < 0x80 || c < '\t':
			return c, r.UnreadByte()
		}
	}
}

func readWhole(r io.Reader, first byte, decoder Decoder, reply *Reply) error {
	data, err := readAll(r)
	switch {
	case err != nil:
		return err
	case first == '<':
		return notAnAPI(data)
	case first == '[':
		return InBand(data)
	}
	if err := decoder.Whole(data); err != nil {
		return err
	}
	if reply.stop == "" {
		return notAnAPI(data)
	}
	return nil
}

func readEvents(events iter.Seq2[[]byte, error], decoder Decoder, reply *Reply) error {
	for data, err := range events {
		if err != nil {
			return err
		}
		if last, err := decoder.Event(data); err != nil || last || reply.unwanted {
			return err
		}
		if reply.size > maxReply {
			return &llm.Error{Kind: llm.KindStream, Message: "the reply is over 64 MiB, which is the limit"}
		}
	}
	return nil
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxEvent+1))
	if len(data) > MaxEvent {
		return nil, TooLarge()
	}
	return data, err
}
