package acp

import (
	"path/filepath"
	"regexp"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/base/fspath"
)

var fileHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^--- (.+)\n\+\+\+ (.+)\n`) })

// diffsByFile is [diffs] for a change to any number of files, whose names start from cwd.
func diffsByFile(cwd, unified string) (content []sdk.ToolCallContent) {
	headers := fileHeader().FindAllStringSubmatchIndex(unified, -1)
	for i, header := range headers {
		end := len(unified)
		if i+1 < len(headers) {
			end = headers[i+1][0]
		}
		name := unified[header[4]:header[5]]
		if name == "/dev/null" {
			name = unified[header[2]:header[3]]
		}
		content = append(content, diffs(fspath.From(fspath.Resolve(cwd), filepath.FromSlash(name)), unified[header[0]:end])...)
	}
	return content
}
