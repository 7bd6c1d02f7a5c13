package tools

import (
	"slices"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
)

// Set is a list of tools, in the order in which the model is told of them.
type Set []Tool

// Builtin returns all of assay's tools, working in w, for one conversation.
func Builtin(w *Workspace) Set {
	w.own = &conversationState{breakage: breakage{broken: map[string]bool{}}}
	w.own.tools = Set{
		searchTool(w),
		grepTool(w),
		readTool(w),
		lsTool(w),
		findTool(w),
		writeTool(w),
		editTool(w),
		patchTool(w),
		bashTool(w),
		jobTool(w),
		taskTool(w),
		fetchTool(w),
		mcpTool(w),
	}
	return w.own.tools
}

// Only returns the tools that have one of the names, in the set's own order.
func (s Set) Only(names ...string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool { return !slices.Contains(names, t.Name) })
}

// ReadOnly returns the tools that do nothing but look at files.
func (s Set) ReadOnly() Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool { return !t.guarded.ReadOnly || t.Kind != Read && t.Kind != Search })
}

// Guarded returns the tools for an agent to run. It leaves out those that the
// workspace cannot serve now, such as mcp when there are no servers.
func (s Set) Guarded() []agent.Tool {
	var tools []agent.Tool
	for _, t := range s {
		if t.missing == nil || !t.missing() {
			tools = append(tools, t.guarded)
		}
	}
	return tools
}

// Call is a tool call as a person sees it, with secrets redacted.
type Call struct {
	ID, Tool string
	Kind     Kind
	// Subject is what the call is about: the path, pattern or command.
	Subject string
	// Arguments is what the model wrote, which may not be valid JSON.
	Arguments string
}

// Describe says what a call is about. A call of a tool that is not in the set
// has no kind and no subject.
func (s Set) Describe(call llm.ToolCall) Call {
	call = s.repair(call)
	described := Call{ID: call.ID, Tool: call.Name, Arguments: call.Arguments}
	if len(s) > 0 {
		described.Arguments = s[0].workspace.Guard.Redactor().Redact(call.Arguments)
	}
	if t, ok := s.named(call.Name); ok {
		described.Kind = t.Kind
		described.Subject, _ = t.inspect(described.Arguments)
	}
	return described
}

// OnlyReads reports whether a tool's own work leaves everything as it is.
func (s Set) OnlyReads(name string) bool {
	t, _ := s.named(name)
	return t.guarded.ReadOnly
}

// Repeatable reports whether a call is meant to be made again and again.
func (s Set) Repeatable(call llm.ToolCall) (repeatable bool) {
	if t, ok := s.named(call.Name); ok {
		_, repeatable = t.inspect(call.Arguments)
	}
	return repeatable
}

func (s Set) repair(call llm.ToolCall) llm.ToolCall {
	tools := make([]agent.Tool, len(s))
	for i, t := range s {
		tools[i] = t.guarded
	}
	return agent.Repair(tools, call)
}

func (s Set) named(name string) (Tool, bool) {
	at := slices.IndexFunc(s, func(t Tool) bool { return t.Name == name })
	if at < 0 {
		return Tool{}, false
	}
	return s[at], true
}
