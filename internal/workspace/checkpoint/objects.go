package checkpoint

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// objects returns the hashes of what the store holds.
func (s *Store) objects() (map[hash]bool, error) {
	dir, err := os.Open(s.path("objects"))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	stored := make(map[hash]bool, len(names))
	for _, name := range names {
		if h := (hash{}); h.UnmarshalText([]byte(name)) == nil {
			stored[h] = true
		}
	}
	return stored, err
}

// digest hashes size bytes of content, and fails if there are more or fewer.
func digest(content io.Reader, size int64) (hash, error) {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	n, err := io.CopyBuffer(sum, io.LimitReader(content, size+1), make([]byte, min(size+1, 64<<10)))
	if err == nil && n != size {
		err = errors.New("it is being written")
	}
	return hash(sum.Sum(nil)), err
}

// read fills in st.Hash, unless the file cannot be read, and passes the content
// to use, which may be nil.
func (s *Store) read(path string, st *state, use func(io.Reader) error) error {
	st.Hash = hash{}
	if !st.hasContent() || st.Size > s.limits.file {
		return nil
	}
	var content io.ReadSeeker
	if st.Kind == link {
		target, err := os.Readlink(path)
		if err != nil {
			return nil
		}
		content, st.Size = strings.NewReader(target), int64(len(target))
	} else {
		f, info, err := edit.Open(path)
		if err != nil {
			return nil
		}
		defer f.Close()
		content, st.Size = f, info.Size()
	}
	sum, err := digest(content, st.Size)
	if err != nil {
		return nil
	}
	if st.Hash = sum; use == nil {
		return nil
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(content)
}

// keep reads a file and gives it a source. A copy takes from room, and is not
// needed for content that is committed. The error is the store's, not the file's.
func (s *Store) keep(path string, st *state, committed map[hash]bool, room *atomic.Int64) error {
	if st.Source = nowhere; committed == nil && st.Size > room.Load() {
		return nil
	}
	return s.read(path, st, func(content io.Reader) error {
		if committed[st.Hash] {
			st.Source = inGit
			return nil
		}
		if room.Add(-st.Size) < 0 {
			return nil
		}
		object := s.path("objects", st.Hash.String())
		// A power cut can leave a copy short, since none is synced.
		if info, err := os.Stat(object); err != nil || info.Size() != st.Size {
			if err := s.copyIn(object, content, *st); errors.Is(err, errMoving) {
				st.Hash, st.racy = hash{}, true
				return nil
			} else if err != nil {
				return err
			}
		}
		st.Source = inStore
		return nil
	})
}

var errMoving = errors.New("the file changed while it was copied")

func (s *Store) copyIn(object string, content io.Reader, st state) error {
	s.added.Add(st.Size + fileCost)
	return duplicate(object, content, st.Size, func(f *os.File) error {
		if sum, err := digest(io.NewSectionReader(f, 0, st.Size), st.Size); err != nil || sum != st.Hash {
			return errMoving
		}
		return nil
	})
}

// duplicate puts content at path, if check passes the copy. Where the file system
// can, the copy of a file shares the original's blocks.
func duplicate(path string, content io.Reader, size int64, check func(*os.File) error) error {
	if original, ok := content.(*os.File); ok && size > fileCost {
		temp := tempBeside(path)
		if clone(original, temp) == nil {
			defer os.Remove(temp)
			f, err := os.Open(temp)
			if err != nil {
				return err
			}
			if err := errors.Join(check(f), f.Close()); err != nil {
				return err
			}
			return os.Rename(temp, path)
		}
	}
	return atomicfile.Replace(path, 0o600, func(f *os.File) error {
		if _, err := io.CopyN(f, content, size); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return check(f)
	})
}

// tempPattern matches the names of files that are being written.
const tempPattern = ".assay-*.tmp"

func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), strings.Replace(tempPattern, "*", rand.Text(), 1))
}

func isTemp(name string) bool {
	matched, _ := filepath.Match(tempPattern, name)
	return matched
}

// look returns the state of a path, with its hash. A path below a link is absent:
// what is found there belongs to another path.
func (s *Store) look(path string) (state, error) {
	if !direct(path) {
		return state{}, nil
	}
	st, err := lstat(path)
	return st, errors.Join(err, s.read(path, &st, nil))
}

// direct reports whether no link leads to path's folder.
func direct(path string) bool { return fspath.Resolve(filepath.Dir(path)) == filepath.Dir(path) }

// capture copies the content of a path that was looked at.
func (s *Store) capture(path string, st *state) error {
	if !st.hasContent() {
		return nil
	}
	var room atomic.Int64
	room.Store(s.limits.file)
	return s.keep(path, st, nil, &room)
}

// contents reads what states refer to. It must be closed.
type contents struct {
	*Store
	ctx     context.Context
	readers map[string]*blobReader
}

func (s *Store) contents(ctx context.Context) contents {
	return contents{s, ctx, map[string]*blobReader{}}
}

// of returns the content of st, checked against its hash. repo is where git had it.
func (c contents) of(st state, repo string) (string, error) {
	data, err := os.ReadFile(c.path("objects", st.Hash.String()))
	problem := "its copy is missing or damaged"
	if err != nil && st.Source == inGit {
		problem = "git no longer has its content"
		data, err = c.fromGit(st.Hash, c.path("reader"))
		if err != nil {
			data, err = c.fromGit(st.Hash, repo)
		}
	}
	content := string(data)
	if sum, _ := digest(strings.NewReader(content), int64(len(content))); err != nil || sum != st.Hash {
		return "", errors.New(problem)
	}
	return content, nil
}

func (c contents) fromGit(h hash, repo string) ([]byte, error) {
	if c.readers[repo] == nil {
		where := workTree{top: repo, env: c.Env, bare: repo == c.path("reader")}
		if where.bare {
			if err := c.prepareReader(); err != nil {
				return nil, err
			}
		}
		reader, err := where.newBlobReader(c.ctx)
		if err != nil {
			return nil, err
		}
		c.readers[repo] = reader
	}
	return c.readers[repo].read(h)
}

func (c contents) close() {
	for _, reader := range c.readers {
		reader.close()
	}
}
