package tui

import (
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/llm"
)

// longestDrop is the size past which a paste is not taken for a list of paths.
const longestDrop = 16 << 10

// attachDropped attaches the images that text names, if it names nothing else,
// and reports whether it did. That is how files dropped on a terminal arrive.
func attachDropped(draft *editor.Editor, text string, load func(path string) (llm.Image, error)) bool {
	for _, paths := range spellings(text) {
		var images []llm.Image
		for i, path := range paths {
			paths[i] = localPath(path)
			if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(paths[i]))) {
				break
			}
			if image, err := load(paths[i]); err == nil {
				images = append(images, image)
			}
		}
		if len(images) == 0 || len(images) < len(paths) {
			continue
		}
		for i, image := range images {
			draft.Attach(image, paths[i])
		}
		return true
	}
	return false
}

// spellings returns the ways to read text as paths: one to a line, as they are
// or in quotes, or as words of a shell command.
func spellings(text string) [][]string {
	if len(text) > longestDrop {
		return nil
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	for i, line := range lines {
		lines[i] = strings.Trim(line, ` '"`)
	}
	words, _ := shell.Fields(text, func(string) string { return "" }) // it runs nothing, and gives none on an error
	return [][]string{lines, words}
}

// localPath turns a file URL, or a Windows path as WSL gets it, into a path.
func localPath(path string) string {
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		path = address.Path
		if onDrive(strings.TrimPrefix(path, "/")) {
			path = path[1:]
		}
	}
	if onDrive(path) && runtime.GOOS == "linux" {
		return "/mnt/" + strings.ToLower(path[:1]) + strings.ReplaceAll(path[2:], `\`, "/")
	}
	return path
}

func onDrive(path string) bool {
	return len(path) > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}
