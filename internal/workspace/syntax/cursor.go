package syntax

import "strings"

// cursor is a place in a text, with the piece of code that came before it.
type cursor struct {
	text string
	at   int
	// last is where the last piece of code ended, and lastWord that piece if it was a word.
	last     int
	lastWord string
}

func (cur *cursor) endPiece() { cur.last, cur.lastWord = min(cur.at, len(cur.text)), "" }

// continued reports whether the line before ends in a backslash that is code.
func (cur *cursor) continued() bool { return cur.before() == '\\' && cur.at-cur.last <= len("\r\n") }

func (cur *cursor) starts(prefix string) bool { return strings.HasPrefix(cur.text[cur.at:], prefix) }

// peek returns the byte so far from the cursor, or 0.
func (cur *cursor) peek(offset int) byte {
	if at := cur.at + offset; at >= 0 && at < len(cur.text) {
		return cur.text[at]
	}
	return 0
}

// before returns the last byte of code, or 0.
func (cur *cursor) before() byte { return cur.peek(cur.last - 1 - cur.at) }

// prefix returns the word that touches the cursor, as r does in r"text".
func (cur *cursor) prefix() string {
	if cur.last == cur.at {
		return cur.lastWord
	}
	return ""
}

func (cur *cursor) restOfLine() string {
	line, _, _ := strings.Cut(cur.text[cur.at:], "\n")
	return line
}

func (cur *cursor) firstOnLine() bool {
	head := strings.TrimRight(cur.text[:cur.at], " \t")
	return head == "" || head[len(head)-1] == '\n'
}

func (cur *cursor) toLineEnd() bool {
	cur.at += len(cur.restOfLine())
	return true
}

// pass goes over so many bytes, which are one piece of code.
func (cur *cursor) pass(n int) bool {
	cur.at = min(cur.at+n, len(cur.text))
	cur.endPiece()
	return true
}

func (cur *cursor) continuedLine() bool {
	for cur.toLineEnd(); cur.at < len(cur.text) && strings.HasSuffix(strings.TrimSuffix(cur.text[:cur.at], "\r"), `\`); cur.toLineEnd() {
		cur.at++
	}
	return true
}

// hashes returns the run of # before the cursor.
func (cur *cursor) hashes() string {
	return cur.text[len(strings.TrimRight(cur.text[:cur.at], "#")):cur.at]
}

// expectsValue reports whether what comes next cannot be an operator.
func (cur *cursor) expectsValue() bool {
	if cur.lastWord != "" {
		return among("return typeof case in of void delete throw else do yield await default if unless when and or not while until", cur.lastWord) &&
			cur.peek(cur.last-len(cur.lastWord)-1-cur.at) != '.'
	}
	return cur.last == 0 || strings.IndexByte("([{,;=:?!&|+-*%<>~^", cur.before()) >= 0
}

// regex passes over a pattern between slashes, if one ends on this line.
func (cur *cursor) regex() bool {
	inClass := false
	for i := 1; cur.peek(i) != 0 && cur.peek(i) != '\n'; i++ {
		switch c := cur.peek(i); {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			cur.pass(i + 1)
			cur.lastWord = "/" // like a word, it is a value
			return true
		}
	}
	return false
}
