package tools

import "github.com/assay-agent/assay/llm"

// CommandAfterPatch returns the rest of a command line that starts with a patch.
// For any other call it returns "".
func CommandAfterPatch(call llm.ToolCall) string {
	found, _ := patchIn(commandOf(call))
	return found.then
}
