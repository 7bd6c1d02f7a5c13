package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// chunk is an event of a stream, or a whole reply.
type chunk struct {
	Choices []struct {
		Delta, Message chatDelta
		Finish         string `json:"finish_reason"`
		Usage          *chatUsage
		Error          json.RawMessage
	}
	Usage  *chatUsage
	Object string
	Error  json.RawMessage
}

type chatDelta struct {
	Content          prose
	Refusal          string
	Reasoning        string
	ReasoningContent string            `json:"reasoning_content"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	Calls            []callDelta       `json:"tool_calls"`
}

type callDelta struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
	Extra extraContent `json:"extra_content"`
}

// prose is a string, which some servers send as a list of parts.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return wire.Decode(data, (*string)(p))
	}
	var parts []struct{ Text string }
	err := wire.Decode(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	*p = prose(text.String())
	return err
}

// arguments is JSON in a string, which some servers send as the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return wire.Decode(data, (*string)(a))
}

type chatUsage struct {
	Prompt     int          `json:"prompt_tokens"`
	Completion int          `json:"completion_tokens"`
	Total      int          `json:"total_tokens"`
	Details    cacheDetails `json:"prompt_tokens_details"`
	CacheHits  int          `json:"prompt_cache_hit_tokens"` // DeepSeek
	// Cost is what OpenRouter billed. With the user's own key at the vendor,
	// that is only a fee, and the vendor bills the rest.
	Cost        float64
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// reasoningDetail is an entry of OpenRouter's reasoning_details, or a piece of one.
type reasoningDetail struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Index     int     `json:"index"`
	Text      *string `json:"text,omitempty"`
	Summary   *string `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

type chatDecoder struct {
	reply           *wire.Reply
	text, reasoning *wire.Part
	details         []reasoningDetail
	// A piece of a call is placed by its id, else by its index, else it belongs
	// to the latest call.
	byID    map[string]*wire.Part
	byIndex map[int]*wire.Part
	latest  *wire.Part
	refused bool
}

func newChatDecoder(reply *wire.Reply) wire.Decoder {
	return &chatDecoder{reply: reply, byID: map[string]*wire.Part{}, byIndex: map[int]*wire.Part{}}
}

func (d *chatDecoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		d.finish("")
		return true, nil
	}
	return false, d.read(data, false)
}

func (d *chatDecoder) Whole(data []byte) error { return d.read(data, true) }

func (d *chatDecoder) read(data []byte, whole bool) error {
	var c chunk
	if err := wire.Decode(data, &c); err != nil {
		return err
	}
	if wire.Present(c.Error) || c.Object == "error" {
		return wire.InBand(data)
	}
	d.count(c.Usage)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	switch {
	case wire.Present(choice.Error):
		return wire.InBand(choice.Error)
	case choice.Finish == "error" || choice.Finish == "network_error" || choice.Finish == "insufficient_system_resource",
		strings.Contains(strings.ToLower(choice.Finish), "malformed_function_call"):
		return wire.Broken("the server gave up on the reply: " + choice.Finish)
	case whole:
		for i := range choice.Message.Calls {
			choice.Message.Calls[i].Index = &i
		}
		choice.Delta = choice.Message
	}
	d.count(choice.Usage)
	d.delta(choice.Delta)
	if whole || choice.Finish != "" {
		d.finish(choice.Finish)
	}
	return nil
}

func (d *chatDecoder) delta(delta chatDelta) {
	// Where both fields come, they hold the same text.
	if thought := cmp.Or(delta.ReasoningContent, delta.Reasoning); thought != "" || len(delta.ReasoningDetails) > 0 {
		if d.reasoning == nil {
			d.reasoning = d.reply.Add(wire.Reasoning)
			d.reasoning.Echo = inReasoning
			if delta.ReasoningContent != "" {
				d.reasoning.Echo = inReasoningContent
			}
		}
		d.reply.Write(d.reasoning, thought)
		d.details = append(d.details, delta.ReasoningDetails...)
	}
	if text := string(delta.Content) + delta.Refusal; text != "" {
		if d.text == nil {
			d.text = d.reply.Add(wire.Text)
		}
		d.reply.Write(d.text, text)
		d.refused = d.refused || delta.Refusal != ""
	}
	for _, call := range delta.Calls {
		d.call(call)
	}
}

