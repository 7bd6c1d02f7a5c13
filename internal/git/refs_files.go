package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// FileRefs is a git folder that keeps each ref in a file, or in packed-refs.
type FileRefs string

// All implements [Refs].
func (f FileRefs) All() map[string]Ref {
	gitDir, refs := string(f), map[string]Ref{}
	packed := filepath.Join(gitDir, "packed-refs")
	for line := range strings.Lines(ReadFile(packed)) {
		if name, value, ok := packedRef(line); ok {
			refs[name] = Ref{value, packed}
		}
	}
	readLoose := func(name string) {
		path := filepath.Join(gitDir, name)
		value := strings.TrimSpace(ReadFile(path))
		delete(refs, name) // even a damaged file hides the packed value
		if target, symbolic := Symbolic(value); isObjectName(value) || symbolic && !strings.ContainsAny(target, " \n") {
			refs[name] = Ref{value, path}
		}
	}
	readLoose(Head)
	_ = filepath.WalkDir(filepath.Join(gitDir, "refs"), func(path string, entry fs.DirEntry, err error) error {
		if name := filepath.ToSlash(path[len(gitDir)+1:]); err == nil && entry.Type().IsRegular() && isRefName(name) {
			readLoose(name)
		}
		return nil
	})
	return refs
}

func packedRef(line string) (name, value string, ok bool) {
	value, name, _ = strings.Cut(strings.TrimSpace(line), " ")
	return name, value, isObjectName(value) && isRefName(name)
}

func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/.") && !strings.Contains(name, `\`)
}

// Log implements [Refs].
func (f FileRefs) Log(name string) string { return ReadFile(filepath.Join(string(f), "logs", name)) }

// SetLogs implements [Refs].
func (f FileRefs) SetLogs(logs map[string]string) (err error) {
	for name, log := range logs {
		err = errors.Join(err, write(string(f), "logs/"+name, log))
	}
	return err
}

// Set implements [Refs].
func (f FileRefs) Set(values map[string]string) error {
	gitDir := string(f)
	deleted := func(name string) bool {
		value, given := values[name]
		return given && value == ""
	}
	if err := unpack(gitDir, deleted); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(values))
	for _, name := range names {
		if deleted(name) {
			if err := errors.Join(remove(gitDir, name), remove(gitDir, "logs/"+name)); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.DeleteFunc(names, deleted) {
		if strings.HasPrefix(name, "refs/heads/") && ReadFile(filepath.Join(gitDir, "refs", "heads")) != "" {
			_ = remove(gitDir, "refs/heads") // beside a reftable, git keeps a file here
		}
		if err := write(gitDir, name, values[name]+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// unpack takes the deleted refs out of packed-refs, and any line that git would reject.
func unpack(gitDir string, deleted func(name string) bool) error {
	packed := ReadFile(filepath.Join(gitDir, "packed-refs"))
	var rest strings.Builder
	keep := false
	for line := range strings.Lines(packed) {
		// A line that starts with ^ belongs to the tag above it.
		if !strings.HasPrefix(line, "^") {
			name, _, ok := packedRef(line)
			keep = ok && !deleted(name) || strings.HasPrefix(line, "# pack-refs ")
		}
		if keep {
			rest.WriteString(line)
		}
	}
	if rest.Len() == len(packed) {
		return nil
	}
	return write(gitDir, "packed-refs", rest.String())
}

// Writable returns an error if git is at work on the file at path, or a link leads to its folder.
func Writable(path string) error {
	if fspath.Exists(path + ".lock") {
		return fmt.Errorf("git is at work on it; if not, remove %s.lock", path)
	}
	if dir := filepath.Dir(path); fspath.Resolve(dir) != dir {
		return fmt.Errorf("%s has become a link", dir)
	}
	return nil
}

func write(gitDir, name, text string) error {
	path := filepath.Join(gitDir, name)
	if err := Writable(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Remove(path) // left by a ref with a longer name
	} else if err == nil && info.Mode().IsRegular() {
		mode = info.Mode()
	}
	return atomicfile.Replace(path, mode, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

// remove also removes the folders of a name like refs/heads/a/b that it leaves empty.
func remove(gitDir, name string) error {
	path := filepath.Join(gitDir, name)
	if err := Writable(path); err != nil || !fspath.Exists(path) {
		return err
	}
	err := os.Remove(path)
	for range strings.Count(strings.TrimPrefix(name, "logs/"), "/") - 2 {
		path = filepath.Dir(path)
		_ = os.Remove(path)
	}
	return err
}
