package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// permissionCommands show the rules in force, and take back answers of "always".
type permissionCommands struct{ loader }

// permissions is /permissions.
func (c permissionCommands) permissions(_ context.Context, args string) error {
	saved, err := c.saved()
	if err != nil {
		return err
	}
	switch verb, which, _ := strings.Cut(args, " "); {
	case verb == "":
		c.list(saved)
		return nil
	case (verb == "remove" || verb == "rm") && which != "":
		return c.remove(saved, strings.TrimSpace(which))
	}
	return errors.New("use /permissions, or /permissions remove with the number of a saved answer")
}

// saved returns the answers of "always" as home's file has them now.
func (c permissionCommands) saved() ([]config.Entry, error) {
	settings, _, err := config.Load(c.config.dirs, false)
	return slices.DeleteFunc(settings.Entries, func(e config.Entry) bool { return !e.Saved }), err
}

func (c permissionCommands) list(saved []config.Entry) {
	const width = 100
	mode := c.parts.Guard.Mode()
	var rows [][]string
	for _, e := range c.parts.Guard.RulesInForce() {
		rows = append(rows, []string{e.Key, termtext.Line(e.Value, width), c.config.dirs.Show(e.Source)})
	}
	text := fmt.Sprintf("mode %s: %s\n\n%s", mode, mode.Meaning(), table(rows))
	if len(saved) > 0 {
		rows = nil
		for i, e := range saved {
			rows = append(rows, []string{strconv.Itoa(i + 1), e.Key, termtext.Line(e.Value, width)})
		}
		text += fmt.Sprintf("\n\nAnswers of \"always\" in %s; /permissions remove N takes one back:\n%s", saved[0].Source, table(rows))
	}
	c.console.print(text)
}

// remove takes an answer's number, or its text with or without the escalation.
func (c permissionCommands) remove(saved []config.Entry, which string) error {
	at := slices.IndexFunc(saved, func(e config.Entry) bool { return e.Value == which || strings.HasPrefix(e.Value, which+" (") })
	if n, err := strconv.Atoi(which); err == nil && n >= 1 && n <= len(saved) {
		at = n - 1
	}
	if at < 0 {
		return fmt.Errorf("%q is not a saved answer; /permissions numbers them, and names the file of each other rule", which)
	}
	if err := c.parts.Guard.Forget(saved[at]); err != nil {
		return err
	}
	if err := c.reload(); err != nil {
		return err
	}
	c.console.inform(fmt.Sprintf("removed %s %s", saved[at].Key, saved[at].Value))
	return nil
}

func (c permissionCommands) options(context.Context) (options []ask.Option) {
	saved, _ := c.saved() // the command itself reports a file that cannot be read
	for i, e := range saved {
		options = append(options, ask.Option{Value: "remove " + strconv.Itoa(i+1), Description: e.Key + " " + e.Value})
	}
	return options
}

// followSetting takes up a mode that has changed in the settings if it is stricter.
// To loosen the mode takes /mode, so that no edit of a file does it by the way.
func (m *modes) followSetting(was, is string) {
	switch mode, current := guard.Mode(is), m.guard.Mode(); {
	case is == was || mode == current:
	case mode.Stricter(current):
		m.set(mode)
		m.console.inform(fmt.Sprintf("mode %s: %s", mode, mode.Meaning()))
	default:
		m.console.inform(fmt.Sprintf("the settings now say %s, but the mode stays %s until /mode %s", mode, current, mode))
	}
}
