package edit

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

var (
	errChanged  = errors.New("something else changed the file in the meantime, so nothing was written; try again")
	errReadOnly = errors.New("the file is read-only; make it writable first if it should change")
	errTwice    = errors.New("it is named twice in one list of changes; make that one change")
	errTaken    = errors.New("it cannot be moved, as its new name is in use")
)

// Update is what is to become of one file.
type Update struct {
	// File is the file as it was loaded, or one from [New].
	File *File
	// Text is the new content, or nil if that stays as it is.
	Text *Text
	// Raw, if set, takes the place of Text.
	Raw *Raw
	// MoveTo, if set, is the file's new path: absolute, without links, and not in use.
	MoveTo string
	Remove bool
}

// Failure says which file stopped [SaveAll], and why.
type Failure struct {
	Path string
	Err  error
	// Rollback is nil if all files are as they were before.
	Rollback error
}

// SaveAll makes all of the updates, or none. Each file keeps its encoding, and
// is written as [Put] does. It refuses if a file is no longer the one that was
// loaded. A crash can leave some of the updates made, but never half of a file.
func SaveAll(updates []Update, recoveryDir string) *Failure {
	contents, failure := prepare(updates)
	if failure != nil {
		return failure
	}
	t := transaction{recoveryDir: recoveryDir}
	for i, u := range updates {
		if err := t.apply(u, contents[i]); err != nil {
			return &Failure{Path: u.File.Path, Err: err, Rollback: t.rollBack()}
		}
	}
	for _, path := range t.setAside {
		_ = os.Remove(path)
	}
	return nil
}

// prepare finds the faults that can be found before anything is written, and
// returns the bytes of each new text.
func prepare(updates []Update) ([]string, *Failure) {
	contents, used := make([]string, len(updates)), map[string]bool{}
	for i, u := range updates {
		for _, path := range []string{u.File.Path, u.MoveTo} {
			if path != "" && used[path] {
				return nil, &Failure{Path: path, Err: errTwice}
			}
			used[path] = true
		}
		var err error
		if u.Text != nil {
			contents[i], err = u.File.encode(u.Text)
		}
		if err == nil {
			err = u.File.checkWritable()
		}
		if err != nil {
			return nil, &Failure{Path: u.File.Path, Err: err}
		}
	}
	return contents, nil
}

func (f *File) checkWritable() error {
	if !f.Exists() {
		return nil
	}
	// A rename needs no right to the file itself, and would overrule read-only.
	if f.info.Mode().Perm()&0o222 == 0 {
		return errReadOnly
	}
	now, err := os.Lstat(f.Path)
	if err != nil || !os.SameFile(now, f.info) || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime()) {
		return errChanged
	}
	return nil
}

// transaction remembers how to take back each step that it has made.
type transaction struct {
	recoveryDir string
	undo        []func() error
	// setAside holds the removed files, which stay under another name until the end.
	setAside []string
}

func (t *transaction) apply(u Update, content string) error {
	path := u.File.Path
	if u.Remove {
		aside := tempBeside(path)
		t.setAside = append(t.setAside, aside)
		return t.move(path, aside)
	}
	if u.Raw != nil {
		if err := t.write(u.File, u.Raw.Content); err != nil {
			return err
		}
		return t.setExecutable(path, u.Raw.Executable)
	}
	if u.Text != nil {
		if err := t.write(u.File, content); err != nil {
			return err
		}
	}
	if u.MoveTo != "" {
		return t.move(path, u.MoveTo)
	}
	return nil
}

func (t *transaction) write(f *File, content string) error {
	if f.Exists() {
		return t.did(Put(f.Path, content, t.recoveryDir), func() error { return Put(f.Path, f.raw, t.recoveryDir) })
	}
	if err := t.makeFolder(filepath.Dir(f.Path)); err != nil {
		return err
	}
	return t.did(create(f.Path, content), func() error { return os.Remove(f.Path) })
}

func (t *transaction) move(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return errTaken
	}
	if err := t.makeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	return t.did(os.Rename(from, to), func() error { return os.Rename(to, from) })
}

// makeFolder makes a folder, and those above it, where they are missing.
func (t *transaction) makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return err
	}
	if err := t.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return t.did(os.MkdirAll(path, 0o777), func() error { return os.Remove(path) })
}

// did passes on a step's error, or else records how to take the step back.
func (t *transaction) did(err error, undo func() error) error {
	if err == nil {
		t.undo = append(t.undo, undo)
	}
	return err
}

func (t *transaction) rollBack() (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".assay-"+rand.Text()+".tmp")
}
