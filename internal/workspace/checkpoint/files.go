package checkpoint

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// look returns the state of a path, with its hash. A path below a link is absent:
// what is found there belongs to another path.
func look(path string) (state, error) {
	if !direct(path) {
		return state{}, nil
	}
	st, err := lstat(path)
	return st, errors.Join(err, read(path, &st, nil))
}

// direct reports whether no link leads to path's folder.
func direct(path string) bool { return fspath.Resolve(filepath.Dir(path)) == filepath.Dir(path) }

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
func read(path string, st *state, use func(io.Reader) error) error {
	st.Hash = hash{}
	if !st.hasContent() || st.Size > maxFile {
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
	st.Hash = sum
	if use == nil {
		return nil
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(content)
}

// readFile returns the bytes of a regular file. It does not wait for a pipe.
func readFile(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a third of edit.Open's calls
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, cmp.Or(err, edit.ErrSpecial)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, err
	}
	return data, nil
}

// save does not sync: it is on the path of a round.
func save(path string, data []byte) error {
	return atomicfile.Replace(path, 0o600, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// duplicate puts content at path, if check, which may be nil, passes the copy. Where
// the file system can, the copy of a file shares the original's blocks.
func duplicate(path string, content io.Reader, size int64, check func(*os.File) error) error {
	if check == nil {
		check = func(*os.File) error { return nil }
	}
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

func copyFile(from, to string) error {
	f, info, err := edit.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return duplicate(to, f, info.Size(), nil)
}

func cloneFile(from, to string) error {
	f, _, err := edit.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	temp := tempBeside(to)
	if err := clone(f, temp); err != nil {
		return err
	}
	return os.Rename(temp, to)
}

func sameContent(a, b string) bool {
	ours, _ := lstat(a)
	theirs, _ := lstat(b)
	sum := func(path string) []byte {
		h := sha256.New()
		if f, _, err := edit.Open(path); err == nil {
			defer f.Close()
			_, _ = io.Copy(h, f) // a file that cannot be read counts as different
		}
		return h.Sum(nil)
	}
	return ours.Kind == theirs.Kind && ours.Size == theirs.Size && bytes.Equal(sum(a), sum(b))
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
