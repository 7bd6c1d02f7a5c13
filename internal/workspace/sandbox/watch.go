package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// A mount cannot protect a path that does not exist, and a placeholder would
// break git. So such paths are looked at again after each command, and what has
// appeared is moved out of the way, unless it is known to be the user's. The same is
// done for the protected paths that exist and could not be locked.

// maxKeptFile bounds a file that a baseline holds; of a larger one it knows the size.
const maxKeptFile = 4 << 20

// baseline is what a protected path held before a command.
type baseline struct {
	// root is the writable folder that holds path. No repair leaves it, whatever
	// links the command has planted.
	root, path string
	files      []keptFile
}

type keptFile struct {
	path string
	mode fs.FileMode
	size int64
	data string // of a link, its target
}

// baselines records which of paths are missing and, where unlocked says so,
// what the others hold.
func baselines(writable, paths []string, unlocked func(path string) bool) []baseline {
	var all []baseline
	for _, path := range paths {
		b := baseline{root: writable[slices.IndexFunc(writable, func(dir string) bool { return fspath.Within(dir, path) })], path: path}
		if unlocked(path) {
			b.files = keep(path)
		} else if fspath.Exists(path) {
			continue
		}
		all = append(all, b)
	}
	return all
}

func keep(root string) (files []keptFile) {
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return nil
		}
		file := keptFile{path: path, mode: info.Mode()}
		if info.Mode().Type() == fs.ModeSymlink {
			file.data, _ = os.Readlink(path)
		} else if info.Mode().IsRegular() {
			file.size = info.Size()
			if file.size <= maxKeptFile {
				data, _ := os.ReadFile(path)
				file.data = string(data)
			}
		}
		files = append(files, file)
		return nil
	})
	return files
}

// watchedNames returns the last elements of the protected paths, and of the folders
// that lead to them from the project.
func watchedNames(p Policy) (names []string) {
	for _, path := range p.Protected {
		names = appendMissing(names, elementsBelow(p.Project, path))
	}
	return names
}

func elementsBelow(root, path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(strings.TrimPrefix(path, root)), func(r rune) bool { return r == '/' })
}

// mayHaveMade reports whether the command made or renamed a folder, anywhere,
// with a name that is part of the baseline's path.
func (e Exit) mayHaveMade(b baseline) bool {
	return slices.ContainsFunc(elementsBelow(b.root, b.path), func(name string) bool { return slices.Contains(e.made, name) })
}

// isUsers judges a path that has appeared, though the supervisor saw no command
// make it. It sees each new folder, and new files only if seesFiles.
func (b baseline) isUsers(watched []string, seesFiles bool) bool {
	info, err := os.Lstat(b.path)
	if err != nil || fspath.Resolve(b.path) != b.path {
		return false
	}
	return (info.IsDir() || seesFiles) && len(appendMissing(slices.Clip(watched), elementsBelow(b.root, b.path))) == len(watched)
}

// sweep puts each path back as it was, and says what it did.
func sweep(baselines []baseline) (notes []string) {
	for _, b := range baselines {
		if slices.Equal(keep(b.path), b.files) {
			continue
		}
		if aside, err := b.restore(); err != nil {
			notes = append(notes, fmt.Sprintf("%s is protected, but was changed and could not be put back (%v); the user must check it", b.path, err))
		} else if aside == "" {
			notes = append(notes, b.path+" is protected, and was put back")
		} else {
			notes = append(notes, fmt.Sprintf("%s is protected; what was written there was moved to %s", b.path, filepath.Base(aside)))
		}
	}
	return notes
}

func (b baseline) restore() (aside string, err error) {
	root, err := os.OpenRoot(b.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := func(path string) string { return filepath.Join(".", path[len(b.root):]) }
	if fspath.Exists(b.path) {
		aside = b.path + ".set-aside"
		for n := 2; fspath.Exists(aside); n++ {
			aside = fmt.Sprintf("%s.set-aside-%d", b.path, n)
		}
		if err := root.Rename(name(b.path), name(aside)); err != nil {
			return "", err
		}
	}
	for _, file := range b.files {
		switch {
		case file.mode.IsDir():
			err = root.Mkdir(name(file.path), file.mode.Perm())
		case file.mode.Type() == fs.ModeSymlink:
			err = root.Symlink(file.data, name(file.path))
		case file.size > maxKeptFile:
			err = root.Link(name(aside+file.path[len(b.path):]), name(file.path))
		case file.mode.IsRegular():
			err = root.WriteFile(name(file.path), []byte(file.data), file.mode.Perm())
		}
		if err != nil {
			return aside, err
		}
	}
	return aside, nil
}

// watcher watches git's missing paths for as long as any confined process may
// be alive, because git asks nobody before it acts on them.
type watcher struct {
	running   int
	lingering bool // a command has ended and left processes
	missing   []baseline
	notes     []string // of sweeps between commands
}

func (w *watcher) begin(writable, paths []string) {
	w.sweepLeftovers()
	w.missing = baselines(writable, paths, func(string) bool { return false })
}

func (w *watcher) end(lingering bool) []string {
	notes := slices.Concat(w.notes, sweep(w.missing))
	w.running, w.lingering, w.notes = w.running-1, lingering, nil
	return notes
}

// sweepLeftovers deals with what jobs and daemons have done, and stops watching.
func (w *watcher) sweepLeftovers() {
	if w.running > 0 || w.lingering {
		w.notes = append(w.notes, sweep(w.missing)...)
	}
	w.missing = nil
}
