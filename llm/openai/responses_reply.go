package openai

import (
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

type itemEvent struct {
	Type         string
	Index        *int   `json:"output_index"`
	ItemID       string `json:"item_id"`
	SummaryIndex int    `json:"summary_index"`
	Delta        string
	Item         json.RawMessage
	Response     response
	Error        json.RawMessage
}

type response struct {
	Status     string
	Output     []json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Error      json.RawMessage
	Usage      struct {
		Input   int          `json:"input_tokens"`
		Output  int          `json:"output_tokens"`
		Details cacheDetails `json:"input_tokens_details"`
		// Cost is what OpenRouter billed, in dollars, and Ticks what xAI did.
		Cost  float64
		Ticks float64 `json:"cost_in_usd_ticks"`
	}
}

type itemDecoder struct {
	reply *wire.Reply
	// Events name their item by index; llama-server's do so only by id.
	byIndex map[int]*wire.Part
	byID    map[string]*wire.Part
	latest  *wire.Part
	refused bool
}

func newItemDecoder(reply *wire.Reply) wire.Decoder {
	return &itemDecoder{reply: reply, byIndex: map[int]*wire.Part{}, byID: map[string]*wire.Part{}}
}

func (d *itemDecoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" { // Some gateways add this line.
		return true, nil
	}
	var e itemEvent
	if err := wire.Decode(data, &e); err != nil {
		return false, err
	}
	if e.Type == "error" || wire.Present(e.Error) {
		return false, wire.InBand(data)
	}
	switch name := strings.TrimPrefix(e.Type, "response."); name {
	case "output_item.added", "output_item.done":
		return false, d.item(e.Index, e.Item, name == "output_item.done")
	case "reasoning_summary_part.added":
		if part := d.find(e.Index, e.ItemID); part != nil && e.SummaryIndex > 0 {
			d.reply.Write(part, "\n\n")
		}
	case "output_text.delta", "refusal.delta", "reasoning_summary_text.delta", "reasoning_text.delta", "function_call_arguments.delta", "custom_tool_call_input.delta":
		part := d.find(e.Index, e.ItemID)
		if part == nil && name == "output_text.delta" {
			part = d.add(wire.Text, e.Index, e.ItemID)
		}
		if part != nil {
			d.reply.Write(part, e.Delta)
		}
	case "completed", "incomplete", "failed":
		e.Response.Status = name
		return true, d.finish(e.Response)
	}
	return false, nil
}

func (d *itemDecoder) Whole(data []byte) error {
	var r response
	if err := wire.Decode(data, &r); err != nil || r.Output == nil && !wire.Present(r.Error) {
		return err
	}
	return d.finish(r)
}

func (d *itemDecoder) find(index *int, id string) *wire.Part {
	switch {
	case index != nil:
		return d.byIndex[*index]
	case id != "":
		return d.byID[id]
	}
	return d.latest
}

func (d *itemDecoder) add(kind wire.PartKind, index *int, id string) *wire.Part {
	d.latest = d.reply.Add(kind)
	d.byID[id] = d.latest
	if index != nil {
		d.byIndex[*index] = d.latest
	}
	return d.latest
}

// item opens an item, or takes its final form. Only that may be echoed: at
// first, the encrypted reasoning is incomplete.
func (d *itemDecoder) item(index *int, raw json.RawMessage, done bool) error {
	var it item
	if err := wire.Decode(raw, &it); err != nil {
		return err
	}
	var kind wire.PartKind
	switch it.Type {
	case "message":
		kind = wire.Text
	case "reasoning":
		kind = wire.Reasoning
	case "function_call", "custom_tool_call":
		kind = wire.Call
	default:
		return nil
	}
	id := it.ID
	if id == "" {
		id = it.CallID
	}
	part := d.find(index, id)
	if part == nil || part.Kind != kind {
		part = d.add(kind, index, id)
	}
	if part.ID == "" || part.Name == "" {
		part.ID, part.Name = it.CallID, it.Name
	}
	part.FreeText = it.Type == "custom_tool_call"
	if !done {
		return nil
	}
	switch {
	case kind == wire.Reasoning && it.Encrypted != "":
		part.Echo = string(raw)
	case kind != wire.Reasoning && it.itemEcho != itemEcho{}:
		part.Echo = string(wire.Marshal(it.itemEcho))
	}
	d.reply.Settle(part, d.text(it))
	if !part.FreeText || it.Status != "incomplete" { // Free text that was cut short must not pass for whole.
		d.reply.Close(part)
	}
	return nil
}

func (d *itemDecoder) text(it item) string {
	if it.Input != nil {
		return *it.Input
	}
	parts, separator := it.Content, ""
	if len(it.Summary) > 0 {
		parts, separator = it.Summary, "\n\n"
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text+part.Refusal)
		d.refused = d.refused || part.Refusal != ""
	}
	return it.Arguments + strings.Join(texts, separator)
}

func (d *itemDecoder) finish(r response) error {
	if wire.Present(r.Error) {
		return wire.InBand(r.Error)
	}
	if r.Status == "failed" {
		return wire.Broken("the server gave up on the reply")
	}
	if d.latest == nil {
		for i, raw := range r.Output {
			if err := d.item(&i, raw, true); err != nil {
				return err
			}
		}
	}
	d.reply.Usage = r.Usage.Details.usage(r.Usage.Input, r.Usage.Output)
	const ticksPerDollar = 1e10
	d.reply.Usage.Billed = r.Usage.Cost + r.Usage.Ticks/ticksPerDollar
	if d.refused {
		d.reply.Finish(llm.StopRefusal)
	}
	d.reply.Finish(stopFor(r.Incomplete.Reason))
	return nil
}
