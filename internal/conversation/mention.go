package conversation

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/config/dirs"
)

// longestMention bounds the search for a path in text without spaces, in bytes.
const longestMention = 1024

// mention is a path that the user named with @, perhaps with lines.
type mention struct {
	path        string
	first, last int
}

// mentions returns the paths that text names and that exist. Any other @word,
// such as a decorator or a person, is just a word.
func mentions(d dirs.Dirs, text string) (found []mention) {
	exists := func(path string) bool {
		_, err := os.Stat(d.Abs(path))
		return err == nil && path != ""
	}
	for at := 0; at < len(text); at++ {
		if !startsMention(text, at) {
			continue
		}
		path, rest := leadingPath(text[at+1:], exists)
		if path == "" {
			continue
		}
		at = len(text) - len(rest) - 1
		m := mention{path: path}
		if strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, ": ") {
			_, _ = fmt.Sscanf(rest, ":%d-%d", &m.first, &m.last) // either may be missing
			m.last = max(m.first, m.last)
		}
		if !slices.Contains(found, m) {
			found = append(found, m)
		}
	}
	return found
}

// MentionStart returns the offset of the @path that a draft ends in, or -1.
func MentionStart(draft string) int {
	for at := max(strings.LastIndexFunc(draft, unicode.IsSpace), 0); at < len(draft); at++ {
		if startsMention(draft, at) {
			return at
		}
	}
	return -1
}

// startsMention reports whether text has an @ at the offset that is not inside
// an address or a path.
func startsMention(text string, at int) bool {
	if text[at] != '@' {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	return !inWord(before) && !strings.ContainsRune(`/\@`, before)
}

// leadingPath splits text after the longest path that it starts with.
func leadingPath(text string, exists func(path string) bool) (path, rest string) {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		path, rest, _ = strings.Cut(quoted, `"`)
		if exists(path) {
			return path, rest
		}
		return "", text
	}
	word := text[:min(len(text), longestMention)]
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word = word[:end]
	}
	if exists(word) {
		return word, text[len(word):]
	}
	// A part of the word needs a name in it: the "/" of "@/lib" is not the root.
	name := strings.IndexFunc(word, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit) })
	for end := len(word) - 1; name >= 0 && end > name; end-- {
		if utf8.RuneStart(word[end]) && endsPath(word[end:]) && exists(word[:end]) {
			return word[:end], text[end:]
		}
	}
	return "", text
}

// endsPath reports whether rest is the sentence going on, and not more of a name.
func endsPath(rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	if next == '.' {
		after, _ := utf8.DecodeRuneInString(rest[size:])
		return !inWord(after)
	}
	return strings.ContainsRune(",;:!?)]}>'\"`*", next) || next > unicode.MaxASCII && !inWord(next)
}

// inWord reports whether r would join a name next to it. The letters of scripts
// that set no space around a name do not.
func inWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
