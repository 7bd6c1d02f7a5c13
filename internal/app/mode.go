package app

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// modeState remembers the mode that a plan is carried out in.
type modeState struct {
	mu         sync.Mutex
	beforePlan guard.Mode
}

// SetMode changes the mode for the calls that follow. It may be called at any time.
func (a *App) SetMode(mode guard.Mode) {
	a.mode.mu.Lock()
	if old := a.guard.Mode(); old != guard.Plan {
		a.mode.beforePlan = old
	}
	a.guard.SetMode(mode)
	a.mode.mu.Unlock()
	a.showMode()
}

// CycleMode goes to the next mode. It passes over full, which a stray key
// should not be able to choose.
func (a *App) CycleMode() {
	cycle := []guard.Mode{guard.Auto, guard.Plan, guard.Ask}
	a.SetMode(cycle[(slices.Index(cycle, a.guard.Mode())+1)%len(cycle)])
}

func (a *App) modeOptions(context.Context) (options []ask.Option) {
	for _, mode := range guard.Modes() {
		options = append(options, ask.Option{Value: string(mode), Description: mode.Meaning(), Current: mode == a.guard.Mode()})
	}
	return options
}

// chooseMode is /mode.
func (a *App) chooseMode(ctx context.Context, name string) error {
	if name == "" {
		a.print(optionTable(a.modeOptions(ctx)))
		return nil
	}
	mode, err := guard.ParseMode(name)
	if err != nil {
		return err
	}
	a.SetMode(mode)
	a.inform(fmt.Sprintf("mode %s: %s", mode, mode.Meaning()))
	return nil
}

// offerPlan follows a turn. If that made a plan, the user may have it carried out.
func (a *App) offerPlan(ctx context.Context) {
	if a.guard.Mode() != guard.Plan || len(a.Status().Queued) > 0 {
		return
	}
	a.mode.mu.Lock()
	mode := a.mode.beforePlan
	a.mode.mu.Unlock()

	if a.confirm(ctx, fmt.Sprintf("Carry out this plan in %s mode?", mode)) {
		a.SetMode(mode)
		a.Send(Input{Text: "Carry out the plan.", FollowUp: true})
	}
}
