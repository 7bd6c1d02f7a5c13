package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
)

// indexSize is about how many bytes the names in the index may take.
const indexSize = 1000

// Index tells the model, in few words, what there is to search for. Until the
// servers have connected it only names them, so that it does not change with each.
func (h *Hub) Index() string {
	servers := h.list()
	if len(servers) == 0 {
		return ""
	}
	known := slices.ContainsFunc(servers, func(s *server) bool { return s.offer.Load() != nil })
	first := slices.ContainsFunc(servers, func(s *server) bool { return s.offer.Load() == nil && s.state() == Connecting })
	if !known || first && h.graceLeft() > 0 {
		return "MCP servers, to search with the mcp tool: " + strings.Join(h.Names(), ", ")
	}
	lines := []string{"MCP servers and their tools. With the mcp tool, query a tool for its arguments, then call it as SERVER__TOOL."}
	for _, s := range servers {
		offer := s.catalog()
		var names []string
		room := indexSize/len(servers) - len(s.name)
		for _, tool := range offer.tools {
			name := tool.Name[len(s.name+separator):]
			if room -= len(name) + len(", "); room < 0 {
				names = append(names, fmt.Sprintf("%d more", len(offer.tools)-len(names)))
				break
			}
			names = append(names, name)
		}
		if len(offer.resources) > 0 {
			names = append(names, "(resources)")
		}
		lines = append(lines, s.name+": "+cmp.Or(strings.Join(names, ", "), "(none so far)"))
	}
	return strings.Join(lines, "\n")
}

// match is a tool or a resource that a query found.
type match struct {
	score       int
	brief, full string
}

// Search describes the tools and resources that fit a query: the best with
// their schemas, the rest in a line each. A server's name lists all of its own.
func (h *Hub) Search(ctx context.Context, query string) (string, error) {
	query = strings.TrimSpace(query)
	name, _, _ := strings.Cut(strings.TrimPrefix(query, rulePrefix), separator)
	var intro string
	servers := h.list()
	if s := h.find(name); s != nil {
		defer s.attend(&caller{ctx: ctx})()
		if _, err := s.ready(ctx); err != nil {
			return "", err
		}
		if servers = []*server{s}; query == name {
			query, intro = "", termtext.Line(s.catalog().instructions, 2000)
		}
	} else if err := h.await(ctx, func() bool { return len(matches(servers, query)) > 0 }); err != nil {
		return "", err
	}
	found := matches(servers, query)
	if len(found) == 0 {
		intro, query = "Nothing matches.", ""
		found = matches(servers, query)
	}
	const described, listed = 5, 20
	var lines []string
	if intro != "" {
		lines = append(lines, intro)
	}
	for _, s := range servers {
		if err := s.blame(s.failure()); err != nil {
			lines = append(lines, err.Error())
		} else if s.state() == Connecting {
			lines = append(lines, "MCP server "+s.name+" is still connecting.")
		}
	}
	for i, m := range found {
		switch {
		case len(found) <= described, query != "" && i < described && 2*m.score > found[0].score:
			lines = append(lines, m.full)
		case query == "" || i < listed:
			lines = append(lines, m.brief)
		case i == listed:
			lines = append(lines, fmt.Sprintf("[%d more; narrow the query]", len(found)-i))
		}
	}
	return strings.Join(lines, "\n"), nil
}

func matches(servers []*server, query string) (found []match) {
	terms := words(query)
	for _, s := range servers {
		offer := s.catalog()
		for _, tool := range offer.tools {
			score := relevance(terms, tool.Name, tool.description)
			if tool.answersTo(query) {
				score += 100
			}
			full := fmt.Sprintf("%s: %s\n  arguments: %s", tool.Name, tool.description, tool.schema)
			found = append(found, match{score, tool.Name + ": " + termtext.Line(tool.description, 80), full})
		}
		for _, r := range offer.resources {
			line := fmt.Sprintf("resource %s (%s): %s", r.uri, s.name, termtext.Line(r.about, 120))
			found = append(found, match{relevance(terms, "resource "+r.uri, r.about), line, line})
		}
	}
	order.Stable(found, func(a, b match) int { return b.score - a.score })
	return slices.DeleteFunc(found, func(m match) bool { return m.score == 0 && len(terms) > 0 })
}

// relevance counts the terms in a name three times, and those in its text once.
func relevance(terms []string, name, text string) (score int) {
	inName, inText := words(name), words(text)
	for _, term := range terms {
		fits := func(word string) bool { return word == term || len(term) > 2 && strings.HasPrefix(word, term) }
		if slices.ContainsFunc(inName, fits) {
			score += 3
		}
		if slices.ContainsFunc(inText, fits) {
			score++
		}
	}
	return score
}

// words splits text at punctuation and at humps, and drops a plural's s.
func words(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	all := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		if len(word) > 3 {
			all[i] = strings.TrimSuffix(word, "s")
		}
	}
	return all
}
