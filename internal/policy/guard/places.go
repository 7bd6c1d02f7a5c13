package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// OutputFolder returns the folder that holds the saved output of commands.
func OutputFolder(d dirs.Dirs) string { return filepath.Join(d.Home, "output") }

// place works out the paths that the settings name.
func (r *rules) place(d dirs.Dirs, addDirs []string) error {
	hidden, err := settingPaths(d, "hidden", r.settings.Sandbox.Hidden)
	if err != nil {
		return err
	}
	writable, err := settingPaths(d, "writable", r.settings.Sandbox.Writable)
	if err != nil {
		return err
	}
	r.writable = slices.Concat(writable, addDirs)
	r.hidden = sync.OnceValue(func() []string {
		stores := slices.Concat(sandbox.CredentialStores(d.User), []string{d.Home, d.Cache})
		for i, store := range stores {
			stores[i] = resolveExisting(store)
		}
		// Whoever starts assay below such a folder means to work there.
		stores = slices.DeleteFunc(stores, func(store string) bool { return store != d.Project && fspath.Within(store, d.Project) })
		return append(slices.DeleteFunc(stores, func(store string) bool { return store == "" }), hidden...)
	})
	return nil
}

// settingPaths resolves the paths of a setting. Relative ones start at the
// project, so that they mean the same wherever in it assay is started.
func settingPaths(d dirs.Dirs, name string, written []string) ([]string, error) {
	d.Cwd = d.Project
	paths := make([]string, len(written))
	for i, path := range written {
		if strings.TrimSpace(path) == "" || strings.ContainsAny(path, "*?") || strings.HasPrefix(path, "$") {
			return nil, fmt.Errorf(`%q in "sandbox.%s" is not a path; name a file or a folder, with no wildcard or variable (~ is your home folder)`, path, name)
		}
		paths[i] = fspath.Resolve(d.Abs(path))
	}
	return paths, nil
}

// resolveExisting spends one system call on a path that is not there.
func resolveExisting(path string) string {
	if _, err := os.Lstat(path); err != nil {
		return path
	}
	return fspath.Resolve(path)
}

// Policy returns what confined commands may reach.
func (g *Guard) Policy() sandbox.Policy {
	_, r := g.state()
	d, s := g.config.Dirs, r.settings.Sandbox
	sockets := make([]string, len(s.Sockets))
	for i, socket := range s.Sockets {
		sockets[i] = fspath.Resolve(d.Abs(socket))
	}
	var protected []string
	for _, name := range sources.ProtectedNames() {
		protected = append(protected, filepath.Join(d.Project, name))
	}
	return sandbox.Policy{
		Project:   d.Project,
		Protected: protected,
		Writable:  slices.Clone(r.writable),
		Hidden:    slices.Clone(r.hidden()),
		Readable:  append(slices.Clone(g.skills), OutputFolder(d)),
		Network:   s.Network,
		Ports:     slices.Clone(s.Ports),
		Sockets:   sockets,
		User:      d.User,
		Env:       g.config.Env,
		State:     filepath.Join(d.Home, "sandbox", d.Slug()),
	}
}
