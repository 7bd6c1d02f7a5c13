package llmtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// audit collects the rules that a request breaks.
type audit struct{ errs []error }

func (a *audit) forbid(broken bool, rule string) {
	if broken {
		a.errs = append(a.errs, errors.New(rule))
	}
}

var (
	identifier    = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	claudeVersion = regexp.MustCompile(`claude\D*?-(\d)(?:[-.](\d)\b)?`)
	gptVersion    = regexp.MustCompile(`gpt-([5-9])(?:\.(\d))?`)
)

// version returns 45 for a model whose name the pattern reads as 4.5.
func version(pattern *regexp.Regexp, model string) int {
	if match := pattern.FindStringSubmatch(model); match != nil {
		return int(match[1][0]-'0')*10 + int((match[2] + "0")[0]-'0')
	}
	return 0
}

func bindsThinking(model string) bool {
	return strings.Contains(model, "fable") || version(claudeVersion, model) >= 55
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// conversation checks what all protocols demand: each call has its result at the
// head of the next message, and nothing is empty.
func (a *audit) conversation(r Request, maxID int) {
	a.forbid(len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != llm.User, "the last message must be the user's")
	for _, tool := range r.Tools {
		a.forbid(!identifier.MatchString(tool.Name), "a tool's name must match "+identifier.String())
	}
	var waiting []string
	seen := map[string]bool{}
	for _, m := range r.Messages {
		a.forbid(len(m.Content) == 0, "a message has no content")
		for _, block := range m.Content {
			if result, ok := block.(llm.ToolResult); ok {
				a.forbid(!slices.Contains(waiting, result.CallID), "the result "+result.CallID+" has no call")
				a.forbid(result.IsError && blank(result.Text), "an error result is empty")
				waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == result.CallID })
				continue
			}
			a.forbid(m.Role == llm.User && len(waiting) > 0, fmt.Sprint("results must come first; missing: ", waiting))
			switch b := block.(type) {
			case llm.Text:
				a.forbid(blank(b.Text), "a text block is empty")
			case llm.ToolCall:
				a.forbid(len(b.ID) > maxID || !identifier.MatchString(b.ID) || seen[b.ID], "the call id "+b.ID+" is malformed or repeated")
				a.forbid(!identifier.MatchString(b.Name), "a call's name must match "+identifier.String())
				a.forbid(!json.Valid([]byte(b.Arguments)), "a call's arguments are not JSON")
				waiting, seen[b.ID] = append(waiting, b.ID), true
			}
		}
		a.forbid(m.Role == llm.User && len(waiting) > 0, fmt.Sprint("calls have no result: ", waiting))
	}
}

// signatures checks that reasoning comes back as it was signed.
func (a *audit) signatures(r Request) {
	for i, m := range r.Messages {
		for _, thought := range llm.Blocks[llm.Reasoning](m) {
			want := r.sign(thought.Text, i)
			own, _, _ := strings.Cut(want, "/")
			a.forbid(!strings.HasPrefix(thought.Echo, own), "invalid `signature` in `thinking` block")
			a.forbid(strings.HasPrefix(thought.Echo, own) && thought.Echo != want, "a `thinking` block is bound to a different conversation")
		}
	}
}

// claudeOptions are the fields whose rules depend on the Claude model.
type claudeOptions struct {
	maxTokens, cacheMarks int
	temperature           *float64
	forced                bool
	claudeThinking
}

type claudeThinking struct {
	Thinking struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Output struct{ Effort string } `json:"output_config"`
}

func (a *audit) claude(r Request, o claudeOptions) {
	v, fable, mode := version(claudeVersion, r.Model), strings.Contains(r.Model, "fable"), o.Thinking.Type
	a.forbid(o.maxTokens <= 0, "max_tokens is required")
	a.forbid(o.cacheMarks > 4, "there may be at most 4 cache marks")
	a.forbid(mode == "enabled" && (v >= 47 || fable), "this model takes no thinking budget")
	a.forbid(mode == "enabled" && (o.Thinking.Budget < 1024 || o.Thinking.Budget >= o.maxTokens), "budget_tokens must be at least 1024, and under max_tokens")
	a.forbid(mode == "adaptive" && v > 0 && v < 46 && !fable, "this model has no adaptive thinking")
	a.forbid(mode == "disabled" && bindsThinking(r.Model), "this model cannot stop thinking")
	a.forbid(!slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, o.Output.Effort), "unknown effort")
	a.forbid(o.forced && (mode == "enabled" || bindsThinking(r.Model)), "tool_choice cannot force a tool here")
	a.forbid(o.temperature != nil && (v >= 47 || fable || mode == "enabled" || mode == "adaptive" || *o.temperature > 1), "temperature is not accepted here")
	for _, tool := range r.Tools {
		var top struct{ OneOf, AnyOf, AllOf json.RawMessage }
		a.forbid(json.Unmarshal(tool.Schema, &top) != nil || top.OneOf != nil || top.AnyOf != nil || top.AllOf != nil, "input_schema takes no oneOf, anyOf or allOf at the top")
	}
	a.signatures(r)
	a.claudeImages(r)
}

func (a *audit) claudeImages(r Request) {
	var images []llm.Image
	for _, m := range r.Messages {
		images = append(images, llm.Blocks[llm.Image](m)...)
	}
	for _, result := range r.Results() {
		a.forbid(result.IsError && result.Images != nil, "all content must be type `text` if `is_error` is true")
		images = append(images, result.Images...)
	}
	for _, image := range images {
		size, _ := png.DecodeConfig(bytes.NewReader(image.Data)) // Other formats count as small.
		side := max(size.Width, size.Height)
		a.forbid(side > 8000, "image dimensions exceed max allowed size: 8000 pixels")
		a.forbid(side > 2000 && len(images) > 20, "image dimensions exceed max allowed size for many-image requests: 2000 pixels")
	}
}

// function is a tool in OpenAI's protocols.
type function struct {
	Name, Description string
	Parameters        json.RawMessage
	Strict            *bool
}

func (a *audit) function(r *Request, f function, strictByDefault bool) {
	r.Tools = append(r.Tools, llm.Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters})
	if f.Strict == nil && !strictByDefault || f.Strict != nil && !*f.Strict {
		return
	}
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
		Additional *bool `json:"additionalProperties"`
	}
	_ = json.Unmarshal(f.Parameters, &schema)
	a.forbid(schema.Additional == nil || *schema.Additional || len(schema.Required) < len(schema.Properties),
		"a strict schema needs additionalProperties:false, and every property in required")
}

func (a *audit) effort(model, effort string, temperature *float64) {
	gpt := version(gptVersion, model)
	a.forbid(effort == "minimal" && gpt > 50, "this model has no effort minimal")
	a.forbid(effort == "max" && gpt > 0 && gpt < 56, "this model has no effort max")
	a.forbid(effort == "none" && gpt >= 61 && strings.Contains(model, "sol"), "this model has no effort none")
	a.forbid(!slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, effort), "unknown reasoning effort")
	a.forbid(gpt > 0 && temperature != nil && *temperature != 1, "a reasoning model takes no temperature but 1")
}
