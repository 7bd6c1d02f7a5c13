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
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// OutputFolder returns the folder that holds what the project's model may read
// back: long output and compacted conversations. No other project can read it.
func OutputFolder(d dirs.Dirs) string { return filepath.Join(d.Home, "output", d.Slug()) }

// place works out the paths that the settings name.
func (r *rules) place(d dirs.Dirs, addDirs []string) error {
	readable, err := settingPaths(d, "readable", r.settings.Sandbox.Readable)
	if err != nil {
		return err
	}
	writable, err := settingPaths(d, "writable", r.settings.Sandbox.Writable)
	if err != nil {
		return err
	}
	r.readable, r.writable = readable, slices.Concat(fspath.ResolveAll(writable), addDirs)
	r.hidden = sync.OnceValue(func() []string {
		stores := slices.Concat(sandbox.CredentialStores(d.User), []string{d.Home, d.Cache})
		for i, store := range stores {
			stores[i] = resolveExisting(store)
		}
		// Whoever starts assay below such a folder means to work there.
		stores = slices.DeleteFunc(stores, func(store string) bool { return store != d.Project && fspath.Within(store, d.Project) })
		return slices.DeleteFunc(stores, func(store string) bool { return store == "" })
	})
	return nil
}

// settingPaths makes the paths of a setting absolute. Relative ones start at the
// project, so that they mean the same wherever in it assay is started.
func settingPaths(d dirs.Dirs, name string, written []string) ([]string, error) {
	d.Cwd = d.Project
	paths := make([]string, len(written))
	for i, path := range written {
		if strings.TrimSpace(path) == "" || strings.ContainsAny(path, "*?") || strings.HasPrefix(path, "$") {
			return nil, fmt.Errorf(`%q in "sandbox.%s" is not a path; name a file or a folder, with no wildcard or variable (~ is your home folder)`, path, name)
		}
		paths[i] = d.Abs(path)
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
	for _, name := range protectedNames() {
		protected = append(protected, filepath.Join(d.Project, filepath.FromSlash(name)))
	}
	return sandbox.Policy{
		Project:      d.Project,
		Protected:    protected,
		Writable:     slices.Clone(r.writable),
		Hidden:       slices.Clone(r.hidden()),
		Readable:     slices.Concat(g.places.skills, linksBelow(g.places.skills), r.readable, []string{OutputFolder(d)}),
		Rules:        g.pathRules,
		IsSecret:     secrets.IsFile,
		IsCredential: secrets.IsCredential,
		Network:      s.Network,
		Ports:        slices.Clone(s.Ports),
		Sockets:      sockets,
		User:         d.User,
		Env:          g.config.Env,
		State:        filepath.Join(d.Home, "sandbox", d.Slug()),
	}
}

// pathRules is asked before each confined command.
func (g *Guard) pathRules() sandbox.Rules {
	_, r := g.state()
	hidden, readOnly := g.ruledPaths()
	nested := g.nested.find(g.Redactor().Folders(), g.config.Dirs.Project, r.writable)
	return sandbox.Rules{Hidden: hidden, ReadOnly: readOnly, Repositories: nested, Writable: r.writable}
}

// linksBelow returns the links at the top of folders, as a skill often is one.
func linksBelow(folders []string) (links []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type() == os.ModeSymlink {
				links = append(links, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return links
}
