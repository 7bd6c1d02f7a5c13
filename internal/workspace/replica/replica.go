// Package replica makes private copies of a project, uncommitted work included,
// and finds what was changed in them.
package replica

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/search/tree"
)

// maxBytes is the limit on what is copied. Ignored files are not.
const maxBytes = 2 << 30

// Options say what to copy, and where to.
type Options struct {
	// Project is the folder to copy. Parent holds the copies of all runs.
	Project, Parent string
	Env             environ.Env
	// Skip picks, by absolute path, the files that are copied only if git has them
	// anyway, such as the keys of tests. Those that Hidden picks are never copied.
	Skip, Hidden func(path string) bool
	// Also lists files, by absolute path, to copy even if they are ignored or skipped.
	Also []string
}

// Copy is a private copy of a project.
type Copy struct {
	// Root is the top of the copy.
	Root string
	// Borrowed lists the folders of the original that the copy only points to.
	Borrowed []string

	options Options
	home    *home
	// base holds each file as it was copied, by its path from the top.
	base map[string]version
	// links names those to the original's dependencies, which are no part of the work.
	links []string
}

// version is what is compared of a file. The zero value stands for no file.
type version struct {
	sum [sha256.Size]byte
	// kind holds the bits for a link and for a program, and 0o400 for any file.
	kind fs.FileMode
}

func kindOf(mode fs.FileMode) fs.FileMode { return mode&(fs.ModeSymlink|0o100) | 0o400 }

// Make copies a project. Call [Copy.Remove] after use.
func Make(ctx context.Context, o Options) (*Copy, error) {
	listing, err := tree.New(o.Project, o.Env).List(ctx, "", true)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, entry := range listing.Entries {
		size += entry.Size
	}
	if size > maxBytes {
		return nil, fmt.Errorf("the project is over the limit of %d GiB for a copy", maxBytes>>30)
	}
	home, err := newHome(o.Parent)
	if err != nil {
		return nil, err
	}
	c := &Copy{Root: filepath.Join(home.work(), filepath.Base(o.Project)), options: o, home: home, base: map[string]version{}}
	if err := c.fill(ctx, listing); err != nil {
		c.Remove()
		return nil, err
	}
	return c, nil
}

// Remove deletes the copy.
func (c *Copy) Remove() { c.home.remove() }

// Scratch returns a folder beside the copy, which is removed with it.
func (c *Copy) Scratch() string { return filepath.Join(c.home.path, "scratch") }

