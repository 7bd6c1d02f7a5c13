package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// action is a message that is its own handler: the result of slow work, or of a wait.
type action func()

// effects collects what an Update asks Bubble Tea to do next.
type effects struct{ cmds []tea.Cmd }

func (e *effects) do(cmd tea.Cmd) { e.cmds = append(e.cmds, cmd) }

// after calls f from Update, once d has passed.
func (e *effects) after(d time.Duration, f func()) {
	e.do(tea.Tick(d, func(time.Time) tea.Msg { return action(f) }))
}

// aside runs slow work on another goroutine, and what that returns from Update.
func (e *effects) aside(slow func() action) { e.do(func() tea.Msg { return slow() }) }

// take returns all that was collected, as one command.
func (e *effects) take() tea.Cmd {
	cmd := tea.Batch(e.cmds...)
	e.cmds = nil
	return cmd
}
