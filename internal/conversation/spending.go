package conversation

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// spending holds the costs of requests that the session has yet to record.
// Sub-agents add to it from their own goroutines.
type spending struct {
	mu    sync.Mutex
	items []session.Spent
}

func (s *spending) add(spent session.Spent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, spent)
}

func (s *spending) take() []session.Spent {
	s.mu.Lock()
	defer s.mu.Unlock()
	items := s.items
	s.items = nil
	return items
}

// charge counts a request of about so many tokens, and returns its record.
func (c *Conversation) charge(reply agent.Reply, promptTokens int) session.Spent {
	var estimate llm.Usage
	if reply.Usage == (llm.Usage{}) {
		estimate = llm.Usage{Input: promptTokens, Output: compact.Size(session.NewItem(session.Reply, reply.Message))}
	}
	cost := c.services.Meter.CountRequest(reply.Model, reply.Usage, estimate)
	c.services.Log.Info("request", "session", c.Session.ID, "model", reply.Model.ID, "in", reply.Usage.Prompt(), "out", reply.Usage.Output,
		"cache", fmt.Sprintf("%.0f%%", 100*reply.Usage.CacheShare()), "cost", fmt.Sprintf("%.6f", cost),
		"time", reply.Took.Round(time.Millisecond), "firstToken", reply.FirstToken.Round(time.Millisecond))
	spent := session.Spent{Model: reply.Model.Origin(), Usage: reply.Usage, Cost: cost, Private: c.spec.Model.Private()}
	if c.parent != nil {
		c.parent.delegated.add(spent)
	}
	return spent
}

// SaveUsage stores what has been counted since it was last called: in the
// session what its sub-agents spent, and everything in home's totals.
func (c *Conversation) SaveUsage() (err error) {
	for _, spent := range c.delegated.take() {
		err = errors.Join(err, c.Session.Spend(spent))
	}
	if err := c.services.Meter.Save(c.workspace.Dirs.Home, c.Session.Path); err != nil {
		c.services.Warn("the usage totals were not updated: " + err.Error())
	}
	return err
}