func (c *Copy) fill(ctx context.Context, listing *tree.Listing) error {
	if err := os.MkdirAll(c.Root, 0o700); err != nil {
		return err
	}
	committed := c.cloneHistory(ctx)
	var names, leftOut []string
	for _, name := range filesOf(listing) {
		path := filepath.Join(c.options.Project, name)
		switch {
		case !c.options.Skip(path), committed[name] && !c.options.Hidden(path):
			names = append(names, name)
		case committed[name]:
			leftOut = append(leftOut, filepath.ToSlash(name)+"\x00")
		}
	}
	if leftOut != nil {
		// Or git diff would print each of them as removed, and git stash bring it back.
		skip := c.git(ctx, c.Root, "update-index", "--skip-worktree", "-z", "--stdin")
		skip.Stdin = strings.NewReader(strings.Join(leftOut, ""))
		if err := skip.Run(); err != nil {
			return fmt.Errorf("git update-index: %w", err)
		}
	}
	for _, path := range c.options.Also {
		name, err := filepath.Rel(c.options.Project, path)
		if err == nil && filepath.IsLocal(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	versions := make([]version, len(names))
	err := parallel.Each(ctx, len(names), parallel.AllCores, func(i int) (err error) {
		versions[i], err = copyFile(filepath.Join(c.options.Project, names[i]), filepath.Join(c.Root, names[i]))
		return err
	})
	for i, name := range names {
		c.base[name] = versions[i]
	}
	err = errors.Join(err, c.linkDependencies(listing.Ignored))
	c.excludeLinks()
	return err
}

func filesOf(listing *tree.Listing) (names []string) {
	for _, entry := range listing.Entries {
		if entry.Kind != tree.Folder {
			names = append(names, filepath.FromSlash(entry.Path))
		}
	}
	return names
}

// cloneHistory gives the copy a repository of its own that borrows the
// original's objects, so that git log and git diff work there. Without one, as
// for a project that has none, all else still does. It returns the files in HEAD.
func (c *Copy) cloneHistory(ctx context.Context) map[string]bool {
	o := c.options
	out, err := c.git(ctx, o.Project, "rev-parse", "--show-object-format", "--git-common-dir", "HEAD").Output()
	facts := strings.Split(string(out), "\n")
	if err != nil || git.Root(o.Project) != o.Project {
		return nil
	}
	original, own := fspath.From(o.Project, facts[1]), filepath.Join(c.Root, ".git")
	if c.git(ctx, c.Root, "init", "--quiet", "--template=", "--object-format="+facts[0]).Run() != nil {
		return nil
	}
	c.Borrowed = append(c.Borrowed, filepath.Join(original, "objects"))
	_ = os.WriteFile(filepath.Join(own, "objects", "info", "alternates"), []byte(c.Borrowed[0]+"\n"), 0o600)
	_ = os.WriteFile(filepath.Join(own, "HEAD"), []byte(facts[2]+"\n"), 0o600)
	for _, name := range []string{"shallow", filepath.Join("info", "exclude")} {
		_, _ = copyFile(filepath.Join(original, name), filepath.Join(own, name))
	}
	_ = c.git(ctx, c.Root, "read-tree", "HEAD").Run()
	out, _ = c.git(ctx, c.Root, "ls-files", "-z").Output()
	committed := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		committed[filepath.FromSlash(name)] = true
	}
	return committed
}

func (c *Copy) git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// Started from a hook, assay may have been handed the original's index.
	env := c.options.Env.Without(func(name, _ string) bool { return name == "GIT_INDEX_FILE" })
	return git.Command(ctx, env, dir, args...)
}

// linkDependencies lets the copy use the packages that are installed in the
// original. Build output is not shared, since builds write to it.
func (c *Copy) linkDependencies(ignored []string) error {
	for _, name := range ignored {
		if !slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, path.Base(name)) {
			continue
		}
		name = filepath.Clean(filepath.FromSlash(name))
		from, to := filepath.Join(c.options.Project, name), filepath.Join(c.Root, name)
		if _, err := os.Lstat(to); err == nil || c.options.Skip(from) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Symlink(from, to)); err != nil {
			return err
		}
		c.Borrowed, c.links = append(c.Borrowed, from), append(c.links, name)
	}
	return nil
}

// excludeLinks has git ignore the links, which a rule such as "node_modules/" does not match.
func (c *Copy) excludeLinks() {
	info := filepath.Join(c.Root, ".git", "info")
	if c.links == nil || !fspath.Exists(filepath.Dir(info)) {
		return
	}
	rules, _ := os.ReadFile(filepath.Join(info, "exclude"))
	for _, name := range c.links {
		rules = fmt.Appendf(rules, "\n/%s\n", filepath.ToSlash(name))
	}
	_ = os.MkdirAll(info, 0o700)
	_ = os.WriteFile(filepath.Join(info, "exclude"), rules, 0o600) // without it, git status lists them
}

func linkTo(target string) version {
	return version{sha256.Sum256([]byte(target)), kindOf(fs.ModeSymlink)}
}

// copyFile returns the zero version for a file that is not there, or is no file.
func copyFile(from, to string) (version, error) {
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return version{}, nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return version{}, err
	}
	if target, err := os.Readlink(from); err == nil {
		return linkTo(target), os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return version{}, err
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return version{}, err
	}
	sum := sha256.New()
	_, err = io.Copy(file, io.TeeReader(source, sum))
	return version{[sha256.Size]byte(sum.Sum(nil)), kindOf(info.Mode())}, errors.Join(err, file.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
