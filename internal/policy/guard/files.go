package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

var errPlan = errors.New("refused: plan mode changes nothing. Finish looking, then give the user your plan")

// Read decides whether a file or folder may be read, asking if it must, and
// returns its resolved path.
func (g *Guard) Read(ctx context.Context, path string) (string, error) {
	mode, r := g.state()
	named, resolved := g.places.resolve(path)
	ruled, err := r.ruling(reads, named, resolved)
	if err != nil {
		return "", err
	}
	reason := g.places.readReason(r, named, resolved)
	q := ask.Question{Title: "Read this?", Body: g.places.show(named, resolved), Reason: reason, Remedy: fullMode}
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
	return g.approveUnless(ctx, func() bool { return g.answers.hasOpened(resolved) }, q, func(always bool) error {
		if always {
			g.answers.locked(func() { g.answers.opened = append(g.answers.opened, folder) })
		}
		return nil
	})
}

// ReadsUnasked reports whether a path can be read with no question, in any mode.
func (g *Guard) ReadsUnasked(path string) bool {
	_, r := g.state()
	named, resolved := g.places.resolve(path)
	return g.places.readReason(r, named, resolved) == ""
}

// Private reports whether searches must pass over an absolute path.
func (g *Guard) Private(path string) bool { return g.Hides(path) || secrets.IsFile(path) }

// Hides reports whether commands, too, are kept from an absolute path. A secret
// file of the project they can use, and only its values are masked.
func (g *Guard) Hides(path string) bool {
	_, r := g.state()
	return r.covers(reads, path) || g.places.hidden(r, path) || g.places.hiddenFromCommands(path)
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
