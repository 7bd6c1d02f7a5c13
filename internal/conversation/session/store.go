package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config/dirs"
)

const extension, titleExtension = ".jsonl", ".title"

// ErrNotFound is the error for an id that has no transcript.
var ErrNotFound = errors.New("no such session")

// Store holds the transcripts of one project.
type Store struct{ dir, cwd string }

// NewStore returns the store of the project in d. It touches no file.
func NewStore(d dirs.Dirs) Store {
	return Store{dir: filepath.Join(d.Home, "sessions", d.Slug()), cwd: d.Cwd}
}

// Tasks returns the store for the sub-agents of a session, whose transcripts
// are thereby neither listed nor resumed. They work in cwd.
func (st Store) Tasks(id, cwd string) Store { return Store{dir: st.tasksFolder(id), cwd: cwd} }

func (st Store) tasksFolder(id string) string { return filepath.Join(st.dir, id+".tasks") }

// ValidID reports whether id can name a session.
func ValidID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return id != "" && len(id) <= 100 && id[0] != '.' && strings.Trim(id, allowed) == ""
}

func (st Store) path(id string) (string, error) {
	if !ValidID(id) {
		return "", fmt.Errorf("%q cannot be a session id; use up to 100 letters, digits, '-', '_' and '.'", id)
	}
	return filepath.Join(st.dir, id+extension), nil
}

// New starts a session with a fresh id.
func (st Store) New() *Session {
	id := strings.ToLower(rand.Text()[:8])
	return &Session{ID: id, Path: filepath.Join(st.dir, id+extension), cwd: st.cwd}
}

// Open resumes a session: this project's, or one whose own project is gone.
func (st Store) Open(id string) (*Session, error) {
	s, err := st.open(id)
	if !errors.Is(err, ErrNotFound) {
		return s, err
	}
	if err := st.adopt(id); err != nil {
		return nil, err
	}
	return st.open(id)
}

func (st Store) open(id string) (*Session, error) {
	path, err := st.path(id)
	if err != nil {
		return nil, err
	}
	s := &Session{ID: id, Path: path, cwd: st.cwd}
	if s.file, err = openLocked(path, 0); err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	if s.size > 0 {
		return s, nil
	}
	// A process died between making the file and writing its header.
	return &Session{ID: id, Path: path, cwd: st.cwd}, errors.Join(s.file.Close(), os.Remove(path))
}

// OpenOrNew resumes a session, or starts one with that id.
func (st Store) OpenOrNew(id string) (*Session, error) {
	s, err := st.open(id)
	if errors.Is(err, ErrNotFound) {
		return &Session{ID: id, Path: filepath.Join(st.dir, id+extension), cwd: st.cwd}, nil
	}
	return s, err
}

// Fork returns a new session that starts as a copy of s, which must be saved.
func (st Store) Fork(s *Session) (*Session, error) {
	buffer := make([]byte, maxHeader)
	head := readHeader(s.file, buffer)
	body := int64(slices.Index(buffer, '\n') + 1)
	fork := st.New()
	fork.cwd = s.cwd
	if err := fork.create(head.Title); err != nil {
		return nil, err
	}
	_, err := io.Copy(io.NewOffsetWriter(fork.file, fork.size), io.NewSectionReader(s.file, body, s.size-body))
	if err == nil {
		err = fork.load()
	}
	if err != nil {
		return nil, errors.Join(cannotSave(err), fork.file.Close(), os.Remove(fork.Path))
	}
	return fork, nil
}

// Remove deletes a session that is not open, with its sub-agents' transcripts,
// and returns the path that it had.
func (st Store) Remove(id string) (string, error) {
	path, err := st.path(id)
	if err != nil {
		return "", err
	}
	file, err := openLocked(path, 0)
	if err != nil {
		return "", err
	}
	return path, errors.Join(file.Close(), os.Remove(path), os.RemoveAll(st.titlePath(id)), os.RemoveAll(st.tasksFolder(id)))
}

func openLocked(path string, flags int) (*os.File, error) {
	id := strings.TrimSuffix(filepath.Base(path), extension)
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	case err != nil:
		return nil, err
	case lockedByAnother(file):
		_ = file.Close()
		return nil, fmt.Errorf("session %s is open in another assay; close it there first", id)
	}
	return file, nil
}

// Info describes a stored session.
type Info struct {
	ID       string
	Title    string
	Messages int
	Modified time.Time
}

// List returns the newest sessions first, at most limit.
func (st Store) List(limit int) ([]Info, error) {
	entries, err := os.ReadDir(st.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []Info
	renamed := map[string]bool{}
	for _, entry := range entries {
		if id, isTitle := strings.CutSuffix(entry.Name(), titleExtension); isTitle {
			renamed[id] = true
		}
		id, ok := strings.CutSuffix(entry.Name(), extension)
		if info, err := entry.Info(); ok && err == nil && info.Size() > 0 {
			list = append(list, Info{ID: id, Modified: info.ModTime()})
		}
	}
	order.Sort(list, func(a, b Info) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID)) })
	list = list[:min(limit, len(list))]

	err = parallel.Share(context.Background(), len(list), parallel.AllCores, func(indexes iter.Seq[int]) error {
		buffer := make([]byte, 2<<10)
		for i := range indexes {
			st.describe(&list[i], buffer)
			if renamed[list[i].ID] {
				list[i].Title = cmp.Or(st.givenTitle(list[i].ID), list[i].Title)
			}
		}
		return nil
	})
	return list, err
}

// describe fills in what only the transcript knows, if it can be read.
func (st Store) describe(info *Info, buffer []byte) {
	file, err := os.Open(filepath.Join(st.dir, info.ID+extension))
	if err != nil {
		return
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	info.Title, info.Messages = readHeader(file, buffer).Title, lastTrailer(file, size).Messages
}
