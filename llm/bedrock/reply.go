package bedrock

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// frames yields the payload of each event. Its fields tell which kind it is.
func frames(r *bufio.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for decoder := eventstream.NewDecoder(); ; {
			payload, err := nextFrame(decoder, r)
			if errors.Is(err, io.EOF) || !yield(payload, err) || err != nil {
				return
			}
		}
	}
}

func nextFrame(decoder *eventstream.Decoder, r *bufio.Reader) ([]byte, error) {
	length, err := r.Peek(4)
	if err != nil {
		return nil, err
	}
	if binary.BigEndian.Uint32(length) > wire.MaxEvent {
		return nil, wire.TooLarge()
	}
	frame, err := decoder.Decode(r, nil)
	if err != nil {
		return nil, err
	}
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	if header(":message-type") == "event" {
		return frame.Payload, nil
	}
	var fault struct{ Type, Message string }
	_ = wire.Decode(frame.Payload, &fault) // An error frame has its words in a header.
	fault.Type, fault.Message = header(":exception-type")+header(":error-code"), fault.Message+header(":error-message")
	return nil, wire.InBand(wire.Marshal(fault))
}

// event is a step of a stream, or a whole reply.
type event struct {
	Index *int `json:"contentBlockIndex"`
	Start *block
	Delta *struct {
		Text      string
		ToolUse   *struct{ Input string }
		Reasoning *struct {
			thought
			Redacted string `json:"redactedContent"`
		} `json:"reasoningContent"`
	}
	Output     struct{ Message message }
	StopReason string
	Usage      *struct {
		Input      int `json:"inputTokens"`
		Output     int `json:"outputTokens"`
		CacheRead  int `json:"cacheReadInputTokens"`
		CacheWrite int `json:"cacheWriteInputTokens"`
	}
}

type decoder struct {
	reply *wire.Reply
	parts map[int]*wire.Part
}

func (d *decoder) Whole(data []byte) error {
	_, err := d.Event(data)
	return err
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return false, err
	}
	for i, b := range e.Output.Message.Content {
		d.whole(i, b)
	}
	if e.Index != nil {
		d.step(*e.Index, e)
	}
	if strings.HasPrefix(e.StopReason, "malformed_") {
		return false, wire.Broken("the server gave up on the reply: " + e.StopReason)
	}
	if e.StopReason != "" {
		d.reply.Finish(claude.Stop(e.StopReason))
	}
	if e.Usage != nil {
		d.reply.Usage = llm.Usage{Input: e.Usage.Input, Output: e.Usage.Output, CacheRead: e.Usage.CacheRead, CacheWrite: e.Usage.CacheWrite}
	}
	return e.Usage != nil, nil // The usage comes after the stop.
}

func (d *decoder) step(index int, e event) {
	switch {
	case e.Start != nil:
		if call := e.Start.ToolUse; call != nil {
			d.call(index, call)
		}
	case e.Delta == nil:
		if part := d.parts[index]; part != nil {
			d.reply.Close(part)
		}
	case e.Delta.ToolUse != nil:
		d.reply.Write(d.part(index, wire.Call), e.Delta.ToolUse.Input)
	case e.Delta.Reasoning != nil:
		d.think(index, e.Delta.Reasoning.thought, e.Delta.Reasoning.Redacted)
	default:
		d.reply.Write(d.part(index, wire.Text), e.Delta.Text)
	}
}

func (d *decoder) whole(index int, b block) {
	switch {
	case b.ToolUse != nil:
		d.reply.Write(d.call(index, b.ToolUse), string(b.ToolUse.Input))
	case b.Reasoning == nil:
		d.reply.Write(d.part(index, wire.Text), b.Text)
	case b.Reasoning.Clear != nil:
		d.think(index, *b.Reasoning.Clear, "")
	default:
		d.think(index, thought{}, b.Reasoning.Redacted)
	}
	d.reply.Close(d.parts[index])
}

// part starts a block at its first piece, as only calls are announced.
func (d *decoder) part(index int, kind wire.PartKind) *wire.Part {
	if part := d.parts[index]; part == nil || part.Kind != kind {
		d.parts[index] = d.reply.Add(kind)
	}
	return d.parts[index]
}

func (d *decoder) call(index int, call *toolUse) *wire.Part {
	part := d.part(index, wire.Call)
	part.ID, part.Name = call.ID, call.Name
	return part
}

func (d *decoder) think(index int, piece thought, redacted string) {
	part := d.part(index, wire.Reasoning)
	d.reply.Write(part, piece.Text)
	part.Echo += piece.Signature
	if redacted != "" {
		part.Echo = claude.Redacted + redacted
	}
}
