package agent

import "github.com/assay-agent/assay/llm"

// Conversation is the history that a run reads and extends. The loop keeps no
// copy of it, so an implementation may store, edit or compact it as it likes.
// An error from adding to it ends the run.
type Conversation interface {
	// Request returns what to send next. The agent fills in the tools.
	Request() llm.Request
	AddReply(reply Reply) error
	AddResult(call llm.ToolCall, result Result) error
}

// Memory is a [Conversation] that is kept in memory only: the next request.
type Memory llm.Request

// Say adds a message from the user.
func (m *Memory) Say(text string) { m.Messages = append(m.Messages, llm.UserText(text)) }

// Request implements [Conversation].
func (m *Memory) Request() llm.Request { return llm.Request(*m) }

// AddReply implements [Conversation].
func (m *Memory) AddReply(reply Reply) error {
	m.Messages = append(m.Messages, reply.Message)
	return nil
}

// AddResult implements [Conversation].
func (m *Memory) AddResult(call llm.ToolCall, result Result) error {
	m.Messages = append(m.Messages, result.Message(call))
	return nil
}

// Message returns the message that gives r to the model as the result of call.
func (r Result) Message(call llm.ToolCall) *llm.Message {
	return llm.UserMessage(llm.ToolResult{CallID: call.ID, Name: call.Name, Text: r.Text, Images: r.Images, IsError: r.IsError})
}
