package app

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
)

// skillCommands list and load the user's skills.
type skillCommands struct {
	console  *console
	config   *configuration
	sessions *sessions
}

func (c skillCommands) skillOptions(context.Context) []ask.Option {
	var options []ask.Option
	for _, skill := range c.config.library().Skills() {
		options = append(options, ask.Option{Value: skill.Name, Description: skill.Description})
	}
	return options
}

// listSkills is /skills.
func (c skillCommands) listSkills(ctx context.Context, _ string) error {
	var rows [][]string
	for _, skill := range c.skillOptions(ctx) {
		rows = append(rows, []string{skill.Value, termtext.Line(skill.Description, longestHelp)})
	}
	if rows == nil {
		c.console.inform("no skills; a skill is a folder with a SKILL.md, in skills/ of ~/.assay, .assay, .agents or .claude")
	} else {
		c.console.print(table(rows))
	}
	return nil
}

// loadSkill is /skill.
func (c skillCommands) loadSkill(ctx context.Context, args string) error {
	for _, skill := range c.config.library().Skills() {
		// A name may have spaces in it.
		n := len(skill.Name)
		if len(args) < n || !strings.EqualFold(skill.Name, args[:n]) || len(args) > n && !unicode.IsSpace(rune(args[n])) {
			continue
		}
		text, err := c.sessions.current.Fill(ctx, skill.AsCommand().Expand(strings.TrimSpace(args[n:])), "")
		if err != nil {
			return err
		}
		if err := c.sessions.current.Pin("skill "+skill.Name, skill.Body+args[n:], text); err != nil {
			return err
		}
		c.console.inform("loaded the skill " + skill.Name)
		return nil
	}
	return fmt.Errorf("there is no skill %q; /skills lists them", args)
}
