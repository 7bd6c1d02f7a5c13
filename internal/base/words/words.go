// Package words helps to put sentences together.
package words

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Count returns a number with its noun, as in "1 match" or "2 matches".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Plural is [Count] for a noun whose plural adds an s.
func Plural(n int, noun string) string { return Count(n, noun, noun+"s") }

// Paragraphs joins the parts that are not empty, with a blank line between them.
func Paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n\n")
}

// AtMost returns the first items, and in place of the rest one such as "and 3 more".
func AtMost(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], "and "+strconv.Itoa(len(items)-most)+" more")
}

// FirstPage returns at most size bytes of text. It ends with a line unless that
// would leave it half empty, and else with a character.
func FirstPage(text string, size int) string {
	if len(text) <= size {
		return text
	}
	if end := strings.LastIndexByte(text[:size], '\n') + 1; end > size/2 {
		return text[:end]
	}
	end := size
	for end > max(size-utf8.UTFMax, 1) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
