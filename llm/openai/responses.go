package openai

import (
	"context"
	"iter"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// minOutputTokens is the lowest cap that the server takes.
const minOutputTokens = 16

// namespace holds the tools, which a ChatGPT plan takes only in one.
const namespace = "assay"

// Responses is an [llm.Provider] for the Responses protocol. The server is asked
// to store nothing: reasoning travels with the history, encrypted.
type Responses struct {
	server
	histories wire.Histories[itemEncoder]
	mender    wire.Mender
	sockets   *Sockets
}

// NewResponses returns a provider that posts to {base}/responses.
func NewResponses(endpoint llm.Endpoint) *Responses {
	return &Responses{server: newServer(endpoint, llm.Responses)}
}

// Stream implements [llm.Provider].
func (r *Responses) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = r.api
	if req.Model.Compat.ChatGPTPlan {
		req.NoStream, req.MaxTokens, req.Temperature, req.ForceTool = false, 0, nil, ""
	}
	return wire.Stream(ctx, r.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, req llm.Request) (wire.Request, error) {
			request, err := r.request(ctx, "/responses")
			if err == nil {
				request.Body = r.histories.Encode(req, responsesBody(req))
			}
			return request, err
		},
		Mender:   &r.mender,
		Frames:   wire.SSE,
		Decoder:  newItemDecoder,
		Shortcut: r.shortcut,
	})
}

type responsesHead struct {
	Model        string     `json:"model"`
	Tools        []flatTool `json:"tools,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
}

type flatTool struct {
	Type string `json:"type"`
	function
	Format grammar    `json:"format,omitzero"`
	Tools  []flatTool `json:"tools,omitempty"`
}

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

type responsesTail struct {
	Stream    bool     `json:"stream,omitempty"`
	Store     *bool    `json:"store,omitempty"`
	Include   []string `json:"include,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	CacheKey    string    `json:"prompt_cache_key,omitempty"`
	MaxTokens   int       `json:"max_output_tokens,omitempty"`
	Temperature *float64  `json:"temperature,omitempty"`
	ToolChoice  *flatTool `json:"tool_choice,omitempty"`
	// These are for WebSocket.
	Type     string `json:"type,omitempty"`
	Previous string `json:"previous_response_id,omitempty"`
}

func newResponsesHead(req llm.Request) responsesHead {
	head := responsesHead{Model: req.Model.ID, Instructions: req.System}
	for _, tool := range req.Tools {
		f := function{Name: tool.Name, Description: tool.Description}
		if tool.Grammar != "" {
			head.Tools = append(head.Tools, flatTool{Type: "custom", function: f, Format: grammar{"grammar", "lark", tool.Grammar}})
			continue
		}
		f.Parameters = wire.Schema(tool, true)
		if wire.Or(req.Model.Compat.SupportsStrictMode, true) {
			f.Strict = new(false) // Leaving it out would make every argument required.
		}
		head.Tools = append(head.Tools, flatTool{Type: "function", function: f})
	}
	if req.Model.Compat.ChatGPTPlan && head.Tools != nil {
		head.Tools = []flatTool{{Type: "namespace", function: function{Name: namespace, Description: "The agent's tools."}, Tools: head.Tools}}
	}
	return head
}

func newResponsesTail(req llm.Request) responsesTail {
	compat := req.Model.Compat
	tail := responsesTail{Stream: !req.NoStream, CacheKey: cacheKey(req), Temperature: temperature(req)}
	if wire.Or(compat.SupportsStore, true) {
		tail.Store = new(false)
	}
	if wire.Or(compat.SupportsEncryptedReasoning, true) && (req.Model.Reasoning || req.Model.GPT() > 0) {
		tail.Include = []string{"reasoning.encrypted_content"}
	}
	if wire.Or(compat.SupportsReasoningEffort, true) {
		tail.Reasoning.Effort = effort(req)
	}
	if req.Model.Level(req.Thinking) != llm.ThinkingOff && wire.Or(compat.SupportsReasoningSummary, true) {
		tail.Reasoning.Summary = "auto"
	}
	if req.MaxTokens > 0 {
		tail.MaxTokens = max(wire.ReplyCap(req, 0), minOutputTokens)
	}
	if req.ForceTool != "" {
		tail.ToolChoice = &flatTool{Type: "function", function: function{Name: req.ForceTool}}
		if newItemEncoder(req).isCustom(req.ForceTool) {
			tail.ToolChoice.Type = "custom"
		}
	}
	return tail
}

func responsesBody(req llm.Request) wire.Body[itemEncoder] {
	return wire.Body[itemEncoder]{
		Target:  wire.TargetOf(req, maxImage),
		Encoder: newItemEncoder(req),
		Head:    func() []byte { return wire.Open(newResponsesHead(req), "input") },
		Tail:    func(int) []byte { return wire.Marshal(newResponsesTail(req)) },
	}
}
