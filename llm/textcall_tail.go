package llm

import "strings"

// EndsWithCall reports whether text ends with a call of one of the tools, written
// out in place of being made. Whatever comes before the call does not matter.
func EndsWithCall(text string, tools []Tool) bool {
	text = strings.TrimRight(text, blanks)
	if len(tools) == 0 {
		return false
	}
	// A closing tag is proof enough, even of a call too broken to parse.
	for _, tag := range []string{"</tool_call>", "</function>", "</invoke>", "</function_calls>"} {
		if strings.HasSuffix(text, tag) {
			return true
		}
	}
	for _, opener := range append(wrappers[:], "\n{", "\n[", `{"name"`) {
		// The last fence may be the one that closes the call.
		at := strings.LastIndex(strings.TrimSuffix(text, "```"), opener)
		if at >= 0 && parseCalls(text[at:], tools) != nil {
			return true
		}
	}
	return false
}
