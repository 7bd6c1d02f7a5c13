package conversation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// Compaction says that the context was made smaller. The sizes are in tokens.
type Compaction struct {
	Summarised    bool // false when masking old tool output was enough
	Before, After int
}

// ArchiveOf returns the folder for what is compacted out of a session.
func ArchiveOf(d dirs.Dirs, id string) compact.Archive {
	return compact.Archive(filepath.Join(guard.OutputFolder(d), id))
}

// compactor keeps a conversation inside its model's window.
type compactor struct{ *Conversation }

// makeRoom compacts before a request, if the window or the price calls for it.
func (c compactor) makeRoom(ctx context.Context) error {
	context := c.Context()
	if context.Used() <= context.Limit() {
		if result, pays := context.MaskIfItPays(); pays {
			return c.adopt(result)
		}
		return nil
	}
	// The size and the window are estimates, so where nothing can be freed the
	// server gets the last word.
	if err := c.fit(ctx, context.Limit()); !errors.Is(err, compact.ErrNoRoom) {
		return err
	}
	return nil
}

// afterOverflow compacts after the server has rejected a request as too long.
func (c compactor) afterOverflow(ctx context.Context, overflow error) error {
	if isSmall(c.Model()) != c.Session.Setup.Small {
		return nil // the error named the real window, and the short prompt may fit it
	}
	context := c.Context()
	err := c.fit(ctx, min(context.Limit(), context.Used()*3/4))
	if errors.Is(err, compact.ErrNoRoom) {
		return fmt.Errorf("the request does not fit the model's window, and compaction frees no room (%w); shorten the message or the instructions, or use a larger window", overflow)
	}
	return err
}

func (c compactor) fit(ctx context.Context, limit int) error {
	result, err := c.Context().Fit(ctx, limit, c.write)
	if err != nil {
		return err
	}
	if result.SummaryErr != nil {
		c.services.Warn(result.SummaryErr.Error() + "; going on with old tool output masked")
	}
	return c.adopt(result)
}

// adopt makes a compacted context the conversation's.
func (c compactor) adopt(result compact.Result) error {
	before := c.Context().Used()
	c.save(result.Removed)
	err := c.Rewrite(func(s *session.Session) error {
		// A result that is masked before the model gets it has shown nothing.
		c.recallSeen(s.Items[:session.Sent(s.Items)])
		c.workspace.Seen.OutOfContext()
		seen, err := c.workspace.Seen.MarshalJSON()
		if err != nil {
			return err
		}
		return s.Compact(result.Items, seen)
	})
	if err != nil {
		return err
	}
	if err := c.briefing.tellNews(); err != nil {
		return err
	}
	done := Compaction{Summarised: result.Summarised, Before: before, After: c.Context().Used()}
	c.services.Log.Info("compacted", "session", c.Session.ID, "summarised", done.Summarised, "before", done.Before, "after", done.After)
	notify(c.host.OnCompaction, done)
	return nil
}

// save keeps what leaves the context where the model can read it. If the
// archive has been pruned since the last compaction, the transcript fills it again.
func (c compactor) save(removed []session.Item) {
	var err error
	if slices.ContainsFunc(c.Session.Items, isCompacted) && !c.archive.Renew() {
		removed, err = c.Session.History(math.MaxInt)
	}
	if len(removed) > 0 {
		err = c.archive.Save(removed)
	}
	if err != nil {
		c.services.Warn("the model cannot recall what was compacted, which is only in the transcript: " + err.Error())
	}
}

// tellWhereArchiveIs corrects the paths in what was compacted before the project moved.
func (c compactor) tellWhereArchiveIs() error {
	const topic = "archive"
	folder := string(c.archive)
	if told, _ := c.Session.Told(topic); told == folder || !slices.ContainsFunc(c.Session.Items, c.archive.PointsElsewhere) {
		return nil
	}
	return c.tell(session.News, topic, folder, "[The files of what was compacted are now in "+folder+", under the same names.]")
}

func isCompacted(item session.Item) bool { return item.Masked || item.Kind == session.Summary }

// write is the [compact.Writer]: a request aside from the conversation.
func (c compactor) write(ctx context.Context, system, message string, maxTokens int) (string, error) {
	reply, began := agent.Reply{Model: c.Model()}, time.Now()
	if err := c.services.Meter.Allows(reply.Model); err != nil {
		return "", err
	}
	notify(c.host.OnActivity, "compacting")
	defer notify(c.host.OnActivity, "")
	if reply.Model.Reasoning {
		maxTokens = 0 // a model that cannot stop reasoning would spend them all on it
	}
	req := llm.Request{
		Model: reply.Model, System: system, Messages: []*llm.Message{llm.UserText(message)},
		Thinking: llm.ThinkingOff, MaxTokens: maxTokens, NoStream: !c.services.Settings().Stream,
	}
	for event, err := range c.spec.Model.Stream(ctx, req) {
		if err != nil {
			return "", err
		}
		switch event := event.(type) {
		case llm.Retrying:
			notify[agent.Event](c.host.OnEvent, agent.Streamed{Event: event})
		case llm.Done:
			reply.Done, reply.Took = event, time.Since(began)
		}
	}
	notify(c.host.OnAside, reply)
	if err := c.Session.Spend(c.charge(reply, llm.EstimateTokens(len(system)+len(message)))); err != nil {
		return "", err
	}
	switch reply.Stop {
	case llm.StopLength:
		return "", compact.ErrCutOff
	case llm.StopRefusal:
		return "", errors.New("the model, or its provider's filter, declined")
	}
	return valid(reply.Message.Text()), nil
}

// Summarise replaces most of the context with a summary that dwells on focus,
// if one is given.
func (c *Conversation) Summarise(ctx context.Context, focus string) error {
	if err := c.Prepare(); err != nil {
		return err
	}
	result, err := c.Context().Summarise(ctx, focus, compactor{c}.write)
	if err != nil {
		return err
	}
	return compactor{c}.adopt(result)
}
