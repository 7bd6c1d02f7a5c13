package app

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/policy/trust"
)

// settleTrust finds out whether the project's files, as they are now, are
// trusted, and asks if the user has not said.
func (a *App) settleTrust(ctx context.Context) error {
	status, err := trust.Check(a.dirs)
	if a.trusted = status.Trusted || a.options.Trust; err != nil || a.trusted {
		return err
	}
	if !a.options.Headless && !status.Declined {
		return a.askForTrust(ctx, status)
	}
	remedy := "/trust"
	if a.options.Headless {
		remedy = "--trust"
	}
	a.warn("this project is not trusted, so these are left out (" + remedy + " lets them in): " + strings.Join(status.Items, "; "))
	return nil
}

func (a *App) askForTrust(ctx context.Context, status trust.Status) error {
	answer, err := a.ask(ctx, status.Question(a.dirs))
	if err != nil {
		return err
	}
	if a.trusted = answer.Yes; a.trusted {
		return status.Grant(a.dirs)
	}
	return status.Decline(a.dirs)
}

// reviewTrust is /trust.
func (a *App) reviewTrust(ctx context.Context, _ string) error {
	status, err := trust.Check(a.dirs)
	switch {
	case err != nil:
		return err
	case len(status.Items) == 0:
		a.inform("this project has nothing that needs trust")
		return nil
	}
	if err := a.askForTrust(ctx, status); err != nil {
		return err
	}
	if a.trusted {
		a.inform("this project is trusted")
	} else {
		a.inform("this project is not trusted")
	}
	return a.reload()
}
