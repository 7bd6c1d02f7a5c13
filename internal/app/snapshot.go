package app

import (
	"slices"

	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
)

// snapshot is the conversation as it was after the last input or reply. The
// conversation itself belongs to the worker, so the commands that run beside a
// turn answer from this. It never changes.
type snapshot struct {
	// ID and Path are the session's.
	ID, Path string
	System   string
	Context  compact.Context
	Turns    []session.Turn
}

// publish takes a new snapshot. Only the worker may call it.
func (b *statusBoard) publish(c *conversation.Conversation) {
	s, context := c.Session, c.Context()
	context.Items = slices.Clone(context.Items)
	b.published.Store(&snapshot{ID: s.ID, Path: s.Path, System: s.Setup.System, Context: context, Turns: slices.Clone(s.Turns)})
}

func (b *statusBoard) snapshot() *snapshot { return b.published.Load() }

// onWorker tells a command that need not wait whether the worker is running it,
// as it does when no other work is in hand.
func (in *inbox) onWorker() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.brief
}
