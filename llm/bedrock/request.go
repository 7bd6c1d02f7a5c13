package bedrock

import (
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

const cachePoint = `{"type":"default"}`

type head struct {
	Tools  toolConfig `json:"toolConfig,omitzero"`
	System []block    `json:"system,omitempty"`
}

type tail struct {
	Inference struct {
		MaxTokens   int      `json:"maxTokens,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"inferenceConfig,omitzero"`
	Claude struct {
		claude.Thinking
		Betas []string `json:"anthropic_beta,omitempty"`
	} `json:"additionalModelRequestFields,omitzero"`
}

type toolConfig struct {
	Tools  []tool `json:"tools"`
	Choice struct {
		Tool struct {
			Name string `json:"name"`
		} `json:"tool"`
	} `json:"toolChoice,omitzero"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec"`
}

// message ends with its content, so that a cache mark has a fixed place.
type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// block is a content block, sent or received. One field is set.
type block struct {
	Text       string          `json:"text,omitempty"`
	Image      *image          `json:"image,omitempty"`
	Reasoning  *reasoning      `json:"reasoningContent,omitempty"`
	ToolUse    *toolUse        `json:"toolUse,omitempty"`
	ToolResult *toolResult     `json:"toolResult,omitempty"`
	Cache      json.RawMessage `json:"cachePoint,omitempty"`
}

type image struct {
	Format string `json:"format"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

type reasoning struct {
	Clear    *thought `json:"reasoningText,omitempty"`
	Redacted string   `json:"redactedContent,omitempty"`
}

type thought struct {
	Text      string `json:"text"`
	Signature string `json:"signature,omitempty"`
}

type toolUse struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResult struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitempty"`
}

func body(req llm.Request) wire.Body[encoder] {
	_, isClaude := claude.Identify(req.Model)
	// A profile that could not be looked up most likely leads to Claude. If not,
	// the server refuses the cache points, and they are left out.
	mayBeClaude := isClaude || isProfile(req.Model) && req.Model.Name == ""
	b := wire.Body[encoder]{
		Target:  wire.TargetOf(req, claude.MaxImage),
		Encoder: encoder{signed: mayBeClaude, status: isClaude || strings.Contains(req.Model.ID, "nova")},
	}
	// Only the models that take a result's status take images in it.
	b.Target.Alternate, b.Target.ResultImages = true, b.Encoder.status

	cached := mayBeClaude && wire.Cached(req)
	if cached {
		b.Mark = wire.Mark{Text: `,{"cachePoint":` + cachePoint + `}`, Depth: len("]}")}
	}
	b.Head = func() []byte { return wire.Open(newHead(req, isClaude, cached), "messages") }
	b.Tail = func(promptTokens int) []byte {
		var t tail
		t.Inference.MaxTokens, t.Inference.Temperature = wire.ReplyCap(req, promptTokens), req.Temperature
		if isClaude {
			o := claude.OptionsFor(req, promptTokens)
			t.Inference.MaxTokens, t.Inference.Temperature, t.Claude.Thinking = o.MaxTokens, o.Temperature, o.Thinking
		}
		if claude.Eager(req) {
			t.Claude.Betas = []string{"fine-grained-tool-streaming-2025-05-14"} // Converse has no field for it on a tool.
		}
		return wire.Marshal(t)
	}
	return b
}

func newHead(req llm.Request, isClaude, cached bool) (h head) {
	for _, t := range req.Tools {
		var spec tool
		spec.Spec.Name, spec.Spec.Description, spec.Spec.Schema.JSON = t.Name, t.Description, wire.Schema(t, true)
		h.Tools.Tools = append(h.Tools.Tools, spec)
	}
	h.Tools.Choice.Tool.Name = req.ForceTool
	if isClaude {
		h.Tools.Choice.Tool.Name = claude.OptionsFor(req, 0).ForceTool
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = []block{{Text: req.System}}
	}
	if cached && h.System != nil {
		h.System = append(h.System, block{Cache: json.RawMessage(cachePoint)})
	}
	return h
}

type encoder struct {
	signed bool // Claude refuses reasoning without its signature, and other models with one
	status bool
}

func (e encoder) Append(dst []byte, m *llm.Message) []byte {
	out := message{Role: m.Role}
	for _, content := range m.Content {
		switch b := content.(type) {
		case llm.Text:
			out.Content = append(out.Content, block{Text: b.Text})
		case llm.Image:
			out.Content = append(out.Content, imageBlock(b))
		case llm.Reasoning:
			if data, ok := strings.CutPrefix(b.Echo, claude.Redacted); ok {
				out.Content = append(out.Content, block{Reasoning: &reasoning{Redacted: data}})
			} else if e.signed && b.Echo != "" {
				out.Content = append(out.Content, block{Reasoning: &reasoning{Clear: &thought{b.Text, b.Echo}}})
			}
		case llm.ToolCall:
			out.Content = append(out.Content, block{ToolUse: &toolUse{b.ID, b.Name, json.RawMessage(b.Arguments)}})
		case llm.ToolResult:
			out.Content = append(out.Content, block{ToolResult: e.result(b)})
		}
	}
	return wire.Append(dst, out)
}

func (e encoder) result(r llm.ToolResult) *toolResult {
	result := &toolResult{ID: r.CallID, Content: []block{{Text: r.Text}}}
	for _, image := range r.Images {
		result.Content = append(result.Content, imageBlock(image))
	}
	if e.status && r.IsError {
		result.Status = "error"
	}
	return result
}

func imageBlock(picture llm.Image) block {
	out := &image{Format: strings.TrimPrefix(picture.MediaType, "image/")}
	out.Source.Bytes = picture.Data
	return block{Image: out}
}
