package ollama

import (
	"encoding/json"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// chunk is a line of a stream. A reply in one piece is a stream of one line.
type chunk struct {
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Prompt  int    `json:"prompt_eval_count"`
	Cached  int    `json:"prompt_eval_cached_count"` // a part of Prompt
	Output  int    `json:"eval_count"`
	Error   json.RawMessage
}

type decoder struct {
	reply           *wire.Reply
	text, reasoning *wire.Part
}

func (d *decoder) Whole(data []byte) error {
	_, err := d.Event(data)
	return err
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	var c chunk
	if err := wire.Decode(data, &c); err != nil {
		return false, err
	}
	if wire.Present(c.Error) {
		return false, wire.InBand(data)
	}
	d.reasoning = d.write(d.reasoning, wire.Reasoning, c.Message.Thinking)
	d.text = d.write(d.text, wire.Text, c.Message.Content)
	for _, call := range c.Message.Calls {
		part := d.reply.Add(wire.Call)
		part.ID, part.Name = call.ID, call.Function.Name
		if wire.Present(call.Function.Arguments) {
			d.reply.Write(part, string(call.Function.Arguments))
		}
		d.reply.Close(part)
	}
	if c.Done {
		d.reply.Usage = llm.Usage{Input: max(c.Prompt-c.Cached, 0), CacheRead: c.Cached, Output: c.Output}
		d.reply.Finish(llm.StopEnd)
		if c.Reason == "length" {
			d.reply.Finish(llm.StopLength)
		}
	}
	return c.Done, nil
}

// write adds a piece to a part, which its first piece starts.
func (d *decoder) write(part *wire.Part, kind wire.PartKind, piece string) *wire.Part {
	if piece != "" {
		if part == nil {
			part = d.reply.Add(kind)
		}
		d.reply.Write(part, piece)
	}
	return part
}
