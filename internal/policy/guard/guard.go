// Package guard decides what the model's calls may do: run, ask the user first,
// or be refused. It enforces nothing by itself. File tools act on the path that
// it returns, and commands run under the sandbox profile that it picks.
//
// A refusal is an error worded for the model, with a way on.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/permission"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// Config is what a [Guard] is made from. Its functions and its Redactor may be nil.
type Config struct {
	Dirs     dirs.Dirs
	Settings config.Settings
	// Env is the user's environment.
	Env environ.Env
	// Redactor knows the provider keys. The guard tells it of all other secrets.
	Redactor *secrets.Redactor
	// Mode, if not empty, takes the place of the one in Settings.
	Mode Mode
	// Allow and AddDirs hold the command prefixes and folders of this run alone.
	Allow, AddDirs []string
	Ask            ask.Func
	Warn           func(text string)
	Strength       func() sandbox.Strength
	View           func() View
	// Undoable reports whether undo could bring back all that a folder holds.
	Undoable func(ctx context.Context, folder string) bool

	// original, in a copy of a project, holds the rules as they apply to the project itself.
	original *permission.Rules
	// follows, in such a copy, is the project's guard, whose mode applies.
	follows *Guard
}

// Guard is safe for concurrent use.
type Guard struct {
	*common
	// loosest, if it is set, applies in place of a looser mode.
	loosest Mode
}

// common is what all the guards of one run share.
type common struct {
	config  Config
	places  places
	answers answers

	nested nestedRepositories
	// asking is held while an "always" could be given. A cancelled call can give up on it.
	asking chan struct{}

	mu    sync.Mutex
	mode  Mode
	rules *rules
}

// rules is what the settings and the rule files come to. It never changes.
type rules struct {
	settings    config.Settings
	commands    *cmdrule.Rules
	permissions *permission.Rules
	allow       func() []allowRule
	// writable holds the folders that count as part of the project.
	writable []string
	readable []string
	hidden   func() []string
}

// New returns a guard, or an error if a rule cannot be read.
func New(c Config) (*Guard, error) {
	if c.Ask == nil {
		c.Ask = func(context.Context, ask.Question) (ask.Answer, error) { return ask.Answer{}, ask.ErrNobody }
	}
	if c.Warn == nil {
		c.Warn = func(string) {}
	}
	if c.Strength == nil {
		c.Strength = func() sandbox.Strength { return sandbox.Strength{} }
	}
	if c.Redactor == nil {
		c.Redactor = new(secrets.Redactor)
	}
	c.AddDirs = slices.Clone(c.AddDirs)
	for i, dir := range c.AddDirs {
		c.AddDirs[i] = fspath.Resolve(c.Dirs.Abs(dir))
		if info, err := os.Stat(c.AddDirs[i]); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--add-dir %s: there is no such folder", dir)
		}
	}
	g := &Guard{common: &common{config: c, asking: make(chan struct{}, 1), mode: cmp.Or(c.Mode, Mode(c.Settings.Mode), Auto)}}
	g.places = places{dirs: c.Dirs, env: c.Env, view: c.View, skills: sources.SkillFolders(c.Dirs), answers: &g.answers}
	c.Redactor.Watch(append([]string{c.Dirs.Project, c.Dirs.Cwd}, c.AddDirs...)...)
	c.Redactor.WatchEnvironment(c.Env)
	if err := g.Reload(c.Settings); err != nil {
		return nil, err
	}
	return g, nil
}

