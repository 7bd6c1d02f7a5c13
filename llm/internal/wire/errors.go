package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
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
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil && e.Kind != llm.KindBilling && e.Kind != llm.KindPolicy {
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
	Param    string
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
	if !strings.Contains(f.Message, f.Param) {
		f.Message += " (" + f.Param + ")"
	}
	return f
}

// name returns the error's type and code, which unlike its message quote nothing.
func (f fault) name() string { return strings.ToLower(f.Type + " " + string(f.Code)) }

// status returns the HTTP status that an error inside a stream stands for.
func (f fault) status() int {
	code := strings.Trim(string(f.Code), `"`)
	if status, err := strconv.Atoi(code); err == nil && status >= 400 && status < 600 {
		return status
	}
	switch name := f.name(); {
	case containsAny(name, "rate_limit", "throttling"):
		return http.StatusTooManyRequests
	case containsAny(name, "authentication", "permission", "accessdenied", "invalid_user"):
		return http.StatusUnauthorized
	case containsAny(name, "billing"):
		return http.StatusPaymentRequired
	case containsAny(name, "not_found"):
		return http.StatusNotFound
	case containsAny(name, "not_eligible"):
		return http.StatusForbidden
	case containsAny(name, "invalid", "validation", "unsupported", "image", "mismatch"):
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
		strings.Contains(text, "subscription_sharing") && strings.Contains(text, "usage_limit_exceeded"),
		status == http.StatusTooManyRequests && strings.Contains(text, "perday"): // Gemini's daily quota
		e.Kind = llm.KindBilling
	case containsAny(f.name(), "policy", "content_filter", "invalid_prompt"), containsAny(text, "usage policy", "content filtering policy"):
		e.Kind = llm.KindPolicy
	case strings.Contains(text, "request too large for"):
		// The request alone is more than a minute's allowance, so waiting cannot help.
		e.Kind, e.Window = llm.KindOverflow, windowIn(e.Message, text)
	case status == http.StatusTooManyRequests || strings.Contains(text, "too many tokens, please wait"):
		e.Kind, e.Retryable = llm.KindRateLimit, true
		e.RetryAfter, _ = time.ParseDuration(find(`(?:"retrydelay":\s*"|try again in |retry after )([\d.]+)(?:s| seconds)`, text) + "s")
	case status == http.StatusRequestEntityTooLarge || status != http.StatusNotFound && matches(overflowWords, text) || status == http.StatusBadRequest && overflowByFigures(e.Message):
		e.Kind, e.Window = llm.KindOverflow, windowIn(e.Message, text)
	case containsAny(text, "out of memory", "requires more system memory", "failed to allocate", "unable to allocate"):
		e.Kind = llm.KindMemory
	case containsAny(text, "support image input", "image input is not supported"):
		// OpenRouter gives this a 404, and llama-server a 500.
	case containsAny(text, "does not support tools", "--enable-auto-tool-choice", "tools param requires --jinja",
		"support tool use"): // Ollama, vLLM, llama-server; OpenRouter and Bedrock
		e.Kind = llm.KindNoTools
	case status == http.StatusUnauthorized || status == http.StatusForbidden || containsAny(text, "api_key_invalid", "pass a valid api key", "incorrect api key"):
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

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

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
