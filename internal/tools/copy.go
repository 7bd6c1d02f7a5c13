package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/workspace/replica"
)

// Copy is a workspace in a private copy of the project.
type Copy struct {
	*Workspace
	files *replica.Copy
	// parent holds this copy and all others.
	parent string
}

// copiesFolder returns the folder that holds the private copies of projects.
func copiesFolder(d dirs.Dirs, env environ.Env) string {
	// Whoever works below assay's home may read it, keys and all.
	if fspath.Within(d.Home, d.Cache) {
		return filepath.Join(fspath.Resolve(env.TempDir()), fmt.Sprintf("assay-copies-%d", os.Getuid()))
	}
	return filepath.Join(d.Cache, "copies")
}

// OpenCopy copies the project, less what is private, and returns a workspace there
// that has the same rules as w. Call [Copy.Close] after use.
func (w *Workspace) OpenCopy(ctx context.Context) (*Copy, error) {
	env := w.Guard.Environ()
	options := replica.Options{Project: w.Dirs.Project, Parent: copiesFolder(w.Dirs, env), Env: env, Skip: w.Guard.Private, Hidden: w.Guard.Hides}
	for _, source := range sources.All(w.Dirs) {
		options.Also = append(options.Also, source.Path) // the rules must hold there too
	}
	files, err := replica.Make(ctx, options)
	if err != nil {
		return nil, err
	}
	d := w.Dirs
	d.Original = d.Project
	d.Project, d.Cwd, d.Cache = files.Root, filepath.Join(files.Root, strings.TrimPrefix(d.Cwd, d.Project)), files.Scratch()
	if err := os.MkdirAll(d.Cwd, 0o777); err != nil {
		files.Remove()
		return nil, err
	}
	there, err := Open(w.Guard.ConfigForCopy(d, files.Borrowed), nil)
	if err != nil {
		files.Remove()
		return nil, err
	}
	there.Guard.InheritAnswers(w.Guard)
	return &Copy{there, files, options.Parent}, nil
}

// Changes ends what is still running in the copy, and returns what has changed there.
func (c *Copy) Changes(ctx context.Context) ([]replica.Change, error) {
	for _, job := range c.Shell.Jobs() {
		job.Stop()
	}
	return c.files.Changes(ctx)
}

// Close removes the copy.
func (c *Copy) Close() {
	c.Workspace.Close()
	c.files.Remove()
	c.Sandbox.DropMountPoints(c.parent)
}