// Reload takes new settings and reads the rule files again. The mode stays.
// After an error the old rules still hold.
func (g *Guard) Reload(settings config.Settings) error {
	d := g.config.Dirs
	own := sources.HomePaths(d, sources.DenyRules)[0]
	others := slices.DeleteFunc(sources.Paths(d, sources.DenyRules, false), func(path string) bool { return path == own })
	commands, err := cmdrule.Load(own, others...)
	if err != nil {
		return err
	}
	r := &rules{settings: settings, commands: commands}
	r.permissions, err = permission.Load(d, settings)
	if err != nil {
		return err
	}
	if g.config.original != nil {
		r.permissions.AlsoHide(g.config.original)
	}
	allow, err := parseAllow(g.allowed(settings))
	if err != nil {
		return err
	}
	r.allow = func() []allowRule { return allow }
	if err := r.place(d, g.config.AddDirs); err != nil {
		return err
	}
	for _, warning := range slices.Concat(commands.Warnings, r.permissions.Warnings) {
		g.config.Warn(warning)
	}
	g.mu.Lock()
	g.rules = r
	g.mu.Unlock()
	g.answers.locked(func() { g.answers.grants = nil })
	return nil
}

// Allow takes settings that differ from the last ones only in the commands and hosts
// that they allow. It reads no file, and parses the rules only for the first call that
// needs them, so they must have been checked.
func (g *Guard) Allow(settings config.Settings) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := *g.rules
	r.settings, r.allow = settings, sync.OnceValue(func() []allowRule {
		allow, _ := parseAllow(g.allowed(settings)) // after an error, nothing is allowed
		return allow
	})
	g.rules = &r
}

// Mode returns the current mode.
func (g *Guard) Mode() Mode {
	mode, _ := g.state()
	return mode
}

// SetMode changes the mode for the calls that are judged from now on.
func (g *Guard) SetMode(mode Mode) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
}

func (g *Guard) state() (Mode, *rules) {
	g.mu.Lock()
	mode, r := g.mode, g.rules
	g.mu.Unlock()
	if g.config.follows != nil {
		mode = g.config.follows.Mode()
	}
	if g.loosest != "" && g.loosest.Stricter(mode) {
		mode = g.loosest
	}
	return mode, r
}

// asksForCommands reports whether the user's own mode is ask. A limit to plan mode,
// which runs commands unasked, must not lift that.
func (g *Guard) asksForCommands() bool { return (&Guard{common: g.common}).Mode() == Ask }

// AtMost returns a guard with g's rules and answers, whose mode follows g's but is
// never looser than the given one. An empty mode sets no further limit.
func (g *Guard) AtMost(mode Mode) *Guard {
	if mode == "" || g.loosest != "" && g.loosest.Stricter(mode) {
		return g
	}
	return &Guard{common: g.common, loosest: mode}
}

// Redactor returns the redactor, which knows the secrets of the project and the environment too.
func (g *Guard) Redactor() *secrets.Redactor { return g.config.Redactor }

// Approve puts an approval to the user. Anything but a yes is an error for the
// model. In a headless run it matches [ask.ErrNobody].
func (g *Guard) Approve(ctx context.Context, q ask.Question) (always bool, err error) {
	answer, err := g.config.Ask(ctx, q)
	switch {
	case errors.Is(err, ask.ErrNobody):
		return false, fmt.Errorf("refused: this needs approval (%s), and %w. Go on without it if you can; else tell the user that it takes %s", q.Reason, err, q.Remedy)
	case err != nil:
		return false, err
	case answer.Yes:
		return answer.Always && q.Always != "", nil
	case answer.Text != "":
		return false, fmt.Errorf("the user refused, and says: %s", answer.Text)
	default:
		return false, errors.New("the user refused. Do not try to reach the same end another way; go on without it, or ask what they want")
	}
}

// approveUnless is [Guard.Approve] for a question that an earlier answer may have
// settled. Calls take turns at it, and approved records an answer before the next
// call looks, so that "always" also answers those that were waiting.
func (g *Guard) approveUnless(ctx context.Context, settled func() bool, q ask.Question, approved func(always bool) error) error {
	if settled() {
		return nil
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if settled() {
		return nil
	}
	always, err := g.Approve(ctx, q)
	if err != nil {
		return err
	}
	return approved(always)
}

// remember warns if an answer of "always" could not be saved.
func (g *Guard) remember(err error) {
	if err != nil {
		g.config.Warn(fmt.Sprintf("that is allowed only until assay exits: %v", err))
	}
}

const fullMode = "--mode full"
