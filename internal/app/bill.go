package app

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/llm"
)

// bill counts every request of a run: the turn's own, those for summaries, and
// those of sub-agents, which come from other goroutines.
type bill struct {
	mu sync.Mutex
	// spent is what the cost limit is held against.
	spent float64
	// unsaved is what home's totals have yet to get, by model.
	unsaved map[string]usage.Totals
	// ofTasks is what the user's session has yet to get.
	ofTasks []session.Spent
}

func (b *bill) add(model llm.Model, amount usage.Totals, spent float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unsaved == nil {
		b.unsaved = map[string]usage.Totals{}
	}
	name := model.Provider + "/" + model.ID
	b.unsaved[name] = b.unsaved[name].Plus(amount)
	b.spent += spent
}

// count notes a message.
func (b *bill) count(model llm.Model, item session.Item) {
	characters := utf8.RuneCountInString(item.Message.Text())
	for _, result := range llm.Blocks[llm.ToolResult](item.Message.Message) {
		characters += utf8.RuneCountInString(result.Text)
	}
	b.add(model, usage.Totals{Messages: 1, Characters: characters}, 0)
}

// charge counts a request of about so many tokens, and returns its record.
func (c *conversation) charge(reply agent.Reply, tokens int) session.Spent {
	a, figures := c.app, usageOf(reply)
	amount := usage.Totals{Requests: 1, Tokens: reply.Usage, Cost: figures.Cost}
	if !figures.Priced {
		amount.Unpriced = 1
	}
	held := figures.Cost
	if reply.Usage == (llm.Usage{}) {
		// The server gave no count, but will bill one: the limit takes an estimate.
		held = reply.Model.Cost.Of(llm.Usage{Input: tokens, Output: compact.Size(session.NewItem(session.Reply, reply.Message))})
	}
	a.bill.add(reply.Model, amount, held)
	a.log.Info("request", "session", c.ID, "model", figures.Model, "in", reply.Usage.Prompt(), "out", reply.Usage.Output,
		"cache", fmt.Sprintf("%.0f%%", 100*reply.Usage.CacheShare()), "cost", fmt.Sprintf("%.6f", figures.Cost),
		"time", reply.Took.Round(time.Millisecond), "firstToken", reply.FirstToken.Round(time.Millisecond))
	spent := session.Spent{Model: reply.Model.Origin(), Usage: reply.Usage, Cost: figures.Cost, Private: a.models.Chosen().Private()}
	if c != a.talk {
		a.bill.mu.Lock()
		defer a.bill.mu.Unlock()
		a.bill.ofTasks = append(a.bill.ofTasks, spent)
	}
	return spent
}

func usageOf(reply agent.Reply) Usage {
	return Usage{
		Model: reply.Model.ID, Tokens: reply.Usage, Cost: reply.Model.Cost.Of(reply.Usage), Priced: reply.Model.Cost != nil,
		Took: reply.Took, FirstToken: reply.FirstToken,
	}
}

// checkCost says whether --max-cost allows another request.
func (a *App) checkCost() error {
	limit := a.options.MaxCost
	if limit == 0 {
		return nil
	}
	if model := a.models.Chosen().Model(); model.Cost == nil {
		return fmt.Errorf("--max-cost cannot be kept, as the price of %s is unknown; give it a cost in models.json", model.ID)
	}
	a.bill.mu.Lock()
	defer a.bill.mu.Unlock()
	if a.bill.spent >= limit {
		return &LimitError{fmt.Sprintf("the cost limit of $%g, with $%.4f spent; --max-cost raises it", limit, a.bill.spent)}
	}
	return nil
}

// settleBill stores what has been counted since it was last called.
func (a *App) settleBill() (err error) {
	a.bill.mu.Lock()
	unsaved, ofTasks := a.bill.unsaved, a.bill.ofTasks
	a.bill.unsaved, a.bill.ofTasks = nil, nil
	a.bill.mu.Unlock()
	for _, spent := range ofTasks {
		err = errors.Join(err, a.talk.Spend(spent))
	}
	for model, amount := range unsaved {
		if err := usage.Add(a.dirs.Home, a.talk.Path, model, amount); err != nil {
			a.warn("the usage totals were not updated: " + err.Error())
		}
	}
	return err
}
