// Package textfile reads the small files that people write by hand, so that
// one saved on any system gives the same text.
package textfile

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the limit for a settings, rule, template or skill file.
const MaxSize = 4 << 20

// Read returns the text of a regular file of at most [MaxSize] bytes. The
// error for a missing file matches [fs.ErrNotExist].
func Read(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxSize:
		return "", fmt.Errorf("%s is over the limit of %d MiB; make it shorter", path, MaxSize>>20)
	}
	// This takes half as many system calls as os.ReadFile, and a start reads many files.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return strings.ReplaceAll(Decode(data.Bytes()), "\r", "\n"), err
}

// Decode returns data as UTF-8 with \n line ends. A byte order mark selects
// UTF-16 and is dropped.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes become U+FFFD, not errors
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
