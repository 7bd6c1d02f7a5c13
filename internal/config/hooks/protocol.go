package hooks

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// foreignInput is what the hooks of Claude Code and Codex read.
type foreignInput struct {
	SessionID      string  `json:"session_id"`
	TranscriptPath string  `json:"transcript_path"`
	Cwd            string  `json:"cwd"`
	PermissionMode string  `json:"permission_mode"`
	Event          string  `json:"hook_event_name"`
	Source         string  `json:"source,omitempty"`
	Reason         string  `json:"reason,omitempty"`
	Prompt         *string `json:"prompt,omitempty"`
	StopHookActive *bool   `json:"stop_hook_active,omitempty"`
	LastMessage    string  `json:"last_assistant_message,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    arguments       `json:"tool_input,omitzero"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	Error        string          `json:"error,omitempty"`
}

// toolResponse has the fields of Claude Code's results that hooks commonly read.
type toolResponse struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	FilePath string `json:"filePath,omitempty"`
	Success  bool   `json:"success"`
}

// arguments are those of a call, by name.
type arguments map[string]json.RawMessage

func (a arguments) text(name string) (text string) {
	_ = json.Unmarshal(a[name], &text) // what is no string counts as empty
	return text
}

func (a arguments) rename(from, to string) {
	if value, ok := a[from]; ok {
		delete(a, from)
		a[to] = value
	}
}

func encode[T any](value T) json.RawMessage {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // a hook may well grep for && or >
	_ = encoder.Encode(value)    // each value here holds only strings and valid JSON
	return json.RawMessage(data.String())
}

// inputs returns what the hook reads. Claude Code changes one file a call, so for
// a call that changes several, the hook runs once with each.
func (f *foreign) inputs(p Payload) (inputs []json.RawMessage) {
	modes := map[string]string{"plan": "plan", "auto": "acceptEdits", "full": "bypassPermissions"}
	in := foreignInput{
		SessionID: p.SessionID, TranscriptPath: p.SessionRef, Cwd: p.Cwd,
		PermissionMode: cmp.Or(modes[p.Mode], "default"), Event: f.place.Event, Prompt: p.Prompt,
	}
	switch p.Event {
	case SessionStart:
		in.Source = startSource(p)
	case SessionEnd:
		in.Reason = "other"
	case Stop:
		in.StopHookActive, in.LastMessage = &p.SentBack, p.Output
	case PreToolUse, PostToolUse:
		for _, call := range f.calls(p) {
			inputs = append(inputs, f.callInputs(in, call)...)
		}
		return inputs
	}
	return []json.RawMessage{encode(in)}
}

func (f *foreign) callInputs(in foreignInput, p Payload) (inputs []json.RawMessage) {
	in.ToolName, in.ToolUseID = f.namesOf(p)[0], p.CallID
	for _, in.ToolInput = range f.toolInputs(p) {
		switch {
		case f.place.Event == afterFailure:
			in.Error = p.Output
		case p.Event == PostToolUse && f.place.Codex:
			in.ToolResponse = encode(p.Output)
		case p.Event == PostToolUse:
			in.ToolResponse = encode(toolResponse{Stdout: p.Output, FilePath: in.ToolInput.text("file_path"), Success: true})
		}
		inputs = append(inputs, encode(in))
	}
	return inputs
}

func argumentsOf(data json.RawMessage) arguments {
	var quoted string // models often write an object as a string of JSON
	if json.Unmarshal(data, &quoted) == nil {
		data = json.RawMessage(quoted)
	}
	var written arguments
	_ = json.Unmarshal(data, &written) // the tool itself refuses bad arguments
	a := arguments{}
	for name, value := range written {
		a[name] = value
		if text := written.text(name); text != "" {
			a[name] = encode(text) // an escape such as \u002e must not hide a name from grep
		}
	}
	return a
}

// toolInputs puts a call's arguments as the other agent's tool would have had them.
func (f *foreign) toolInputs(p Payload) (inputs []arguments) {
	a := argumentsOf(p.Input)
	files := p.Files
	switch {
	case p.Tool == "mcp":
		return []arguments{argumentsOf(a["arguments"])}
	case files == nil && (p.Tool == "read" || changesFiles(p)):
		files = []string{fspath.From(p.Cwd, a.text("path"))}
	case files == nil:
		a.rename("background", "run_in_background")
		a.rename("query", "pattern")
		return []arguments{a}
	}
	delete(a, "path")
	patch := cmp.Or(a.text("input"), a.text("command"))
	if patch != "" {
		a = arguments{"old_string": encode(""), "new_string": encode(patch)}
	}
	for _, file := range files {
		input := maps.Clone(a)
		input["file_path"] = encode(file)
		if f.place.Codex && changesFiles(p) {
			input["command"] = encode(cmp.Or(patch, patchOf(p.Tool, file, a)))
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// patchOf writes a change in the form that Codex's hooks get it in.
func patchOf(tool, file string, a arguments) string {
	marked := func(mark, text string) (lines string) {
		for line := range strings.Lines(text) {
			lines += mark + strings.TrimSuffix(line, "\n") + "\n"
		}
		return lines
	}
	change := "*** Update File: " + file + "\n@@\n" + marked("-", a.text("old_string")) + marked("+", a.text("new_string"))
	if tool == "write" {
		change = "*** Add File: " + file + "\n" + marked("+", a.text("content"))
	}
	return "*** Begin Patch\n" + change + "*** End Patch"
}

// foreignOutput is the JSON that such a hook may print.
type foreignOutput struct {
	Continue                  *bool
	StopReason, SystemMessage string
	Decision, Reason          string
	HookSpecificOutput        struct {
		PermissionDecision, PermissionDecisionReason string
		AdditionalContext                            string
		UpdatedInput                                 arguments
	}
}

// answer reads what a hook that has succeeded printed. message is for the user.
func (f *foreign) answer(p Payload, printed string) (answer Answer, message string) {
	var out foreignOutput
	if !strings.HasPrefix(printed, "{") || !json.Valid([]byte(printed)) {
		if p.Event == SessionStart || p.Event == UserPromptSubmit {
			answer.Context = printed
		}
		return answer, ""
	}
	_ = json.Unmarshal([]byte(printed), &out) // a field of the wrong type leaves the others to count
	specific := out.HookSpecificOutput
	answer.Context = specific.AdditionalContext
	switch decision := cmp.Or(specific.PermissionDecision, out.Decision); {
	case out.Continue != nil && !*out.Continue:
		answer.Objection = cmp.Or(out.StopReason, noReason)
		answer.Halt = "your " + f.place.Event + " hook ended the turn: " + clipped(answer.Objection)
	case decision == "deny" || decision == "block":
		answer.Objection = cmp.Or(specific.PermissionDecisionReason, out.Reason, out.SystemMessage, noReason)
	case decision == "ask":
		answer.Question = cmp.Or(specific.PermissionDecisionReason, noReason)
	}
	if specific.UpdatedInput != nil && p.Event == PreToolUse && (p.Files == nil || argumentsOf(p.Input)["path"] != nil) {
		answer.Input = updated(p, specific.UpdatedInput)
	}
	return answer, out.SystemMessage
}

// updated takes a hook's new values for the arguments that the call has.
func updated(p Payload, theirs arguments) json.RawMessage {
	ours := argumentsOf(p.Input)
	theirs.rename("file_path", "path")
	if p.Tool == "mcp" {
		ours["arguments"], theirs = encode(theirs), nil
	}
	for name := range ours {
		if value, ok := theirs[name]; ok {
			ours[name] = value
		}
	}
	return encode(ours)
}
