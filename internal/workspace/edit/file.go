package edit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// MaxSize is the limit for a file to edit.
const MaxSize = 64 << 20

// Why a path cannot be loaded. Each reads as a sentence after the path.
var (
	ErrFolder   = errors.New("is a folder")
	ErrSpecial  = errors.New("is not a regular file (a pipe, socket or device)")
	ErrTooLarge = fmt.Errorf("is over the limit of %d MiB for a file to edit", MaxSize>>20)
)

// File is a text file as it was when it was loaded.
type File struct {
	// Path is absolute and holds no links.
	Path string
	Text *Text

	info fs.FileInfo // nil if the file is yet to be made
	mark byteOrderMark
	raw  string
	// notebook is set if Text is its cells.
	notebook *notebook
	// unsaved says that Text is an editor's, and not what is on disk.
	unsaved bool
}

// New returns an empty file that [SaveAll] will create.
func New(path string) *File { return &File{Path: path, Text: NewText("")} }

// Load reads the text file at path, which must hold no links.
func Load(path string) (*File, error) {
	f, err := LoadRaw(path)
	if err != nil {
		return nil, err
	}
	mark, content, err := decode(f.raw)
	if err != nil {
		return nil, err
	}
	f.mark, f.Text = mark, NewText(content)
	return f, nil
}

// LoadRaw reads any regular file, and leaves its Text nil.
func LoadRaw(path string) (*File, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > MaxSize {
		return nil, ErrTooLarge
	}
	var raw strings.Builder
	raw.Grow(int(info.Size()))
	// The size may be wrong: files grow, and those of /proc report none.
	buffer := make([]byte, min(max(info.Size(), 512), 256<<10))
	if _, err := io.CopyBuffer(&raw, io.LimitReader(f, MaxSize+1), buffer); err != nil {
		return nil, err
	}
	if raw.Len() > MaxSize {
		return nil, ErrTooLarge
	}
	return &File{Path: path, info: info, raw: raw.String()}, nil
}

// Open opens a regular file for reading. It looks first, since merely opening a
// pipe or a device can block or have effects.
func Open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, ErrFolder
	case !info.Mode().IsRegular():
		return nil, nil, ErrSpecial
	}
	f, err := os.Open(path)
	return f, info, err
}

// UseBuffer takes an editor's unsaved text in place of what is on disk.
func (f *File) UseBuffer(text string) (err error) {
	onDisk := f.Text.content
	f.Text, err = f.fit(text)
	f.unsaved = err == nil && f.Text.content != onDisk
	return err
}

// SaveBuffer saves the text from [File.UseBuffer], as the user would have. A change
// that is saved after it can then be taken back without taking their work along.
func (f *File) SaveBuffer(recoveryDir string) error {
	if !f.unsaved {
		return nil
	}
	if failure := SaveAll([]Update{{File: f, Text: f.Text}}, recoveryDir); failure != nil {
		return failure.Err
	}
	saved, err := Load(f.Path)
	if err == nil && saved.Text.content != f.Text.content {
		err = errChanged
	}
	if err == nil {
		*f = *saved
	}
	return err
}

// fit returns content, which is to replace all of the file, with the file's
// encoding and usual line end: whoever wrote it could see neither.
func (f *File) fit(content string) (*Text, error) {
	if len(content) > MaxSize {
		return nil, fmt.Errorf("the content %w", ErrTooLarge)
	}
	if f.mark != "" {
		content = strings.TrimPrefix(content, string(markUTF8))
	}
	if 2*strings.Count(f.Text.content, "\r\n") >= len(f.Text.starts) {
		content = withLineEnd(content, "\r\n")
	}
	if !isASCII(content) && !f.Text.IsUTF8() {
		return nil, errNotUTF8
	}
	return NewText(content), nil
}

// Window returns up to size bytes of a text file of any length, from the start
// of line first. Its last line may be cut short.
func Window(ctx context.Context, path string, first, size int) (*Text, error) {
	f, _, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	reader := bufio.NewReaderSize(f, max(size, 256<<10))
	if head, _ := reader.Peek(binaryProbe); bytes.IndexByte(head, 0) >= 0 {
		return nil, ErrBinary
	}
	for n := 1; n < first && ctx.Err() == nil; {
		if _, err := reader.ReadSlice('\n'); err == nil {
			n++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	window, err := reader.Peek(size)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return NewText(string(window)), errors.Join(err, ctx.Err())
}

// Exists reports whether the file was on disk when it was loaded.
func (f *File) Exists() bool { return f.info != nil }

// encode returns the bytes that store text in the file's own encoding.
func (f *File) encode(text *Text) (string, error) {
	if f.mark.encoding() != nil {
		_, content, _ := decode(f.raw)
		if again, _ := f.mark.encode(content); again != f.raw {
			return "", errors.New("the file is damaged UTF-16, and saving it would change other bytes; repair it first")
		}
	}
	content := text.content
	if f.notebook != nil {
		var err error
		content, err = f.notebook.store(content)
		if err != nil {
			return "", err
		}
	}
	raw, err := f.mark.encode(content)
	if len(raw) > MaxSize {
		return "", fmt.Errorf("the result %w", ErrTooLarge)
	}
	return raw, err
}
