package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/llm"
)

// inputOf turns an editor's prompt into an input. A link to a file becomes an
// @path; text that the editor has embedded goes along as it is.
func inputOf(blocks []sdk.ContentBlock) (input app.Input, err error) {
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			input.Text += block.Text.Text
		case block.ResourceLink != nil:
			input.Text += " " + mentionOf(block.ResourceLink.Uri) + " "
		case block.Image != nil:
			data, err := base64.StdEncoding.DecodeString(block.Image.Data)
			if err != nil {
				return input, fmt.Errorf("an image is not in base64: %w", err)
			}
			input.Images = append(input.Images, llm.Image{MediaType: block.Image.MimeType, Data: data})
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			input.Text += " " + resource.Uri + " "
			input.Data += fmt.Sprintf("[attached: %s]\n%s\n\n", resource.Uri, resource.Text)
		default:
			return input, errors.New("a prompt can hold text, images, links and embedded text, but no audio or binary files")
		}
	}
	input.Text, input.Data = strings.TrimSpace(input.Text), strings.TrimSpace(input.Data)
	return input, nil
}

func mentionOf(uri string) string {
	link, err := url.Parse(uri)
	if err != nil || link.Scheme != "file" {
		return uri
	}
	path := link.Path
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" { // file:///C:/…
		path = rest
	}
	return `@"` + filepath.FromSlash(path) + `"`
}
