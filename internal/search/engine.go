// Package search finds files by name and lines by pattern, and gives package
// rank its view of a project.
//
// Each call sees the files as they are at that moment, and the same files always
// give the same answer. The index of a large project only saves reading some of
// them.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/search/tree"
)

// Options configure an [Engine].
type Options struct {
	// Root is the project's folder.
	Root string
	// Env leads to git, and to the user's own ignore rules.
	Env environ.Env
	// CacheDir is the folder, shared by all projects, in which indexes are kept.
	// Without one there is no index.
	CacheDir string
	// OneShot suits a process that asks once and exits. It uses an index that is
	// there, but builds none.
	OneShot bool
	// Skip names the files whose content must not be searched or indexed, unless
	// a call asks for that one file. It gets absolute paths, from many goroutines.
	Skip func(path string) bool
	// SkipText does the same by the start of a file's text.
	SkipText func(head []byte) bool
	// Progress is told, from another goroutine, when an index is being built and
	// how that ended, and of any work in the background that has failed.
	Progress func(note string)
}

// Engine searches one project, and other folders on request. It is safe for
// concurrent use.
type Engine struct {
	env       environ.Env
	skip      func(path string) bool
	skipText  func(head []byte) bool
	tree      *tree.Tree
	indexer   *indexer
	completer completer
}

// New returns an engine that has done no work yet.
func New(o Options) *Engine {
	e := &Engine{env: o.Env, skip: o.Skip, skipText: o.SkipText, tree: tree.New(fspath.Resolve(o.Root), o.Env)}
	if e.skip == nil {
		e.skip = func(string) bool { return false }
	}
	e.indexer = newIndexer(e, o)
	e.completer.refreshing.Failed = e.indexer.running.Failed
	return e
}

// Close ends the work in the background. Calls must have returned.
func (e *Engine) Close() {
	e.indexer.close()
	_ = e.completer.refreshing.Wait() // Progress has been told
	e.tree.Close()
}

// view is what one call works on.
type view struct {
	*tree.Listing
	tree *tree.Tree
	// scope is the path of the folder that the call named, in the form of an entry's.
	scope string
	// named says that the call named a single file.
	named bool
	// indexed says that the entries have stamps, and the index is about their tree.
	indexed bool
}

// view lists the file or folder at an absolute path; the project, if that is
// empty. A path that is asked for by name is listed even if it is ignored.
// Without an index, the listing stops at the deadline, if that is set.
func (e *Engine) view(ctx context.Context, path string, useIndex bool, deadline time.Time) (*view, error) {
	if path == "" {
		path = e.tree.Root()
	}
	path = fspath.Resolve(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		listing := &tree.Listing{Entries: []*tree.Entry{{Path: filepath.Base(path)}}}
		return &view{Listing: listing, tree: tree.New(filepath.Dir(path), e.env), named: true}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a pipe, socket or device; name a file or a folder", path)
	}
	v := &view{tree: e.tree, indexed: useIndex && e.indexer.ready()}
	if !fspath.Within(e.tree.Root(), path) {
		v = &view{tree: tree.New(cmp.Or(git.Root(path), path), e.env)} // the repository's rules apply
	}
	if rel, err := filepath.Rel(v.tree.Root(), path); err == nil && rel != "." {
		v.scope = filepath.ToSlash(rel) + "/"
	}
	if v.indexed {
		deadline = time.Time{} // an index pays only if it is tied to the whole listing
	}
	v.Listing, err = v.tree.ListUntil(ctx, v.scope, v.indexed, deadline)
	if errors.Is(err, tree.ErrNotListed) {
		v = &view{tree: tree.New(path, e.env)}
		v.Listing, err = v.tree.ListUntil(ctx, "", false, deadline)
	}
	return v, err
}

func (v *view) files() []*tree.Entry {
	return slices.DeleteFunc(slices.Clone(v.Entries), func(e *tree.Entry) bool { return e.Kind != tree.File })
}

// private reports whether nothing may be told of a file's content.
func (e *Engine) private(v *view, path string) bool { return !v.named && e.skip(v.tree.Abs(path)) }
