package app

import (
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Retrieval returns a workspace that can only search, and needs no model. It passes
// over the same private files as a conversation does. The caller closes its Search.
func Retrieval(d dirs.Dirs, oneShot bool) (*tools.Workspace, error) {
	settings, _, err := config.Load(d, false)
	if err != nil {
		return nil, err
	}
	g, err := guard.New(guard.Config{Dirs: d, Settings: settings})
	if err != nil {
		return nil, err
	}
	engine := newSearch(d, g, search.Options{OneShot: oneShot})
	return &tools.Workspace{Dirs: d, Guard: g, Search: engine, Model: func() llm.Model { return llm.Model{} }}, nil
}

// newSearch returns the project's engine, which passes over what is private.
func newSearch(d dirs.Dirs, g *guard.Guard, options search.Options) *search.Engine {
	options.Root, options.Skip, options.SkipText = d.Project, g.Private, guard.StartsWithKey
	if !d.Broad() { // a whole home folder is too much to index unasked
		options.CacheDir = d.Cache
	}
	options.Env = g.Environ()
	return search.New(options)
}
