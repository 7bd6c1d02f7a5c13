// Package words helps to put sentences together.
package words

import (
	"slices"
	"strconv"
	"strings"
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
