package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// The reasons for a question about a path.
const (
	outside    = "it is outside the project"
	hiddenPath = "it is a hidden path"
	secretFile = "it may hold secrets"
	configFile = "it decides what git or assay runs"
	broad      = "the project is your whole home folder, or more"
	confirming = "confirmEdits is on"
)

var errPlan = errors.New("refused: plan mode changes nothing. Finish looking, then give the user your plan")

// Read decides whether a file or folder may be read, asking if it must, and
// returns its resolved path.
func (g *Guard) Read(ctx context.Context, path string) (string, error) {
	mode, r := g.state()
	named, resolved := g.resolve(path)
	reason := g.readReason(r, named, resolved)
	if reason != "" && mode != Full {
		q := ask.Question{Title: "Read this?", Body: g.show(named, resolved), Reason: reason, Remedy: fullMode}
		folder := folderOf(resolved)
		if reason == outside {
			q.Always, q.Remedy = "read in "+folder+" until assay exits", "--add-dir "+quote(folder)
		}
		always, err := g.Approve(ctx, q)
		if err != nil {
			return "", err
		}
		if always {
			g.mu.Lock()
			g.opened = append(g.opened, folder)
			g.mu.Unlock()
		}
	}
	if reason == secretFile {
		g.config.Redactor.Reveal(resolved)
	}
	return resolved, nil
}

// Private reports whether searches must pass over an absolute path.
func (g *Guard) Private(path string) bool {
	_, r := g.state()
	return g.hidden(r, path) || secrets.IsFile(path)
}

func (g *Guard) resolve(path string) (named, resolved string) {
	named = g.config.Dirs.Abs(path)
	return named, fspath.Resolve(named)
}

func (g *Guard) show(named, resolved string) string {
	d := g.config.Dirs
	if named == resolved {
		return d.Show(resolved)
	}
	return d.Show(named) + " (which leads to " + d.Show(resolved) + ")"
}

// folderOf returns the nearest folder that exists, at or above path.
func folderOf(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
	}
	return path
}

func (g *Guard) inProject(r *rules, path string) bool {
	return fspath.Within(g.config.Dirs.Project, path) || fspath.WithinAny(r.writable, path)
}

// shared reports whether path is among the parts of home that are for the model.
func (g *Guard) shared(path string) bool {
	d := g.config.Dirs
	return fspath.Within(d.Home, path) && (fspath.WithinAny(g.skills, path) || fspath.Within(OutputFolder(d), path))
}

func (g *Guard) hidden(r *rules, path string) bool {
	return fspath.WithinAny(r.hidden(), path) && !g.shared(path)
}

func (g *Guard) readReason(r *rules, named, resolved string) string {
	// Only the user can put a link among their skills, and often it leads to
	// those of another agent, in a folder that is otherwise hidden.
	skill := fspath.WithinAny(g.skills, named)
	switch {
	case holdsSecrets(named, resolved):
		return secretFile
	case skill:
		return ""
	case g.hidden(r, resolved):
		return hiddenPath
	case g.inProject(r, resolved), g.shared(resolved), g.inTemp(resolved):
		return ""
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if fspath.WithinAny(g.opened, resolved) {
		return ""
	}
	return outside
}

func holdsSecrets(named, resolved string) bool {
	return secrets.IsFile(resolved) || named != resolved && secrets.IsFile(named) || secrets.IsPrivateKey(resolved)
}

// inTemp leaves out a home folder that lies in the temp folder, as it does in
// some containers.
func (g *Guard) inTemp(path string) bool {
	temp, user := fspath.Resolve(g.config.Env.TempDir()), g.config.Dirs.User
	return fspath.Within(temp, path) && (!fspath.Within(temp, user) || !fspath.Within(user, path))
}

func (g *Guard) changeReason(r *rules, named, resolved string) string {
	switch {
	case fspath.WithinAny(r.hidden(), resolved):
		return hiddenPath
	case g.controls(named) || g.controls(resolved) || fspath.WithinAny(g.linkedControls(), resolved):
		return configFile
	case holdsSecrets(named, resolved):
		return secretFile
	case fspath.WithinAny(r.writable, resolved):
		return ""
	case !fspath.Within(g.config.Dirs.Project, resolved):
		return outside
	case g.config.Dirs.Broad():
		return broad
	}
	return ""
}

// controlNames are the files and folders that decide what git or assay runs.
func controlNames() []string { return append(sources.ProtectedNames(), ".git") }

// controls reports whether path goes through one of the [controlNames], under
// any spelling that some file system takes for it.
func (g *Guard) controls(path string) bool {
	if project := g.config.Dirs.Project; fspath.Within(project, path) {
		path = path[len(project):]
	}
	names := append(controlNames(), "git~1") // the short name of .git on Windows
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		name, _, _ = strings.Cut(name, ":") // an NTFS stream
		name = strings.TrimRight(name, ". ")
		if slices.ContainsFunc(names, func(control string) bool { return strings.EqualFold(name, control) }) {
			return true
		}
	}
	return false
}

// linkedControls returns where the project's [controlNames] lead, if they are links.
func (g *Guard) linkedControls() (targets []string) {
	for _, name := range controlNames() {
		path := filepath.Join(g.config.Dirs.Project, name)
		if _, err := os.Readlink(path); err == nil {
			targets = append(targets, fspath.Resolve(path))
		}
	}
	return targets
}
