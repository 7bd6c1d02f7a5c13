package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage usage }
	Block   block `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	Usage usage
	Error json.RawMessage
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type decoder struct {
	reply *wire.Reply
	parts map[int]*wire.Part
	// input is what the open call's first event held: {} from Anthropic, but
	// all the arguments from servers that send no pieces.
	input string
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" { // Some gateways add this line.
		return true, nil
	}
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return false, err
	}
	switch part := d.parts[e.Index]; {
	case wire.Present(e.Error):
		return false, wire.InBand(data)
	case e.Type == "message_start":
		d.count(e.Message.Usage)
	case e.Type == "content_block_start":
		d.parts[e.Index] = d.start(e.Block)
	case e.Type == "content_block_delta" && part != nil:
		d.reply.Write(part, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
		part.Echo += e.Delta.Signature
	case e.Type == "content_block_stop" && part != nil:
		d.stop(part)
	case e.Type == "message_delta":
		d.count(e.Usage)
		if e.Delta.StopReason != "" {
			d.reply.Finish(claude.Stop(e.Delta.StopReason))
		}
	case e.Type == "message_stop":
		d.reply.Finish(claude.Stop(""))
		return true, nil
	}
	return false, nil
}

func (d *decoder) Whole(data []byte) error {
	var m struct {
		Content    []block
		StopReason string `json:"stop_reason"`
		Usage      usage
		Error      json.RawMessage
	}
	if err := wire.Decode(data, &m); err != nil {
		return err
	}
	if wire.Present(m.Error) {
		return wire.InBand(data)
	}
	for _, b := range m.Content {
		if part := d.start(b); part != nil {
			d.stop(part)
		}
	}
	d.count(m.Usage)
	if m.Content != nil || m.StopReason != "" {
		d.reply.Finish(claude.Stop(m.StopReason))
	}
	return nil
}

// start returns nil for a kind of block that we never ask for.
func (d *decoder) start(b block) (part *wire.Part) {
	switch b.Type {
	case "text":
		part = d.reply.Add(wire.Text)
		d.reply.Write(part, b.Text)
	case "thinking":
		part = d.reply.Add(wire.Reasoning)
		part.Echo = b.Signature
		if b.Thinking != nil {
			d.reply.Write(part, *b.Thinking)
		}
	case "redacted_thinking":
		part = d.reply.Add(wire.Reasoning)
		part.Echo = claude.Redacted + b.Data
	case "tool_use":
		part = d.reply.Add(wire.Call)
		part.ID, part.Name, d.input = b.ID, b.Name, string(b.Input)
	}
	return part
}

func (d *decoder) stop(part *wire.Part) {
	if part.Kind == wire.Call && part.String() == "" && d.input != "null" {
		d.reply.Write(part, d.input)
	}
	d.reply.Close(part)
}

// count takes running totals, in which a field that is left out has not changed.
func (d *decoder) count(u usage) {
	total := &d.reply.Usage
	total.Input = cmp.Or(u.Input, total.Input)
	total.Output = cmp.Or(u.Output, total.Output)
	total.CacheRead = cmp.Or(u.CacheRead, total.CacheRead)
	total.CacheWrite = cmp.Or(u.CacheWrite, total.CacheWrite)
}
