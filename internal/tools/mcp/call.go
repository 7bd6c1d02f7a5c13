package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// rulePrefix is what other agents put before a tool's name, and models with them.
const rulePrefix = "mcp__"

// Content is what a server returned.
type Content struct {
	Text string
	// Images are as the server sent them, and may be too large or damaged.
	Images  [][]byte
	IsError bool
}

// answersTo reports whether name is one that a model might use for the tool.
func (t Tool) answersTo(name string) bool {
	name = strings.TrimPrefix(name, rulePrefix)
	short := t.Name[len(t.Server+separator):]
	for _, prefix := range []string{"", t.Server + separator, t.Server + ".", t.Server + "/", t.Server + ":", t.Server + "_"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && (rest == short || rest == t.original) {
			return true
		}
	}
	return false
}

// Tool finds a tool, waiting for its server if that is still connecting. The
// server's name may be left out if only one has such a tool.
func (h *Hub) Tool(ctx context.Context, name string) (Tool, error) {
	candidates := func() (tools []Tool) {
		for _, s := range h.list() {
			for _, tool := range s.catalog().tools {
				if tool.Name == name {
					return []Tool{tool}
				} else if tool.answersTo(name) {
					tools = append(tools, tool)
				}
			}
		}
		return tools
	}
	var err error
	prefix, _, _ := strings.Cut(strings.TrimPrefix(name, rulePrefix), separator)
	if s := h.find(prefix); s != nil && prefix != name {
		defer s.attend(&caller{ctx: ctx})()
		_, err = s.ready(ctx)
	} else {
		err = h.await(ctx, func() bool { return candidates() != nil })
	}
	if err != nil {
		return Tool{}, err
	}
	tools := candidates()
	if len(tools) == 1 {
		return tools[0], nil
	}
	found, err := h.Search(ctx, name)
	if err != nil {
		return Tool{}, err
	}
	return Tool{}, fmt.Errorf("%d tools are called %q; use a full name from these:\n%.1500s", len(tools), name, found)
}

var progressTokens atomic.Int64

// Call runs the tool. A failure comes with the tool's schema, since wrong
// arguments are its usual cause.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage, progress func(text string)) (Content, error) {
	params := &sdk.CallToolParams{Name: t.original, Arguments: arguments}
	params.SetProgressToken(progressTokens.Add(1))
	result, err := request(&caller{ctx: ctx, progress: progress}, t.owner, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		result, err := session.CallTool(ctx, params)
		if err != nil && refused(err) {
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}, nil
		}
		return result, err
	})
	if err != nil {
		return Content{}, err
	}
	var c collector
	for _, block := range result.Content {
		c.add(block)
	}
	if result.StructuredContent != nil {
		c.addStructured(result.StructuredContent)
	}
	if result.IsError {
		c.texts = append(c.texts, "arguments: "+t.schema)
	}
	content := c.content()
	content.IsError = result.IsError
	return content, nil
}

// Resource is a document on a server.
type Resource struct {
	Server, URI string
	// Listed is false for a URI that the model made up, as from a template.
	Listed bool

	owner *server
}

// Resource finds the server for a URI, before which may stand a server's name
// and a blank.
func (h *Hub) Resource(ctx context.Context, text string) (Resource, error) {
	name, uri, _ := strings.Cut(text, " ")
	servers := []*server{h.find(name)}
	if servers[0] == nil {
		servers, uri = h.list(), text
	}
	candidates := func() []Resource {
		var listed, fitting, able []Resource
		for _, s := range servers {
			resources := s.catalog().resources
			fits := func(r resource) bool {
				start, _, _ := strings.Cut(r.uri, "{")
				return r.template && strings.HasPrefix(uri, start)
			}
			switch {
			case slices.ContainsFunc(resources, func(r resource) bool { return r.uri == uri }):
				listed = append(listed, Resource{s.name, uri, true, s})
			case slices.ContainsFunc(resources, fits):
				fitting = append(fitting, Resource{s.name, uri, false, s})
			case resources != nil || len(servers) == 1:
				able = append(able, Resource{s.name, uri, false, s})
			}
		}
		for _, found := range [][]Resource{listed, fitting} {
			if found != nil {
				return found
			}
		}
		return able
	}
	if err := h.await(ctx, func() bool { return candidates() != nil }); err != nil {
		return Resource{}, err
	}
	if found := candidates(); len(found) == 1 {
		return found[0], nil
	}
	return Resource{}, fmt.Errorf(`cannot tell which server has %s; give it as "SERVER URI". The servers are: %s`, uri, strings.Join(h.Names(), ", "))
}

// Read returns the resource's content.
func (r Resource) Read(ctx context.Context) (Content, error) {
	result, err := request(&caller{ctx: ctx}, r.owner, func(ctx context.Context, session *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return session.ReadResource(ctx, &sdk.ReadResourceParams{URI: r.URI})
	})
	if err != nil {
		return Content{}, err
	}
	var c collector
	for _, part := range result.Contents {
		c.resource(part)
	}
	return c.content(), nil
}

// collector turns a server's blocks into what a model can take.
type collector struct {
	texts  []string
	images [][]byte
}

func (c *collector) content() Content {
	return Content{Text: strings.Join(c.texts, "\n"), Images: c.images}
}

func (c *collector) add(block sdk.Content) {
	switch b := block.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, b.Text)
	case *sdk.ImageContent:
		c.data(b.MIMEType, b.Data)
	case *sdk.AudioContent:
		c.data(b.MIMEType, b.Data)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("resource %s: %s %s", b.URI, b.Name, b.Description)))
	case *sdk.EmbeddedResource:
		c.resource(b.Resource)
	}
}

func (c *collector) resource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case len(r.Blob) > 0:
		c.data(r.MIMEType, r.Blob)
	default:
		c.texts = append(c.texts, r.Text)
	}
}

// data goes by the bytes and not by their label, which may be wrong.
func (c *collector) data(label string, data []byte) {
	const maxImages = 8
	kind := http.DetectContentType(data)
	switch {
	case strings.HasPrefix(kind, "image/") && len(c.images) < maxImages:
		c.images = append(c.images, data)
	case strings.HasPrefix(kind, "text/") && utf8.Valid(data):
		c.texts = append(c.texts, string(data))
	default:
		c.texts = append(c.texts, fmt.Sprintf("[%d bytes of %s left out]", len(data), label))
	}
}
