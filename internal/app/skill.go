package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/conversation/session"
)

func (a *App) skillOptions(context.Context) []ask.Option {
	var options []ask.Option
	for _, skill := range a.library.Load().skills {
		options = append(options, ask.Option{Value: skill.Name, Description: skill.Description})
	}
	return options
}

// listSkills is /skills.
func (a *App) listSkills(ctx context.Context, _ string) error {
	var rows [][]string
	for _, skill := range a.skillOptions(ctx) {
		rows = append(rows, []string{skill.Value, skill.Description})
	}
	if rows == nil {
		a.inform("no skills; a skill is a Markdown file with front matter in " + strings.Join(a.dirs.Layers("skills"), " or "))
	} else {
		a.print(table(rows))
	}
	return nil
}

// loadSkill is /skill.
func (a *App) loadSkill(_ context.Context, name string) error {
	for _, skill := range a.library.Load().skills {
		if !strings.EqualFold(skill.Name, name) {
			continue
		}
		topic := "skill " + skill.Name
		if body, _ := a.talk.Told(topic); body != skill.Body {
			text := fmt.Sprintf("[The user has loaded the skill %s, from %s. Follow it from now on.]\n%s", skill.Name, filepath.Dir(skill.Path), skill.Body)
			if err := a.talk.prepare(); err != nil {
				return err
			}
			if err := a.talk.tell(session.Pinned, topic, skill.Body, text); err != nil {
				return err
			}
		}
		a.inform("loaded the skill " + skill.Name)
		return nil
	}
	return fmt.Errorf("there is no skill %q; /skills lists them", name)
}
