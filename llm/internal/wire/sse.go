package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/assay-agent/assay/llm"
)

// MaxEvent is the most bytes in one event of a stream, or in a reply that comes
// in one piece.
const MaxEvent = 16 << 20

// TooLarge returns the error for an event past [MaxEvent].
func TooLarge() error {
	return &llm.Error{Kind: llm.KindStream, Message: "the server sent over 16 MiB in one piece, which is the limit"}
}

// Frames splits a stream into events. Each is valid until the next is asked for.
type Frames func(*bufio.Reader) iter.Seq2[[]byte, error]

// SSE yields the data of each server-sent event. Names are not needed, as all
// three protocols repeat them in the data. An event cut off by the end of the
// stream is dropped, unless only the blank line after it is missing.
func SSE(r *bufio.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var line, data []byte
		for {
			piece, err := r.ReadSlice('\n')
			if len(data)+len(line)+len(piece) > MaxEvent {
				yield(nil, TooLarge())
				return
			}
			line = append(line, piece...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			text := bytes.TrimRight(line, "\r\n")
			line = line[:0]
			switch field, value, _ := bytes.Cut(text, []byte(":")); string(field) {
			case "data":
				data = append(append(data, value...), '\n')
			case "error": // Older builds of llama-server send this field.
				data = append(append(append(data, `{"error":`...), value...), '}')
			}
			event := bytes.TrimSpace(data)
			if err == nil && len(text) == 0 || err != nil && (IsObject(string(event)) || string(event) == "[DONE]") {
				if len(event) > 0 && !yield(event, nil) {
					return
				}
				data = data[:0]
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// Lines yields each line of a stream of JSON values. One that is cut off by the
// end of the stream is dropped.
func Lines(r *bufio.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, MaxEvent)
		for lines.Scan() {
			if IsObject(lines.Text()) && !yield(lines.Bytes(), nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, TooLarge())
		} else if err != nil {
			yield(nil, err)
		}
	}
}
