package replica

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/tree"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// Change is a file that differs in the copy from how it was copied.
type Change struct {
	// Name is the path from the top of the project.
	Name    string
	Content string
	// Perm is zero for a file that was removed.
	Perm fs.FileMode
	// Unfit, if set, says why the change cannot be brought back.
	Unfit string

	base version
}

// StartsFrom reports whether the change was made to this content. A file that
// does not exist has none.
func (c Change) StartsFrom(content string, exists bool) bool {
	if !exists {
		return c.base == version{}
	}
	return c.base.sum == sha256.Sum256([]byte(content))
}

// Changes returns what has changed in the copy, by name. Whoever worked there is
// not trusted, so no link is followed out of it.
func (c *Copy) Changes(ctx context.Context) ([]Change, error) {
	listing, err := tree.New(c.Root, c.options.Env).List(ctx, "", false)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names := slices.AppendSeq(filesOf(listing), maps.Keys(c.base))
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(c.links, name) })
	changes := make([]Change, len(names))
	err = parallel.Each(ctx, len(names), parallel.AllCores, func(i int) (err error) {
		changes[i], err = c.compare(root, names[i])
		return err
	})
	return slices.DeleteFunc(changes, func(change Change) bool { return change.Name == "" }), err
}

// compare returns the zero change for a file that is as it was copied.
func (c *Copy) compare(root *os.Root, name string) (Change, error) {
	change, now := Change{Name: name, base: c.base[name]}, version{}
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
	case err != nil:
		return change, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		if err != nil {
			return change, err
		}
		now = linkTo(target)
	case info.Mode().IsRegular():
		now, err = versionOf(root, name, info)
		if err != nil {
			return change, err
		}
	}
	switch {
	case now == change.base:
		return Change{}, nil
	case (now.kind|change.base.kind)&fs.ModeSymlink != 0:
		change.Unfit = "it is a link"
	case now == version{}:
	case info.Size() > edit.MaxSize:
		change.Unfit = fmt.Sprintf("it is over %d MiB", edit.MaxSize>>20)
	default:
		content, err := root.ReadFile(name)
		change.Content, change.Perm = string(content), info.Mode().Perm()|0o400
		return change, err
	}
	return change, nil
}

func versionOf(root *os.Root, name string, info fs.FileInfo) (version, error) {
	file, err := root.Open(name)
	if err != nil {
		return version{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return version{[sha256.Size]byte(sum.Sum(nil)), kindOf(info.Mode())}, err
}
