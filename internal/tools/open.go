package tools

import (
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools/lsp"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
	"github.com/assay-agent/assay/llm"
)

// Open returns a workspace with a guard, a sandbox, a shell and a search engine,
// none of which does any work yet. progress, which may be nil, is told how the
// index is getting on. The caller sets Seen and Model, and calls [Workspace.Close].
func Open(c guard.Config, progress func(text string)) (*Workspace, error) {
	w := &Workspace{Dirs: c.Dirs}
	c.Strength = func() sandbox.Strength { return w.Sandbox.Strength() }
	c.View = func() guard.View { return w.Sandbox }
	g, err := guard.New(c)
	if err != nil {
		return nil, err
	}
	w.Guard, w.Sandbox = g, sandbox.New(g.Policy)
	w.Shell = shell.NewRunner(shell.Options{Sandbox: w.Sandbox, OutputDir: guard.OutputFolder(c.Dirs), Env: g.Environ(), Redact: g.Redactor().RedactOutput})
	w.Search = newSearch(c.Dirs, g, search.Options{Progress: progress})
	if !c.Dirs.Broad() { // a whole home folder is too much to analyse unasked
		w.Languages = lsp.New(languageProject(w), c.Settings.LanguageServers)
	}
	return w, nil
}

// OpenForSearch returns a workspace that can only search, and needs no model. It
// passes over the same private files as any other. The caller closes its Search.
func OpenForSearch(d dirs.Dirs, env environ.Env, oneShot bool) (*Workspace, error) {
	settings, _, err := config.Load(d, false)
	if err != nil {
		return nil, err
	}
	g, err := guard.New(guard.Config{Dirs: d, Env: env, Settings: settings})
	if err != nil {
		return nil, err
	}
	return &Workspace{Dirs: d, Guard: g, Search: newSearch(d, g, search.Options{OneShot: oneShot}), Model: func() llm.Model { return llm.Model{} }}, nil
}

// newSearch returns the project's engine, which passes over what is private.
func newSearch(d dirs.Dirs, g *guard.Guard, options search.Options) *search.Engine {
	options.Root, options.Env, options.Skip, options.SkipText = d.Project, g.Environ(), g.Private, secrets.StartsWithKey
	if !d.Broad() { // a whole home folder is too much to index unasked
		options.CacheDir = d.Cache
	}
	return search.New(options)
}

// Reload has the guard and the sandbox take up new settings. After an error the
// old ones still hold.
func (w *Workspace) Reload(settings config.Settings) error {
	if err := w.Guard.Reload(settings); err != nil {
		return err
	}
	w.Sandbox.SetPolicy(w.Guard.Policy())
	if w.Languages != nil {
		w.Languages.Reload(settings.LanguageServers)
	}
	return nil
}

// Close ends the commands and the indexing that are still running.
func (w *Workspace) Close() {
	if w.Languages != nil {
		w.Languages.Close()
	}
	w.Shell.Close()
	w.Sandbox.Close()
	w.Search.Close()
}
