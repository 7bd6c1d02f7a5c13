package app

import (
	"reflect"
	"sync"

	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// statusBoard holds the status, for any goroutine to read.
type statusBoard struct {
	mu      sync.Mutex
	current Status
	// strength is nil until the sandbox has been tried.
	strength *sandbox.Strength
	checked  sync.Once
}

// Status returns the current status.
func (a *App) Status() Status {
	a.status.mu.Lock()
	defer a.status.mu.Unlock()
	return a.status.current
}

// updateStatus changes the status, and sends it if it is new. It reads the mode
// again each time, as that may change at any moment.
func (a *App) updateStatus(change func(*Status)) {
	a.status.mu.Lock()
	defer a.status.mu.Unlock()
	status := a.status.current
	change(&status)
	mode := a.guard.Mode()
	status.Mode, status.Sandbox = string(mode), confinement(mode, a.status.strength)
	if !reflect.DeepEqual(status, a.status.current) {
		a.status.current = status
		a.emit(StatusChanged{status})
	}
}

// showMode brings the mode and the sandbox up to date in the status.
func (a *App) showMode() { a.updateStatus(func(*Status) {}) }

func (a *App) showActivity(text string) { a.updateStatus(func(s *Status) { s.Activity = text }) }

// refreshStatus brings up to date what the worker owns.
func (a *App) refreshStatus() {
	context := a.talk.context()
	model := context.Model
	a.updateStatus(func(s *Status) {
		s.SessionID, s.Provider, s.Model = a.talk.ID, model.Provider, model.ID
		s.Thinking, s.Tools = "", a.settings.Tools && a.models.Chosen().CallsTools()
		if model.Reasoning {
			s.Thinking = a.settings.Thinking
		}
		s.Used, s.Window = context.Used(), model.ContextWindow
		s.Cost, s.Priced = a.talk.Cost, model.Cost != nil
	})
}

func confinement(mode guard.Mode, strength *sandbox.Strength) string {
	switch {
	case mode == guard.Full:
		return "no sandbox"
	case strength == nil:
		return ""
	}
	return [...]string{sandbox.None: "no sandbox", sandbox.Partial: "partial sandbox", sandbox.Full: "sandbox"}[strength.Level]
}

// checkSandbox tries the sandbox, and says once what it does not protect.
func (a *App) checkSandbox() {
	if a.guard.Mode() == guard.Full {
		a.sandbox.Warm(sandbox.Unconfined)
		return
	}
	a.status.checked.Do(func() {
		strength := a.sandbox.Strength()
		a.updateStatus(func(*Status) { a.status.strength = &strength })
		switch {
		case strength.Level == sandbox.Partial:
			a.warn("the sandbox is partial: " + strength.Why)
		case strength.Level == sandbox.None && a.options.Headless:
			a.warn("no sandbox (" + strength.Why + "), so commands need --allow or --mode full")
		case strength.Level == sandbox.None:
			a.warn("no sandbox (" + strength.Why + "), so each command asks first")
		}
	})
}
