package tui

import (
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/llm"
)

// longestDrop is the size past which a paste is not taken for a list of paths.
const longestDrop = 16 << 10

// droppedImage is a picture, and the path that it was dropped by.
type droppedImage struct {
	llm.Image
	path string
}

// drop is the images that a piece of text names. That is how files dropped on a terminal arrive.
type drop []droppedImage

// readDrop loads the images that text names, if it names nothing else.
func readDrop(text string, load func(path string) (llm.Image, error)) drop {
	for _, paths := range spellings(text) {
		var images drop
		for _, path := range paths {
			path = localPath(path)
			if !isImageName(path) {
				break
			}
			if image, err := load(path); err == nil {
				images = append(images, droppedImage{image, path})
			}
		}
		if len(images) > 0 && len(images) == len(paths) {
			return images
		}
	}
	return nil
}

func (d drop) attachTo(draft *editor.Editor) {
	for _, image := range d {
		draft.Attach(image.Image, image.path)
	}
}

func isImageName(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
}

// watchForDrop follows the text of keys that come faster than fingers manage, as
// some terminals type a dropped path and do not mark it as a paste.
func (m *model) watchForDrop(text string, sinceLastKey time.Duration) {
	if sinceLastKey > burstGap || len(m.quickText) > longestDrop {
		m.quickText = ""
	}
	m.quickText += text
	quick := m.quickText
	if !isImageName(strings.TrimRight(quick, `'" `)) {
		return
	}
	m.effects.after(burstGap, func() {
		before, atCursor := strings.CutSuffix(m.draft.BeforeCursor(), quick)
		if !atCursor {
			return
		}
		if images := readDrop(quick, m.app.LoadImage); images != nil {
			m.menu.close()
			m.draft.Complete(len(before), "")
			images.attachTo(&m.draft)
		}
	})
}

// spellings returns the ways to read text as paths: one to a line, as they are
// or in quotes, or as words of a shell command.
func spellings(text string) [][]string {
	if len(text) > longestDrop {
		return nil
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	for i, line := range lines {
		lines[i] = strings.Trim(strings.TrimPrefix(line, "& "), ` '"`) // PowerShell gets an & first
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
