package web

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

func toText(body []byte, contentType string, address *url.URL) (string, error) {
	sniffed := http.DetectContentType(body)
	kind, _, _ := mime.ParseMediaType(cmp.Or(contentType, sniffed))
	if !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(kind, "text/") {
		return "", fmt.Errorf("%s is %s, not text; download it with a command instead", address.Redacted(), kind)
	}
	// The guess looks at the first kilobyte alone, which is often plain ASCII.
	if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // bad bytes become U+FFFD, not errors
	}
	if kind != "text/html" && kind != "application/xhtml+xml" {
		return string(body), nil
	}
	document, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	return markdown(document, address)
}

func markdown(document *html.Node, address *url.URL) (string, error) {
	named := func(name string) func(*html.Node) bool {
		return func(n *html.Node) bool { return dom.NodeName(n) == name }
	}
	var title string
	if node := dom.FindFirstNode(document, named("title")); node != nil {
		title = strings.Join(strings.Fields(dom.CollectText(node)), " ")
	}
	content := cmp.Or(dom.FindFirstNode(document, named("main")), document)
	for _, node := range dom.FindAllNodes(content, clutter) {
		dom.RemoveNode(node)
	}
	text, err := newConverter().ConvertNode(content, converter.WithDomain(address.Redacted()))
	if title != "" && !bytes.HasPrefix(text, []byte("# ")) {
		return "# " + title + "\n\n" + string(text), err
	}
	return string(text), err
}

// newConverter leaves text as it is: a model reads the result and copies from it, and nothing renders it.
func newConverter() *converter.Converter {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	// The base plugin turns angle brackets into entities in every mode, so they are hidden from it.
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.EscapeString(text) }, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.UnescapeString(text) }, converter.PriorityLate)
	return c
}

// clutter reports whether a node costs tokens and tells a reader nothing.
func clutter(n *html.Node) bool {
	switch dom.NodeName(n) {
	case "nav", "svg", "template", "dialog":
		return true
	case "img":
		return strings.HasPrefix(dom.GetAttributeOr(n, "src", ""), "data:")
	}
	return false
}
