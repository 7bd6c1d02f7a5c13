package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/assay-agent/assay/llm"
)

// Broken returns the error for a reply that broke off or made no sense.
func Broken(message string) *llm.Error {
	return &llm.Error{Kind: llm.KindStream, Message: message, Retryable: true}
}

// InBand reads an error that came inside a response with status 200.
func InBand(data []byte) *llm.Error {
	f := readFault(data)
	e := classify(f.status(), f, data)
	e.Status = 0
	return e
}

// Present reports whether a field was sent with a value.
func Present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// refusal reads a response whose status is not a success.
func refusal(status int, header http.Header, body []byte) *llm.Error {
	f := readFault(body)
	if to, err := url.Parse(header.Get("Location")); err == nil && status/100 == 3 {
		to.User, to.RawQuery = nil, ""
		f.Message = "redirected to " + to.String() + ", which was not followed"
	}
	e := classify(status, f, body)
	if isPage(body) && status >= 500 && e.Kind == llm.KindServer {
		e.Kind = llm.KindConnection // A gateway speaks for a server that it cannot reach.
	}
	e.RetryAfter = cmp.Or(retryAfter(header), e.RetryAfter)
	if status == http.StatusPaymentRequired && e.RetryAfter > 0 {
		// OpenRouter: credit is held by requests in flight, not used up.
		e.Kind, e.Retryable = llm.KindRateLimit, true
	}
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil && e.Kind != llm.KindBilling {
		e.Retryable = should
	}
	return e
}

// fault is the union of the vendors' error bodies.
type fault struct {
	Error    json.RawMessage // a fault, or only its message
	Message  string
	Detail   json.RawMessage
	Type     string
	Code     json.RawMessage // a name, or an HTTP status
	Metadata struct{ Raw string }
}

func readFault(body []byte) fault {
	body = bytes.TrimSpace(body)
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var f fault
	switch {
	case isPage(body):
		return fault{Message: describePage(body)}
	case json.Unmarshal(body, &f.Message) == nil:
		return f
	case Decode(body, &f) != nil:
		return fault{Message: string(body)}
	case Present(f.Error):
		outer := f
		if Decode(outer.Error, &f) == nil && outer.Error[0] == '"' && f.Message == "" {
			f.Message = readFault(outer.Error).Message
		}
	case f.Message == "" && Present(f.Detail) && f.Detail[0] == '"':
		f.Message = readFault(f.Detail).Message
	}
	if f.Metadata.Raw != "" {
		f.Message += ": " + readFault([]byte(f.Metadata.Raw)).Message
	}
	f.Message = cmp.Or(f.Message, string(body))
	return f
}

// status returns the HTTP status that an error inside a stream stands for.
func (f fault) status() int {
	code := strings.Trim(string(f.Code), `"`)
	if status, err := strconv.Atoi(code); err == nil && status >= 400 && status < 600 {
		return status
	}
	switch name := strings.ToLower(f.Type + " " + code); {
	case containsAny(name, "rate_limit", "throttling"):
		return http.StatusTooManyRequests
	case containsAny(name, "authentication", "permission", "accessdenied"):
		return http.StatusUnauthorized
	case containsAny(name, "billing"):
		return http.StatusPaymentRequired
	case containsAny(name, "not_found"):
		return http.StatusNotFound
	case containsAny(name, "invalid", "validation"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func classify(status int, f fault, body []byte) *llm.Error {
	e := &llm.Error{Kind: llm.KindRequest, Status: status, Message: cmp.Or(oneLine(f.Message), http.StatusText(status), "no reason given")}
	text := strings.ToLower(f.Message + " " + string(body))
	switch {
	case status == http.StatusPaymentRequired || containsAny(text,
		"insufficient_quota", "credit_balance_exhausted", "credit balance is too low", "_spend_limit_exceeded",
		"organization_usage_limit_exceeded", "enforced_spend_limit_reached", "specified api usage limits"),
		status == http.StatusTooManyRequests && strings.Contains(text, "perday"): // Gemini's daily quota
		e.Kind = llm.KindBilling
	case status == http.StatusTooManyRequests || strings.Contains(text, "too many tokens, please wait"):
		e.Kind, e.Retryable = llm.KindRateLimit, true
		e.RetryAfter, _ = time.ParseDuration(find(`"retrydelay":\s*"([\d.]+s)"`, text))
	case status == http.StatusRequestEntityTooLarge || containsAny(text,
		"prompt is too long", "exceed context limit", "request_too_large", "context_length_exceeded",
		"exceeds the context window", "input tokens exceed the configured limit", "maximum context length is",
		"input is too long", "exceed_context_size_error", "exceeds the available context size",
		"longer than the context length", "exceeds the context length"),
		strings.Contains(text, "input token count") && strings.Contains(text, "exceeds the maximum"):
		e.Kind = llm.KindOverflow
		e.Window, _ = strconv.Atoi(find(`(?:tokens > |\d \+ \d+ > |maximum context length is |configured limit of |tokens allowed \(|context size \(|"n_ctx":\s*)(\d+)`, text))
	case containsAny(text, "does not support tools", "--enable-auto-tool-choice", "tools param requires --jinja",
		"support tool use"): // Ollama, vLLM, llama-server; OpenRouter and Bedrock
		e.Kind = llm.KindNoTools
	case status == http.StatusUnauthorized || status == http.StatusForbidden || containsAny(text, "api_key_invalid", "pass a valid api key"):
		e.Kind = llm.KindAuth
	case status == http.StatusNotFound || containsAny(text, "model_not_found", "model identifier is invalid", "not a valid model id"):
		e.Kind = llm.KindNotFound
	case status == http.StatusNotImplemented || strings.Contains(text, "roles must alternate"):
		// Statuses of 500 that the same request would get again.
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusFailedDependency:
		e.Kind, e.Retryable = llm.KindServer, true
	}
	return e
}

// disownsReasoning reports whether the server refused reasoning that it once
// signed: because what came before it has changed, or the account has.
func disownsReasoning(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && e.Status == http.StatusBadRequest && containsAny(strings.ToLower(e.Message),
		"bound to a different conversation", "invalid `signature`", "encrypted content", "thought signature")
}

func retryAfter(header http.Header) time.Duration {
	if delay, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(delay, time.Millisecond)
	}
	if delay, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return max(delay, time.Millisecond)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// notAnAPI returns the error for a success whose body is not of the protocol.
func notAnAPI(body []byte) *llm.Error {
	return &llm.Error{Kind: llm.KindNotFound, Message: "the answer is not a model server's: " + oneLine(readFault(body).Message)}
}

func isPage(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) }

func describePage(page []byte) string {
	heading := cmp.Or(find(`(?i)<title[^>]*>\s*([^<]+)`, string(page)), find(`(?i)<h1[^>]*>\s*([^<]+)`, string(page)))
	if blank(heading) {
		return "an HTML page"
	}
	return `an HTML page, "` + oneLine(html.UnescapeString(heading)) + `"`
}

// find returns the pattern's first group. Errors are too rare to keep their
// patterns compiled.
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func containsAny(text string, fragments ...string) bool {
	return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(text, fragment) })
}

// oneLine makes a server's words fit to print. It cuts only between words, so
// that a key among them is still whole when it is struck out.
func oneLine(text string) string {
	const limit = 500
	var line []byte
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }) {
		if len(line)+len(word) > limit {
			line = append(line, "… "...)
			break
		}
		line = append(append(line, word...), ' ')
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(line)), "?")
}
