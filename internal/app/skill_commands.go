package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config/sources"
)

// skillCommands list and load the user's skills.
type skillCommands struct {
	console  *console
	config   *configuration
	sessions *sessions
}

func (c skillCommands) skillOptions(context.Context) []ask.Option {
	var options []ask.Option
	for _, skill := range c.config.library.Load().Skills {
		options = append(options, ask.Option{Value: skill.Name, Description: skill.Description})
	}
	return options
}

// listSkills is /skills.
func (c skillCommands) listSkills(ctx context.Context, _ string) error {
	var rows [][]string
	for _, skill := range c.skillOptions(ctx) {
		rows = append(rows, []string{skill.Value, skill.Description})
	}
	if rows == nil {
		c.console.inform("no skills; a skill is a Markdown file with front matter in " + strings.Join(sources.Paths(c.config.dirs, sources.Skills, false), " or "))
	} else {
		c.console.print(table(rows))
	}
	return nil
}

// loadSkill is /skill.
func (c skillCommands) loadSkill(_ context.Context, name string) error {
	for _, skill := range c.config.library.Load().Skills {
		if !strings.EqualFold(skill.Name, name) {
			continue
		}
		text := fmt.Sprintf("[The user has loaded the skill %s, from %s. Follow it from now on.]\n%s", skill.Name, filepath.Dir(skill.Path), skill.Body)
		if err := c.sessions.current.Pin("skill "+skill.Name, skill.Body, text); err != nil {
			return err
		}
		c.console.inform("loaded the skill " + skill.Name)
		return nil
	}
	return fmt.Errorf("there is no skill %q; /skills lists them", name)
}
