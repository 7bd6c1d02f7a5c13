package usage

import (
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/assay-agent/assay/llm"
)

// LimitError says that a run stopped at its round or cost limit.
type LimitError struct{ Limit string }

func (e *LimitError) Error() string { return "stopped at " + e.Limit }

// Meter counts every request of a run: a turn's own, those for summaries, and
// those of sub-agents. It is safe for concurrent use.
type Meter struct {
	// MaxCost is in US dollars; zero means no limit.
	MaxCost float64

	mu sync.Mutex
	// spent is what MaxCost is held against.
	spent float64
	// unsaved is what home's totals have yet to get, by model.
	unsaved map[string]Totals
}

func (m *Meter) add(model llm.Model, amount Totals, spent float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsaved == nil {
		m.unsaved = map[string]Totals{}
	}
	name := model.Provider + "/" + model.ID
	m.unsaved[name] = m.unsaved[name].Plus(amount)
	m.spent += spent
}

// CountMessage notes a message that was added to a conversation.
func (m *Meter) CountMessage(model llm.Model, message *llm.Message) {
	characters := utf8.RuneCountInString(message.Text())
	for _, result := range llm.Blocks[llm.ToolResult](message) {
		characters += utf8.RuneCountInString(result.Text)
	}
	m.add(model, Totals{Messages: 1, Characters: characters}, 0)
}

// CountRequest notes a request, and returns its cost. A server that gives no
// count will still bill one, so the limit also takes what was only estimated.
func (m *Meter) CountRequest(model llm.Model, counted, estimated llm.Usage) (cost float64) {
	amount := Totals{Requests: 1, Tokens: counted, Cost: model.Cost.Of(counted)}
	if model.Cost == nil {
		amount.Unpriced = 1
	}
	m.add(model, amount, amount.Cost+model.Cost.Of(estimated))
	return amount.Cost
}

// Allows returns an error if the cost limit rules out another request.
func (m *Meter) Allows(model llm.Model) error {
	if m.MaxCost == 0 {
		return nil
	}
	if model.Cost == nil {
		return fmt.Errorf("--max-cost cannot be kept, as the price of %s is unknown; give it a cost in models.json", model.ID)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spent >= m.MaxCost {
		return &LimitError{fmt.Sprintf("the cost limit of $%g, with $%.4f spent; --max-cost raises it", m.MaxCost, m.spent)}
	}
	return nil
}

// Save adds what has been counted since it was last called to home's totals,
// under the given transcript.
func (m *Meter) Save(home, transcript string) (err error) {
	m.mu.Lock()
	unsaved := m.unsaved
	m.unsaved = nil
	m.mu.Unlock()
	for model, amount := range unsaved {
		err = errors.Join(err, Add(home, transcript, model, amount))
	}
	return err
}
