package prompt

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/listing"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Section is one file of instructions.
type Section struct {
	Origin
	// Text starts with a heading that says where it is from.
	Text string
	// Paths holds the globs of a rule for certain paths. They start at base.
	Paths []string
	base  string
}

// gathering collects instructions, each text once.
type gathering struct {
	Loader
	sections []Section
	seen     map[string]bool
	// fallsBack says that the project has no instructions but those of the
	// format [sources.Fallback].
	fallsBack bool
}

// gatherStanding reads an administrator's instructions, the user's, and those of each
// folder down to the working directory, most specific last.
func (l Loader) gatherStanding() gathering {
	g := gathering{Loader: l, seen: map[string]bool{}}
	g.add(sources.Wanted(sources.InManaged(l.Dirs, sources.Instructions), l.OtherAgents), sources.Instructions)
	files := sources.Wanted(sources.Find(l.Dirs, sources.Instructions, sources.Override, sources.Fallback), l.OtherAgents)
	project := slices.IndexFunc(files, sources.File.InProject)
	g.addOrFallBack(files[:project])
	g.fallsBack = g.addOrFallBack(files[project:])
	return g
}

// addOrFallBack reports whether the files held nothing but fallbacks.
func (g *gathering) addOrFallBack(files []sources.File) bool {
	if g.add(files, sources.Instructions, sources.Override) {
		return false
	}
	g.add(files, sources.Fallback)
	return true
}

// add takes in those of the files that have one of the formats, and reports
// whether any has text.
func (g *gathering) add(files []sources.File, formats ...sources.Format) (found bool) {
	overridden := ""
	for _, source := range files {
		if !slices.Contains(formats, source.Format) || source.Path == overridden {
			continue
		}
		for _, path := range instructionFiles(source) {
			if g.beyondShared(source) {
				break
			}
			if text, _ := g.read(source, path); text != "" {
				found = true
				g.addFile(source, path, text)
				if source.Format == sources.Override {
					overridden = filepath.Join(filepath.Dir(path), "AGENTS.md")
				}
			}
		}
	}
	return found
}

// instructionFiles returns a source's file or, if it is a folder of rules, those in it.
func instructionFiles(source sources.File) []string {
	if source.Scope == sources.Above && !fspath.Exists(source.Path) {
		return nil // one try is enough for each of so many folders
	}
	switch path, info := spelled(source.Path); {
	case info == nil:
		return nil
	case info.IsDir() && !isMarkdown(path):
		return listFiles(path, maxDepth, isMarkdown)
	default:
		return []string{path}
	}
}

// beyondShared reports whether a source lies in or above a folder such as /tmp, in
// which anyone can leave a file. What is there has nothing to do with the project.
func (l Loader) beyondShared(source sources.File) bool {
	return source.Scope == sources.Above && slices.ContainsFunc(sources.FoldersDown(source.Folder, filepath.Dir(l.Dirs.Project)), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || info.Mode()&fs.ModeSticky != 0
	})
}

func (g *gathering) addFile(source sources.File, path, text string) {
	section := Section{Origin: Origin{path, source.Owner}, base: g.Dirs.Project}
	if source.InProject() || source.Scope == sources.Above {
		section.base = source.Folder
	}
	if isRule := !strings.EqualFold(path, source.Path); isRule {
		text, section.Paths = g.readRule(section.Origin, parseDocument(text))
	}
	g.addText(section, text, isUsersOwn(source), 0)
}

// readRule returns what a file in a folder of rules gives the model, and for
// which paths. With no paths it holds everywhere.
func (g *gathering) readRule(rule Origin, doc document) (text string, paths []string) {
	paths = slices.Concat(doc.list("paths"), doc.list("globs"), doc.list("applyto"))
	everywhere := func(glob string) bool { return glob == "**" || glob == "**/*" || glob == "*" }
	switch {
	case doc.is("alwaysapply", true), slices.ContainsFunc(paths, everywhere), paths == nil && rule.Owner == sources.Claude:
		return doc.body, nil
	case paths != nil:
		if bad := slices.IndexFunc(paths, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); bad >= 0 {
			g.Warn(fmt.Sprintf("%s: %q matches nothing, as a [ or { in it is not closed", rule.Path, paths[bad]))
		}
		return doc.body, paths
	case doc.text("description") != "":
		// Cursor and Copilot leave such a rule to the model's choice.
		return "Read this file when it bears on the task: " + doc.text("description"), nil
	}
	return "", nil // it is for the user to attach
}

// addText adds a section, and after it the files that it imports.
func (g *gathering) addText(section Section, text string, usersOwn bool, depth int) {
	text = strings.TrimSpace(withoutComments(text))
	scope := ""
	if section.Paths != nil {
		scope = ", for " + strings.Join(section.Paths, ", ")
	}
	if text == "" || g.seen[text] || g.seen[scope+text] {
		return
	}
	g.seen[scope+text] = true
	section.Text = fmt.Sprintf("# Instructions from %s%s\n%s", g.Dirs.Show(section.Path), scope, text)
	g.sections = append(g.sections, section)
	if depth < maxImportDepth {
		g.addImports(section, text, usersOwn, depth+1)
	}
}

// Joining returns the instructions that apply once a tool has worked on path,
// beyond the standing ones: those of its folders, and the rules for it.
func (l *Library) Joining(path string) []Section {
	d, sections := l.loader.Dirs, slices.Clone(l.Waiting)
	for _, folder := range sources.FoldersDown(d.Project, path) {
		// What is in these is standing, or belongs to the folder above.
		if !fspath.Within(folder, d.Cwd) && folder != d.Config() && filepath.Base(folder) != ".claude" {
			sections = append(sections, l.inSubfolder(folder)...)
		}
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return s.Paths != nil && !s.covers(path) })
}

// subfolder is what a folder held when it last changed.
type subfolder struct {
	changed  time.Time
	sections []Section
}

// inSubfolder reads a folder's instructions again only if it has gained or lost a
// file, as it is asked after each call of a tool.
func (l *Library) inSubfolder(folder string) []Section {
	info, err := os.Stat(folder)
	if err != nil || !info.IsDir() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.subfolders[folder]; last.changed.Equal(info.ModTime()) {
		return last.sections
	}
	g := l.known
	g.sections, g.seen = nil, maps.Clone(g.seen)
	files := sources.Wanted(sources.InFolder(folder, sources.Instructions, sources.Override, sources.Fallback), g.OtherAgents)
	if !g.add(files, sources.Instructions, sources.Override) && g.fallsBack {
		g.add(files, sources.Fallback)
	}
	if listing.Settled(info.ModTime()) {
		l.subfolders[folder] = subfolder{info.ModTime(), g.sections}
	}
	return g.sections
}

// covers reads a rule's globs as .gitignore would: one with no slash matches at
// any depth, and one that matches a folder covers what is in it.
func (s Section) covers(path string) bool {
	relative, err := filepath.Rel(s.base, path)
	if err != nil || !fspath.Within(s.base, path) {
		return false
	}
	covered := false
	for _, glob := range s.Paths {
		glob, excludes := strings.CutPrefix(glob, "!")
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		if matched, _ := doublestar.Match(glob+"{,/**}", filepath.ToSlash(relative)); matched {
			covered = !excludes
		}
	}
	return covered
}
