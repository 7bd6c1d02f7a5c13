package editor

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/llm"
)

const (
	// A paste longer than either of these is folded.
	foldLines, foldBytes = 8, 1000
	// maxOpen is the longest text from history or an outside editor that is not.
	maxOpen = 16 << 10
)

// fold is a label in the draft that stands for a paste or an image. It is
// passed over and deleted as one character.
type fold struct {
	label string
	text  string
	image *llm.Image
}

// Paste inserts text, folded if it is long.
func (e *Editor) Paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	e.replace(e.cursor, e.cursor, e.foldIf(len(text) > foldBytes || lineCount(text) > foldLines, text))
}

func lineCount(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }

func (e *Editor) foldIf(long bool, text string) string {
	if !long {
		return text
	}
	size := fmt.Sprintf("%d lines", lineCount(text))
	if lineCount(text) == 1 {
		size = fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
	}
	label := fmt.Sprintf("[paste #%d, %s]", len(e.folds)+1, size)
	e.folds = append(e.folds, fold{label: label, text: text})
	return label
}

// Attach inserts a label for image, which is sent as long as the label stays.
// If the image has a path, that is sent after the label.
func (e *Editor) Attach(image llm.Image, path string) {
	label := fmt.Sprintf("[image #%d]", len(e.folds)+1)
	text := label
	if path != "" {
		text += " (" + path + ")"
	}
	e.folds = append(e.folds, fold{label: label, text: text, image: &image})
	if !strings.Contains(e.text, label) { // it is there already in input that was taken back
		e.replace(e.cursor, e.cursor, label)
	}
}

// Value returns the draft with its pastes unfolded, and its images.
func (e *Editor) Value() (string, []llm.Image) {
	var pairs []string
	var images []llm.Image
	for _, f := range e.folds {
		pairs = append(pairs, f.label, f.text)
		if f.image != nil && strings.Contains(e.text, f.label) {
			images = append(images, *f.image)
		}
	}
	return strings.NewReplacer(pairs...).Replace(e.text), images
}

// labels yields where each fold's label starts and ends.
func (e *Editor) labels() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, f := range e.folds {
			if start := strings.Index(e.text, f.label); start >= 0 && !yield(start, start+len(f.label)) {
				return
			}
		}
	}
}

// around returns the ends of the label that offset is inside, or else offset twice.
func (e *Editor) around(offset int) (start, end int) {
	for start, end := range e.labels() {
		if start < offset && offset < end {
			return start, end
		}
	}
	return offset, offset
}
