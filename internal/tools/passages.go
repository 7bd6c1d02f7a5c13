package tools

import (
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

// recorded names the tools whose results list the lines that they show.
var recorded = map[string]bool{"read": true, "grep": true, "search": true, "edit": true, "write": true, "apply_patch": true}

// NewLedger returns a ledger for [Workspace.Seen]. history returns what the model
// has before it, where files also show in commands' output and the user's words.
func NewLedger(history func() []*llm.Message) *edit.Ledger {
	return &edit.Ledger{Passages: func() (passages []edit.Passage) {
		arguments := map[string]string{}
		for _, message := range history() {
			for _, block := range message.Content {
				switch block := block.(type) {
				case llm.ToolCall:
					arguments[block.ID] = block.Arguments
					// A file that the model made with a command is known to it too.
					if line := commandOf(block); line != "" {
						passages = append(passages, edit.Passage{Text: line})
					}
				case llm.ToolResult:
					if !recorded[block.Name] {
						passages = append(passages, edit.Passage{Origin: arguments[block.CallID], Text: block.Text})
					}
				case llm.Text:
					if message.Role == llm.User {
						passages = append(passages, edit.Passage{Text: block.Text})
					}
				}
			}
		}
		return passages
	}}
}
