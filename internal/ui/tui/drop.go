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

// dropWatcher attaches a dropped image on a terminal that types its path, and
// does not mark it as a paste.
type dropWatcher struct {
	effects *effects
	draft   *editor.Editor
	menu    *menu
	app     App
	// quick is the text of the latest keys that came faster than fingers manage.
	quick string
}

func (w *dropWatcher) see(text string, sinceLastKey time.Duration) {
	if sinceLastKey > burstGap || len(w.quick) > longestDrop {
		w.quick = ""
	}
	w.quick += text
	if typed := w.quick; isImageName(strings.TrimRight(typed, `'" `)) {
		w.effects.after(burstGap, func() { w.replace(typed) })
	}
}

// replace puts images in the place of the paths that the draft ends with.
func (w *dropWatcher) replace(typed string) {
	before, atCursor := strings.CutSuffix(w.draft.BeforeCursor(), typed)
	if !atCursor {
		return
	}
	if images := readDrop(typed, w.app.LoadImage); images != nil {
		w.menu.close()
		w.draft.Complete(len(before), "")
		images.attachTo(w.draft)
	}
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
