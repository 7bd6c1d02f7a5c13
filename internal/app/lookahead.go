package app

import (
	"sync"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/conversation/prompt"
)

// findings are slow to make in a home that other agents have lived in. Each function
// does its work once, and a second caller waits for the first.
type findings struct {
	others func() (*otherAgents, error)
	survey func() prompt.Survey
}

// lookAhead begins to make the findings in the background.
func (c *configuration) lookAhead(work *parallel.Group, settings config.Settings) findings {
	var f findings
	f.others = sync.OnceValues(func() (*otherAgents, error) { return c.readOtherAgents(settings) })
	f.survey = sync.OnceValue(func() prompt.Survey {
		others, _ := f.others() // whoever wants the survey has had the error
		return prompt.Find(c.dirs, settings.OtherAgents, others.Plugins)
	})
	work.Run(func() { f.survey() })
	return f
}

// loadAtStart hands the findings to the parts, which were made without them.
func (l loader) loadAtStart(found findings) error {
	others, err := found.others()
	if err != nil {
		return err
	}
	settings := others.addTo(l.config.settings())
	l.parts.Guard.Allow(settings)
	l.config.others.Store(others)
	l.config.loaded.Store(&settings)
	l.loadLibrary(found.survey)
	return nil
}
