package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"

	"github.com/assay-agent/assay/internal/search/tree"
)

const (
	// scanBlock fits in the processor's cache, between the read and the search.
	scanBlock = 128 << 10
	maxLine   = 64 << 20
	// binaryProbe is how far git looks for a NUL byte.
	binaryProbe = 8000
)

var (
	errBinary  = errors.New("it is a binary file")
	errPrivate = errors.New("it may hold secrets")
)

// reader reads the text of files for one goroutine.
type reader struct {
	ctx    context.Context
	tree   *tree.Tree
	opener *tree.Opener
	skip   func(head []byte) bool
	buffer []byte
}

func (e *Engine) newReader(ctx context.Context, v *view) reader {
	r := reader{ctx: ctx, tree: v.tree, opener: v.tree.NewOpener()}
	if !v.named {
		r.skip = e.skipText
	}
	if spare, ok := buffers.Get().(*[]byte); ok {
		r.buffer = *spare
	}
	return r
}

var buffers sync.Pool

func (r *reader) close() {
	r.opener.Close()
	buffers.Put(new(r.buffer))
}

// read calls each with the file's text, in blocks of whole lines, until it
// returns false. A block has up to size bytes, unless a line is longer, and is
// valid only during the call. A byte order mark is dropped and UTF-16 becomes
// UTF-8; other bytes stay as they are. A file that is gone has no blocks.
func (r *reader) read(path string, size int, each func(block []byte, last bool) bool) error {
	file, err := r.opener.Open(path)
	if err == nil {
		err = r.split(file, size, each)
		file.Close()
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "read", Path: r.tree.Abs(path), Err: err}
}

func (r *reader) split(source io.Reader, size int, each func(block []byte, last bool) bool) error {
	r.buffer = r.buffer[:0]
	last, err := r.fill(source, scanBlock)
	if bytes.HasPrefix(r.buffer, []byte("\xff\xfe")) || bytes.HasPrefix(r.buffer, []byte("\xfe\xff")) {
		whole := io.MultiReader(bytes.NewReader(slices.Clone(r.buffer)), source)
		source, r.buffer = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(whole), r.buffer[:0]
		last, err = r.fill(source, scanBlock)
	} else if text, ok := bytes.CutPrefix(r.buffer, []byte("\ufeff")); ok {
		r.buffer = append(r.buffer[:0], text...)
	}
	if bytes.IndexByte(r.buffer[:min(len(r.buffer), binaryProbe)], 0) >= 0 {
		return errBinary
	}
	if r.skip != nil && r.skip(r.buffer) {
		return errPrivate
	}
	for want := size; err == nil; err = r.ctx.Err() {
		if !last {
			last, err = r.fill(source, want)
			if err != nil {
				return err
			}
		}
		if last {
			each(r.buffer, true)
			return nil
		}
		end := bytes.LastIndexByte(r.buffer, '\n') + 1
		if end < len(r.buffer)/2 && len(r.buffer) < maxLine {
			end = 0 // a caller that wants only the first block must not lose a long line to it
		}
		switch {
		case end > 0 && !each(r.buffer[:end], false):
			return nil
		case end > 0:
			r.buffer, want = append(r.buffer[:0], r.buffer[end:]...), size
		case len(r.buffer) >= maxLine:
			return fmt.Errorf("it has a line over the limit of %d MiB", maxLine>>20)
		default:
			want = 2 * len(r.buffer)
		}
	}
	return err
}

// fill reads until the buffer has size bytes, or the file ends.
func (r *reader) fill(source io.Reader, size int) (ended bool, err error) {
	for len(r.buffer) < size {
		if len(r.buffer) == cap(r.buffer) {
			r.buffer = slices.Grow(r.buffer, max(len(r.buffer), scanBlock))
		}
		n, err := source.Read(r.buffer[len(r.buffer):min(size, cap(r.buffer))])
		r.buffer = r.buffer[:len(r.buffer)+n]
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}
