package tools

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/outline"
	"github.com/assay-agent/assay/internal/tools/lsp"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// languageProject is the workspace as language servers need it.
func languageProject(w *Workspace) lsp.Project {
	return lsp.Project{
		Root: w.Dirs.Project, Sandbox: w.Sandbox, List: w.modificationTimes, Users: w.usersOf,
		Env: func() environ.Env { return w.Guard.EnvironFor(sandbox.ReadOnly) },
	}
}

func (w *Workspace) modificationTimes(ctx context.Context, globs []string) map[string]time.Time {
	times := map[string]time.Time{}
	found, _ := w.Search.Find(ctx, search.FindQuery{Globs: globs, After: time.Unix(0, 0)}) // what was listed will do
	for _, entry := range found.Entries {
		times[entry.Path] = entry.Modified
	}
	return times
}

// usersOf guesses which files the changes may break, for the servers that check
// only open ones: those that name a definition which was touched, and first of
// all those that also name its file.
func (w *Workspace) usersOf(ctx context.Context, changes []lsp.Change, globs []string) []string {
	const most = 20
	names, modules := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if c.Before == nil {
			continue
		}
		for _, name := range touchedNames(c) {
			names[regexp.QuoteMeta(name)] = true
		}
		name := filepath.Base(c.Path)
		modules[regexp.QuoteMeta(strings.TrimSuffix(name, filepath.Ext(name)))] = true
	}
	naming := func(words map[string]bool) (paths []string) {
		if len(words) == 0 {
			return nil
		}
		pattern := `\b(?:` + strings.Join(slices.Sorted(maps.Keys(words)), "|") + `)\b`
		report, _ := w.Search.Grep(ctx, search.Query{Pattern: pattern, Globs: globs}, 0) // it is only a guess
		for _, f := range report.Files {
			paths = append(paths, f.Path)
		}
		return paths
	}
	users := naming(names)
	if len(users) > most {
		importers := naming(modules)
		others := slices.DeleteFunc(slices.Clone(users), func(path string) bool { return slices.Contains(importers, path) })
		users = append(slices.DeleteFunc(users, func(path string) bool { return !slices.Contains(importers, path) }), others...)[:most]
	}
	return users
}

// touchedNames returns the names of the definitions whose text a change has not
// kept. Of a type it gives the name only if more than its methods has changed.
func touchedNames(c lsp.Change) (names []string) {
	after := ""
	if c.After != nil {
		after = *c.After
	}
	lines := strings.SplitAfter(*c.Before, "\n")
	defs := outline.Parse(c.Path, []byte(*c.Before))
	for i, d := range defs {
		end := d.End
		if i+1 < len(defs) && defs[i+1].Depth > d.Depth {
			end = max(defs[i+1].Start-1, d.Line)
		}
		if strings.Contains(after, strings.Join(lines[d.Line-1:min(end, len(lines))], "")) {
			continue
		}
		// A constructor is called by the name of its type.
		if d.Parent != "" && (d.Name == "__init__" || d.Name == "constructor") {
			d.Name = d.Parent
		}
		names = append(names, d.Name)
	}
	return names
}
