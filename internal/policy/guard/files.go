package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// The reasons for a question about a path.
const (
	outside      = "it is outside the project"
	hiddenPath   = "it is a hidden path"
	readOnlyPath = "it is a read-only path"
	secretFile   = "it may hold secrets"
	configFile   = "it decides what git, assay or another agent runs"
	broad        = "the project is your whole home folder, or more"
	confirming   = "confirmEdits is on"
)

var errPlan = errors.New("refused: plan mode changes nothing. Finish looking, then give the user your plan")

// Read decides whether a file or folder may be read, asking if it must, and
// returns its resolved path.
func (g *Guard) Read(ctx context.Context, path string) (string, error) {
	mode, r := g.state()
	named, resolved := g.resolve(path)
	ruled, err := r.ruling(reads, named, resolved)
	if err != nil {
		return "", err
	}
	reason := g.readReason(r, named, resolved)
	q := ask.Question{Title: "Read this?", Body: g.show(named, resolved), Reason: reason, Remedy: fullMode}
	switch {
	case ruled != "":
		q.Reason, q.Remedy = ruled, withoutTheRule
		_, err = g.Approve(ctx, q)
	case reason == "" || mode == Full:
	case reason == outside:
		err = g.approveOutside(ctx, q, resolved)
	default:
		_, err = g.Approve(ctx, q)
	}
	if err != nil {
		return "", err
	}
	if reason == secretFile {
		g.config.Redactor.Reveal(resolved)
	}
	return resolved, nil
}

// approveOutside offers the whole folder of a path that lies outside the project.
func (g *Guard) approveOutside(ctx context.Context, q ask.Question, resolved string) error {
	folder := folderOf(resolved)
	q.Always, q.Remedy = "read in "+folder+" until assay exits", "--add-dir "+quote(folder)
	return g.approveUnless(ctx, func() bool { return g.wasOpened(resolved) }, q, func(always bool) error {
		if always {
			g.locked(func() { g.opened = append(g.opened, folder) })
		}
		return nil
	})
}

func (g *Guard) wasOpened(path string) (opened bool) {
	g.locked(func() { opened = fspath.WithinAny(g.opened, path) })
	return opened
}

// ReadsUnasked reports whether a path can be read with no question, in any mode.
func (g *Guard) ReadsUnasked(path string) bool {
	_, r := g.state()
	named, resolved := g.resolve(path)
	return g.readReason(r, named, resolved) == ""
}

// Private reports whether searches must pass over an absolute path.
func (g *Guard) Private(path string) bool { return g.Hides(path) || secrets.IsFile(path) }

// Hides reports whether commands, too, are kept from an absolute path. A secret
// file of the project they can use, and only its values are masked.
func (g *Guard) Hides(path string) bool {
	_, r := g.state()
	return r.covers(reads, path) || g.hidden(r, path) || g.hiddenFromCommands(path)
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
	return fspath.WithinAny(r.hidden(), path) && !g.shared(path) && !g.commandsCanRead(path)
}

func (g *Guard) readReason(r *rules, named, resolved string) string {
	// Only the user can put a link among their skills, and often it leads to
	// those of another agent, in a folder that is otherwise hidden.
	skill := fspath.WithinAny(g.skills, named)
	switch {
	case holdsSecrets(named, resolved):
		return secretFile
	case r.covers(reads, named, resolved):
		return hiddenPath
	case skill:
		return ""
	case g.hidden(r, resolved):
		return hiddenPath
	case g.inProject(r, resolved), g.shared(resolved), g.inTemp(resolved):
		return ""
	case g.wasOpened(resolved), g.commandsCanRead(resolved):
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
	case g.commandsOwn(resolved):
		return ""
	case fspath.WithinAny(r.hidden(), resolved), r.covers(reads, named, resolved):
		return hiddenPath
	case r.covers(changes, named, resolved):
		return readOnlyPath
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
