package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// separator stands between the name of a server and that of its tool.
	separator = "__"
	// maxListed ends a list whose pages never do.
	maxListed   = 5000
	listTimeout = 10 * time.Second
)

// catalog is what a server offers. It never changes.
type catalog struct {
	instructions string
	tools        []Tool
	prompts      []Prompt
	resources    []resource
}

// Tool is one of a server's tools.
type Tool struct {
	// Name is unique, and has only letters, digits, _ and -. It starts with Server.
	Name, Server string

	owner               *server
	original            string
	description, schema string
}

// resource is a document, or a template for the URIs of many.
type resource struct {
	uri, about string
	template   bool
}

func (s *server) catalog() *catalog {
	if offer := s.offer.Load(); offer != nil {
		return offer
	}
	return &catalog{}
}

func (s *server) list(ctx context.Context, session *sdk.ClientSession) error {
	greeting := session.InitializeResult()
	has := greeting.Capabilities
	if has == nil {
		has = &sdk.ServerCapabilities{}
	}
	offer := &catalog{instructions: greeting.Instructions}
	// Some servers have tools and forget to say so.
	if has.Tools != nil || has.Prompts == nil && has.Resources == nil {
		tools, err := collect(session.Tools(ctx, nil))
		if err != nil && has.Tools != nil {
			return err
		}
		offer.tools = s.describe(tools)
	}
	// The tools are of use even if the other lists fail.
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	if has.Prompts != nil {
		prompts, _ := collect(session.Prompts(ctx, nil))
		offer.prompts = s.commands(prompts)
	}
	if has.Resources != nil {
		resources, _ := collect(session.Resources(ctx, nil))
		for _, r := range resources {
			offer.resources = append(offer.resources, resource{r.URI, r.Name + " " + r.Description, false})
		}
		templates, _ := collect(session.ResourceTemplates(ctx, nil))
		for _, t := range templates {
			offer.resources = append(offer.resources, resource{t.URITemplate, t.Name + " " + t.Description, true})
		}
	}
	s.offer.Store(offer)
	return nil
}

func collect[T any](pages iter.Seq2[*T, error]) (items []*T, err error) {
	for item, err := range pages {
		if err != nil || len(items) == maxListed {
			return items, err
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return items, nil
}

func (s *server) describe(listed []*sdk.Tool) []Tool {
	names := make([]string, len(listed))
	for i, tool := range listed {
		names[i] = tool.Name
	}
	tools := make([]Tool, len(listed))
	for i, alias := range aliases(names) {
		schema, _ := json.Marshal(listed[i].InputSchema) // it was decoded from JSON
		tools[i] = Tool{s.name + separator + alias, s.name, s, names[i], strings.TrimSpace(listed[i].Description), string(schema)}
	}
	return tools
}

// aliases gives each name a form with only letters, digits, _ and -. A name
// that has that form keeps it, and no two different names share one.
func aliases(names []string) []string {
	const longest = 64
	clean := make([]string, len(names))
	uses := map[string]int{}
	for i, name := range names {
		clean[i] = fmt.Sprintf("%.*s", longest, strings.Map(func(r rune) rune {
			if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, name))
		uses[clean[i]]++
	}
	for i, alias := range slices.Clone(clean) {
		if alias == "" || alias != names[i] && uses[alias] > 1 {
			clean[i] += digest(names[i])
		}
	}
	return clean
}

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("-%x", sum[:3])
}
