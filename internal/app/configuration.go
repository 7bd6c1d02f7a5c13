package app

import (
	"cmp"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/policy/trust"
)

// configuration holds what the user's files say, with this run's options laid
// over them. Only the worker changes it; any goroutine may read the settings
// and the library.
type configuration struct {
	dirs    dirs.Dirs
	options Options
	trusted bool

	loaded  atomic.Pointer[config.Settings]
	loading atomic.Pointer[func() *prompt.Library]
	others  atomic.Pointer[otherAgents]
}

// loadConfiguration reads assay's own settings, and returns its warnings about them.
func loadConfiguration(options Options) (*configuration, []string, error) {
	d, err := dirs.Locate(options.Cwd, options.Env)
	if err != nil {
		return nil, nil, err
	}
	status, err := trust.Check(d)
	if err != nil {
		return nil, nil, err
	}
	c := &configuration{dirs: d, options: options, trusted: status.Trusted || options.Trust}
	settings, warnings, err := c.readSettings()
	c.loaded.Store(&settings)
	return c, warnings, err
}

func (c *configuration) readSettings() (config.Settings, []string, error) {
	s, warnings, err := config.Load(c.dirs, c.trusted)
	s.Thinking = cmp.Or(c.options.Thinking, s.Thinking)
	s.MaxRounds = cmp.Or(c.options.MaxRounds, s.MaxRounds)
	s.Stream = s.Stream && !c.options.NoStream
	return s, warnings, err
}

func (c *configuration) settings() config.Settings { return *c.loaded.Load() }

// library waits, if need be, until the library has been read.
func (c *configuration) library() *prompt.Library { return (*c.loading.Load())() }

// change alters the settings for this run only.
func (c *configuration) change(change func(*config.Settings)) {
	settings := c.settings()
	change(&settings)
	c.loaded.Store(&settings)
}