func (d *chatDecoder) call(delta callDelta) {
	part, name, piece := d.place(delta), delta.Function.Name, string(delta.Function.Arguments)
	if part == nil {
		if delta.ID+name+piece == "" {
			return
		}
		part = d.reply.Add(wire.Call)
	}
	if delta.Index != nil {
		d.byIndex[*delta.Index] = part
	}
	if part.ID == "" && delta.ID != "" {
		part.ID, d.byID[delta.ID] = delta.ID, part
	}
	d.latest = part
	part.Name = cmp.Or(part.Name, name)
	part.Echo = cmp.Or(delta.Extra.Google.Signature, part.Echo)

	// Some servers open a call with {} and send the real arguments after it.
	if part.String() == "{}" && strings.HasPrefix(piece, "{") {
		part.Reset()
	}
	d.reply.Write(part, piece)
	if part.Whole() && part.String() != "{}" && part.ID != "" && part.Name != "" {
		d.reply.Close(part)
	}
}

// place returns the call that delta continues, or nil if it starts one.
func (d *chatDecoder) place(delta callDelta) *wire.Part {
	part, arguments := d.latest, string(delta.Function.Arguments)
	if delta.Index != nil {
		part = d.byIndex[*delta.Index]
	}
	switch {
	case part == nil:
		return nil
	case delta.ID != "" && part.ID != "" && delta.ID != part.ID:
		return d.byID[delta.ID]
	case delta.ID == "" && delta.Function.Name != "" && part.Name != "" && part.Whole():
		return nil // Some servers give parallel calls one index and no IDs.
	case delta.Function.Name != "" && part.Whole() && part.String() != "{}" && arguments != "" && arguments != part.String():
		return nil // Others give them one ID too. The same arguments again are only a repeat.
	}
	return part
}

func (d *chatDecoder) finish(reason string) {
	if len(d.details) > 0 {
		d.reasoning.Echo = string(wire.Marshal(joinDetails(d.details)))
	}
	if d.refused {
		d.reply.Finish(llm.StopRefusal)
	}
	d.reply.Finish(stopFor(reason))
}

// joinDetails puts streamed pieces together: a signature holds only for the
// whole of its text.
func joinDetails(pieces []reasoningDetail) []reasoningDetail {
	var joined []reasoningDetail
	for len(pieces) > 0 {
		whole, n := pieces[0], 0
		var text strings.Builder
		for _, p := range pieces {
			if n > 0 && (p.Type != whole.Type || p.Index != whole.Index || p.Data != "" || whole.Signature != "") {
				break
			}
			text.WriteString(*cmp.Or(p.Text, p.Summary, new("")))
			whole.Signature, whole.ID = p.Signature, cmp.Or(whole.ID, p.ID)
			n++
		}
		switch whole.Type {
		case "reasoning.text":
			whole.Text = new(text.String())
		case "reasoning.summary":
			whole.Summary = new(text.String())
		}
		joined, pieces = append(joined, whole), pieces[n:]
	}
	return joined
}

func (d *chatDecoder) count(u *chatUsage) {
	if u == nil || u.Prompt+u.Completion == 0 {
		return
	}
	u.Details.Read = cmp.Or(u.Details.Read, u.CacheHits)
	// Gemini counts thinking, which is billed as output, only in the total.
	d.reply.Usage = u.Details.usage(u.Prompt, max(u.Completion, u.Total-u.Prompt))
	d.reply.Usage.Billed = u.Cost
	if u.OwnKey {
		d.reply.Usage.Billed += u.CostDetails.Upstream
	}
}
