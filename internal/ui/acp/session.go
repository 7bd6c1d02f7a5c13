package acp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/markup"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// editorPatience is how long an editor gets to read or write a buffer.
const editorPatience = 5 * time.Second

// session relays between one app and the editor. The protocol has updates only
// within a prompt, so the app's events are read only then; none is lost by waiting.
type session struct {
	id    sdk.SessionId
	cwd   string
	app   *app.App
	conn  *sdk.AgentSideConnection
	files sdk.FileSystemCapabilities

	// reading is held while events are read, and guards what follows.
	reading sync.Mutex
	started bool
	mode    string
	used    int
	// picked stands for the pickers' values as the editor last heard them.
	picked string
}

func (s *session) update(update sdk.SessionUpdate) {
	// An editor that has gone away ends the server by itself.
	_ = s.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// remark shows words of assay's own, set apart from the model's.
func (s *session) remark(markdown string) {
	s.update(sdk.UpdateAgentMessageText("\n\n" + markdown + "\n\n"))
}

func (s *session) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.app.Status().Mode)}
	for _, mode := range guard.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: string(mode), Description: new(mode.Meaning())})
	}
	return state
}

func (s *session) offerCommands() {
	var commands []sdk.AvailableCommand
	for _, c := range s.app.Commands() {
		command := sdk.AvailableCommand{Name: c.Name, Description: c.Help}
		if c.Args != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Args}}
		}
		commands = append(commands, command)
	}
	s.update(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}

// showHistory replays a session that has just been opened.
func (s *session) showHistory(ctx context.Context) {
	s.reading.Lock()
	defer s.reading.Unlock()
	for event := range s.app.Events() {
		s.show(ctx, event)
		if _, opened := event.(app.SessionOpened); opened {
			return
		}
	}
}

func (s *session) prompt(ctx context.Context, input app.Input) (sdk.StopReason, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.app.Send(input)
	if !s.started {
		// Starting may ask for trust, and the editor can be asked only in a prompt.
		s.started = true
		s.app.Start()
	}
	defer context.AfterFunc(ctx, func() { s.app.Interrupt() })()
	for event := range s.app.Events() {
		idle, ok := event.(app.Idle)
		if !ok {
			s.show(ctx, event)
			continue
		}
		s.offerCommands() // a reload or a server may have brought more
		if _, limited := errors.AsType[*app.LimitError](idle.Err); limited {
			return sdk.StopReasonMaxTurnRequests, nil
		}
		if incomplete, ok := errors.AsType[*app.IncompleteError](idle.Err); ok && incomplete.Stop != llm.StopEnd {
			return map[llm.Stop]sdk.StopReason{llm.StopLength: sdk.StopReasonMaxTokens, llm.StopRefusal: sdk.StopReasonRefusal}[incomplete.Stop], nil
		}
		if ctx.Err() == nil && !errors.Is(idle.Err, context.Canceled) {
			return sdk.StopReasonEndTurn, idle.Err
		}
		break
	}
	return sdk.StopReasonCancelled, nil
}

func (s *session) show(ctx context.Context, event app.Event) {
	switch event := event.(type) {
	case app.SessionOpened:
		s.replay(event.History)
	case app.TextDelta:
		s.update(sdk.UpdateAgentMessageText(event.Text))
	case app.ThinkingDelta:
		s.update(sdk.UpdateAgentThoughtText(event.Text))
	case app.ToolStarted:
		s.update(callStarted(event.Call))
	case app.ToolProgress:
		s.update(sdk.UpdateToolCall(sdk.ToolCallId(event.ID), sdk.WithUpdateContent(verbatim(event.Text))))
	case app.ToolFinished:
		s.update(callFinished(s.cwd, event))
	case app.Asked:
		event.Answer(s.ask(ctx, event))
	case app.Output:
		s.remark(markup.Fence(event.Text, map[ask.Format]string{ask.Diff: "diff"}[event.Format]))
	case app.Notice:
		s.remark(markup.Fence(event.Text, ""))
	case app.Retrying:
		s.remark(markup.Fence(fmt.Sprintf("retrying in %s: %s", event.Delay.Round(time.Second), event.Reason), ""))
	case app.Compaction:
		s.remark(fmt.Sprintf("*Compacted from %d to %d tokens.*", event.Before, event.After))
	case app.StatusChanged:
		s.showStatus(event.Status)
	}
}

func (s *session) showStatus(status app.Status) {
	if status.Mode != s.mode {
		s.mode = status.Mode
		s.update(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(s.mode)}})
	}
	if picked := fmt.Sprint(status.Provider, status.Model, status.Thinking, status.Mode); picked != s.picked && status.Model != "" {
		s.picked = picked
		s.update(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.pickers()}})
	}
	if status.Used != s.used && status.Window > 0 {
		s.used = status.Used
		usage := &sdk.SessionUsageUpdate{Used: int64(status.Used), Size: int64(status.Window)}
		if status.Priced {
			usage.Cost = &sdk.Cost{Amount: status.Cost, Currency: "USD"}
		}
		s.update(sdk.SessionUpdate{UsageUpdate: usage})
	}
}

func (s *session) replay(history []app.Event) {
	for _, event := range history {
		switch event := event.(type) {
		case app.UserMessage:
			s.update(sdk.UpdateUserMessageText(event.Text))
		case app.Reply:
			if event.Thinking != "" {
				s.update(sdk.UpdateAgentThoughtText(event.Thinking))
			}
			if event.Text != "" {
				s.update(sdk.UpdateAgentMessageText(event.Text))
			}
		case app.ToolFinished:
			s.update(callStarted(event.Call))
			s.update(callFinished(s.cwd, event))
		}
	}
}

// Buffer gives the tools the editor's text for a file, saved or not.
func (s *session) Buffer(ctx context.Context, path string) (string, bool) {
	if !s.files.ReadTextFile {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, editorPatience)
	defer cancel()
	reply, err := s.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: s.id, Path: path})
	return reply.Content, err == nil
}

// Changed brings the editor's buffer into line with a file that a tool has saved.
func (s *session) Changed(ctx context.Context, path, text string) {
	if !s.files.WriteTextFile {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), editorPatience)
	defer cancel()
	if _, err := s.conn.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: s.id, Path: path, Content: text}); err != nil {
		s.remark(markup.Fence(fmt.Sprintf("%s is saved, but the editor did not take the change (%v); reload the file", path, err), ""))
	}
}
