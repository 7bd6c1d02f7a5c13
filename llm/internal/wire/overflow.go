package wire

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// overflowWords matches the ways in which servers say that a request does not
// fit: something is too long, it exceeds the window, or they name the window.
const overflowWords = `(prompt|input) (is )?too long|request_too_large|too many tokens|reduce the length of the messages` +
	`|(exceed\w*|longer than|greater than|too large for)[\w' ]{0,40}(context[ _](length|window|size|limit)|token limit|(input|max) length|configured limit)` +
	`|(context[ _](length|window)|token limit)[ _]exceed` +
	`|maximum (context|prompt) length is|input token count.*exceeds the maximum|range of input length`

// overflowByFigures recognises words that are new: they set two counts of tokens
// against each other, and are not about the reply's cap.
func overflowByFigures(message string) bool {
	message = strings.ToLower(message)
	return len(figures(message)) >= 2 && containsAny(message, "token", "context") && !matches(`max(imum |_)?tokens|output|completion|budget|image`, message)
}

// overflowBySize takes a refusal that says nothing known for an overflow, if the
// request does seem to fill the window.
func overflowBySize(err error, req llm.Request) error {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Kind != llm.KindRequest || e.Status != http.StatusBadRequest || req.Model.ContextWindow == 0 {
		return err
	}
	if (llm.Estimator{SkipImages: !req.Model.Sees()}).Request(req) >= req.Model.ContextWindow {
		e.Kind = llm.KindOverflow
	}
	return err
}

// windowIn returns the window that an overflow error names, or zero. text is the
// whole of the error, in lower case.
func windowIn(message, text string) int {
	const named = `(?:tokens > |\d \+ \d+ > |maximum (?:context|prompt) length (?:is|of) |configured limit of |tokens allowed \(|context size \(|should be \[1, |n_ctx\\?":\s*)(\d[\d,]*)`
	if window := number(find(named, text)); window > 0 {
		return window
	}
	if counts := figures(message); len(counts) == 2 {
		return slices.Min(counts)
	}
	return 0
}

// figures returns the numbers in a message that could be a window or a request's size.
func figures(message string) (counts []int) {
	for _, match := range regexp.MustCompile(`(?:^|[\s(\[:=>])(\d{1,3}(?:,\d{3})+|\d{4,7})(?:$|[^\w-])`).FindAllStringSubmatch(message, -1) {
		counts = append(counts, number(match[1]))
	}
	return counts
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	return n
}
