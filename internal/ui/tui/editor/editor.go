// Package editor is the multi-line input of the terminal interface, and the
// history of what was sent from it.
package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const maxUndo = 100

// Editor holds a draft. The zero value is empty and ready.
type Editor struct {
	state
	undo   []state
	killed string
	folds  []fold
	width  int // of the last layout, which Up and Down follow
}

type state struct {
	text   string
	cursor int // a byte offset
}

// Empty reports whether there is no draft.
func (e *Editor) Empty() bool { return e.text == "" }

// Text returns the draft as it is shown, with its folds closed.
func (e *Editor) Text() string { return e.text }

// BeforeCursor returns the start of Text, up to the cursor.
func (e *Editor) BeforeCursor() string { return e.text[:e.cursor] }

// Set replaces the draft. It can be undone.
func (e *Editor) Set(text string) { e.replace(0, len(e.text), e.foldIf(len(text) > maxOpen, text)) }

// Reset starts a new draft.
func (e *Editor) Reset() { *e = Editor{killed: e.killed, width: e.width} }

// Insert types text at the cursor.
func (e *Editor) Insert(text string) {
	steps := len(e.undo)
	inWord := steps > 0 && utf8.RuneCountInString(text) == 1 && text != " " && e.undo[steps-1].cursor < e.cursor
	e.replace(e.cursor, e.cursor, text)
	if inWord {
		e.undo = e.undo[:len(e.undo)-1] // undo takes back a word, not a letter
	}
}

// Complete replaces the text from byte start up to the cursor.
func (e *Editor) Complete(start int, text string) { e.replace(min(start, e.cursor), e.cursor, text) }

func (e *Editor) replace(from, to int, text string) {
	if from == to && text == "" {
		return
	}
	e.undo = append(e.undo[max(len(e.undo)-maxUndo, 0):], e.state)
	e.state = state{e.text[:from] + text + e.text[to:], from + len(text)}
}

func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.replace(from, to, "")
	}
}

// Press acts on an editing key, by its Bubble Tea name, and reports whether it is one.
func (e *Editor) Press(key string) bool {
	switch key {
	case "left", "ctrl+b":
		e.cursor = e.previous(e.cursor)
	case "right", "ctrl+f":
		e.cursor = e.next(e.cursor)
	case "alt+b", "alt+left", "ctrl+left":
		e.cursor = e.wordStart(isWord)
	case "alt+f", "alt+right", "ctrl+right":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart()
	case "end", "ctrl+e":
		e.cursor = e.lineEnd()
	case "ctrl+home", "alt+<":
		e.cursor = 0
	case "ctrl+end", "alt+>":
		e.cursor = len(e.text)
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(e.previous(e.cursor), e.cursor, "")
	case "delete", "ctrl+d":
		e.replace(e.cursor, e.next(e.cursor), "")
	case "ctrl+w":
		e.kill(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), e.cursor)
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(isWord), e.cursor)
	case "alt+d", "ctrl+delete":
		e.kill(e.cursor, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(), e.previous(e.cursor)), e.cursor)
	case "ctrl+k":
		e.kill(e.cursor, max(e.lineEnd(), e.next(e.cursor)))
	case "ctrl+y":
		e.replace(e.cursor, e.cursor, e.killed)
	case "ctrl+t":
		e.transpose()
	case "ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-":
		if n := len(e.undo); n > 0 {
			e.state, e.undo = e.undo[n-1], e.undo[:n-1]
		}
	default:
		return false
	}
	return true
}

func (e *Editor) transpose() {
	middle := e.cursor
	if middle == e.lineEnd() {
		middle = e.previous(middle)
	}
	from, to := e.previous(middle), e.next(middle)
	e.replace(from, to, e.text[middle:to]+e.text[from:middle])
}

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.BeforeCursor(), '\n') + 1 }

func (e *Editor) lineEnd() int {
	rest, _, _ := strings.Cut(e.text[e.cursor:], "\n")
	return e.cursor + len(rest)
}

// next returns the offset after the character or fold that starts at offset.
func (e *Editor) next(offset int) int {
	for cluster := range styled.Clusters(e.text[offset:]) {
		_, end := e.around(offset + len(cluster))
		return end
	}
	return offset
}

// previous returns the offset of the character or fold that ends at offset.
func (e *Editor) previous(offset int) int {
	last := ""
	for cluster := range styled.Clusters(e.text[strings.LastIndexByte(e.text[:max(offset-1, 0)], '\n')+1 : offset]) {
		last = cluster
	}
	start, _ := e.around(offset - len(last))
	return start
}

func isWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func (e *Editor) wordStart(inWord func(rune) bool) int {
	text := strings.TrimRightFunc(e.BeforeCursor(), func(r rune) bool { return !inWord(r) })
	start, _ := e.around(len(strings.TrimRightFunc(text, inWord)))
	return start
}

func (e *Editor) wordEnd() int {
	rest := strings.TrimLeftFunc(e.text[e.cursor:], func(r rune) bool { return !isWord(r) })
	_, end := e.around(len(e.text) - len(strings.TrimLeftFunc(rest, isWord)))
	return end
}

// shown returns a character of the draft as it appears.
func shown(cluster string) string {
	if cluster == "\t" {
		return "    "
	}
	if len(cluster) == 1 && cluster[0] >= ' ' && cluster[0] <= '~' {
		return cluster
	}
	return termtext.Clean(cluster)
}
