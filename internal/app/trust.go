package app

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/policy/otheragent"
	"github.com/assay-agent/assay/internal/policy/trust"
)

// settleTrust finds out whether the project's files, as they are now, are
// trusted. It asks about them, and about the other agents' waiting items, if the
// user has not said, and reports whether the user let anything in.
func (r reloadCommands) settleTrust(ctx context.Context) (admitted bool, _ error) {
	c := r.config
	status, err := trust.Check(c.dirs)
	c.trusted = status.Trusted || c.options.Trust
	if err != nil {
		return false, err
	}
	waiting, remedy := c.others.Load().Waiting, "/trust"
	if c.options.Headless {
		remedy = "--trust"
	}
	if !c.trusted && (c.options.Headless || status.Declined) {
		r.console.warn("this project is not trusted, so these are left out (" + remedy + " lets them in): " + strings.Join(status.Items, "; "))
	}
	if c.trusted || status.Declined {
		status = trust.Status{}
	}
	switch {
	case c.options.Headless && waiting != nil:
		r.console.warn("left out until you agree to them, in assay or with --trust: " + strings.Join(new(tally).addItems(waiting).lines(), "; "))
	case !c.options.Headless && (waiting != nil || status.Items != nil):
		return r.askForTrust(ctx, status, waiting)
	}
	return false, nil
}

func (r reloadCommands) askForTrust(ctx context.Context, status trust.Status, others []otheragent.Item) (bool, error) {
	d := r.config.dirs
	answer, err := r.ask(ctx, status.Question(d, others...))
	if err != nil {
		return false, err
	}
	if status.Items != nil {
		r.config.trusted = answer.Yes
		record := status.Decline
		if answer.Yes {
			record = status.Grant
		}
		err = record(d)
	}
	// A no to a project is no answer about the user's own files.
	if !answer.Yes && status.Concerns(others) {
		others = slices.DeleteFunc(slices.Clone(others), func(item otheragent.Item) bool { return !item.File.InProject() })
	}
	return answer.Yes, errors.Join(err, trust.AnswerOthers(d, others, answer.Yes))
}

// trustAtStart lets in the files that the user now trusts.
func (r reloadCommands) trustAtStart(ctx context.Context) error {
	if r.config.trusted && r.config.others.Load().Waiting == nil {
		return nil
	}
	if admitted, err := r.settleTrust(ctx); err != nil || !admitted {
		return err
	}
	return r.reload()
}

// reviewTrust is /trust.
func (r reloadCommands) reviewTrust(ctx context.Context, _ string) error {
	status, err := trust.Check(r.config.dirs)
	if err != nil {
		return err
	}
	others := r.config.others.Load().Items
	if status.Items == nil && len(others) == 0 {
		r.console.inform("this project has nothing that needs trust")
		return nil
	}
	yes, err := r.askForTrust(ctx, status, others)
	if err != nil {
		return err
	}
	subject := "your other agents' settings are"
	if status.Concerns(others) {
		subject = "this project is"
	}
	if !yes {
		subject += " not"
	}
	r.console.inform(subject + " trusted")
	return r.reload()
}
