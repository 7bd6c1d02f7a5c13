package app

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/policy/trust"
)

// settleTrust finds out whether the project's files, as they are now, are
// trusted, and asks if the user has not said.
func (r reloadCommands) settleTrust(ctx context.Context) error {
	c := r.config
	status, err := trust.Check(c.dirs)
	c.trusted = status.Trusted || c.options.Trust
	if err != nil || c.trusted {
		return err
	}
	if !c.options.Headless && !status.Declined {
		return r.askForTrust(ctx, status)
	}
	remedy := "/trust"
	if c.options.Headless {
		remedy = "--trust"
	}
	r.console.warn("this project is not trusted, so these are left out (" + remedy + " lets them in): " + strings.Join(status.Items, "; "))
	return nil
}

func (r reloadCommands) askForTrust(ctx context.Context, status trust.Status) error {
	answer, err := r.ask(ctx, status.Question(r.config.dirs))
	if err != nil {
		return err
	}
	r.config.trusted = answer.Yes
	if answer.Yes {
		return status.Grant(r.config.dirs)
	}
	return status.Decline(r.config.dirs)
}

// trustAtStart lets in the project's files if the user now trusts them.
func (r reloadCommands) trustAtStart(ctx context.Context) error {
	if r.config.trusted {
		return nil
	}
	if err := r.settleTrust(ctx); err != nil || !r.config.trusted {
		return err
	}
	return r.reload()
}

// reviewTrust is /trust.
func (r reloadCommands) reviewTrust(ctx context.Context, _ string) error {
	status, err := trust.Check(r.config.dirs)
	switch {
	case err != nil:
		return err
	case len(status.Items) == 0:
		r.console.inform("this project has nothing that needs trust")
		return nil
	}
	if err := r.askForTrust(ctx, status); err != nil {
		return err
	}
	if r.config.trusted {
		r.console.inform("this project is trusted")
	} else {
		r.console.inform("this project is not trusted")
	}
	return r.reload()
}
