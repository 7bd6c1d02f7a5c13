// Package markup puts text into Markdown so that it stays text.
package markup

import "strings"

// Fence puts text in a code block that nothing in it can close.
func Fence(text, language string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
