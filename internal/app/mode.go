package app

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// modes holds the user's mode, and shows how commands are confined in it. It is
// safe for concurrent use.
type modes struct {
	console  *console
	status   *statusBoard
	guard    *guard.Guard
	sandbox  *sandbox.Sandbox
	headless bool
	checked  sync.Once

	mu sync.Mutex
	// beforePlan is the mode that a plan is carried out in.
	beforePlan guard.Mode
	// strength is nil until the sandbox has been tried.
	strength *sandbox.Strength
}

// update makes a change under the lock, and brings the status up to date.
func (m *modes) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.status.update(m.fill)
}

func (m *modes) fill(s *Status) {
	mode := m.guard.Mode()
	s.Mode = string(mode)
	switch {
	case mode == guard.Full:
		s.Sandbox = "no sandbox"
	case m.strength == nil:
		s.Sandbox = ""
	default:
		s.Sandbox = [...]string{sandbox.None: "no sandbox", sandbox.Partial: "partial sandbox", sandbox.Full: "sandbox"}[m.strength.Level]
	}
}

func (m *modes) set(mode guard.Mode) {
	m.update(func() {
		if old := m.guard.Mode(); old != guard.Plan {
			m.beforePlan = old
		}
		m.guard.SetMode(mode)
	})
}

// cycle goes to the next mode. It passes over full, which a stray key should
// not be able to choose.
func (m *modes) cycle() {
	cycle := []guard.Mode{guard.Auto, guard.Plan, guard.Ask}
	m.set(cycle[(slices.Index(cycle, m.guard.Mode())+1)%len(cycle)])
}

// afterPlan returns the mode that a plan is carried out in.
func (m *modes) afterPlan() guard.Mode {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.beforePlan == guard.Plan {
		return guard.Auto
	}
	return m.beforePlan
}

func (m *modes) options(context.Context) (options []ask.Option) {
	for _, mode := range guard.Modes() {
		options = append(options, ask.Option{Value: string(mode), Description: mode.Meaning(), Current: mode == m.guard.Mode()})
	}
	return options
}

// choose is /mode.
func (m *modes) choose(ctx context.Context, name string) error {
	if name == "" {
		m.console.print(optionTable(m.options(ctx)))
		return nil
	}
	mode, err := guard.ParseMode(name)
	if err != nil {
		return err
	}
	m.set(mode)
	m.console.inform(fmt.Sprintf("mode %s: %s", mode, mode.Meaning()))
	return nil
}

// checkSandbox tries the sandbox, and says once what it does not protect.
func (m *modes) checkSandbox() {
	if m.guard.Mode() == guard.Full {
		m.sandbox.Warm(sandbox.Unconfined)
		return
	}
	m.checked.Do(func() {
		strength := m.sandbox.Strength()
		m.update(func() { m.strength = &strength })
		switch {
		case strength.Level == sandbox.Partial:
			m.console.warn("the sandbox is partial: " + strength.Why)
		case strength.Level == sandbox.None && m.headless:
			m.console.warn("no sandbox (" + strength.Why + "), so commands need --allow or --mode full")
		case strength.Level == sandbox.None:
			m.console.warn("no sandbox (" + strength.Why + "), so each command asks first")
		}
	})
}
