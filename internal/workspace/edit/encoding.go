package edit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrBinary is the error for content that is not text.
var ErrBinary = errors.New("is a binary file")

// binaryProbe is how far git looks for a NUL byte.
const binaryProbe = 8000

// byteOrderMark is the mark that a file starts with, or empty.
type byteOrderMark string

const (
	markUTF8    byteOrderMark = "\xef\xbb\xbf"
	markUTF16LE byteOrderMark = "\xff\xfe"
	markUTF16BE byteOrderMark = "\xfe\xff"
)

func (m byteOrderMark) encoding() encoding.Encoding {
	switch m {
	case markUTF16LE:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case markUTF16BE:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func (m byteOrderMark) encode(content string) (string, error) {
	if m.encoding() == nil {
		return string(m) + content, nil
	}
	raw, err := m.encoding().NewEncoder().String(content)
	return string(m) + raw, err
}

// decode splits the bytes of a file into its mark and its content. Only UTF-16
// is converted: other bytes stay as they are, valid or not.
func decode(raw string) (mark byteOrderMark, content string, err error) {
	for _, m := range []byteOrderMark{markUTF8, markUTF16LE, markUTF16BE} {
		if strings.HasPrefix(raw, string(m)) {
			mark = m
		}
	}
	content = raw[len(mark):]
	if mark.encoding() != nil {
		content, err = mark.encoding().NewDecoder().String(content)
	}
	if err != nil || strings.Contains(content[:min(len(content), binaryProbe)], "\x00") {
		return "", "", ErrBinary
	}
	return mark, content, nil
}

// Decode returns the text that the bytes of a file hold, or [ErrBinary].
func Decode(raw string) (*Text, error) {
	_, content, err := decode(raw)
	return NewText(content), err
}

// Display returns text as UTF-8. A byte that is not UTF-8 is taken as Latin-1,
// in the form that Windows uses.
func Display(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var shown strings.Builder
	for text != "" {
		r, size := firstRune(text)
		shown.WriteRune(r)
		text = text[size:]
	}
	return shown.String()
}

func firstRune(text string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		r = charmap.Windows1252.DecodeByte(text[0])
	}
	return r, size
}

// isLegacy reports whether content is in an encoding other than UTF-8, as
// against UTF-8 with a few stray bytes.
func isLegacy(content string) bool {
	if utf8.ValidString(content) {
		return false
	}
	stray := 0
	for _, r := range content {
		if r == utf8.RuneError {
			stray++
		} else if r >= utf8.RuneSelf {
			stray--
		}
	}
	return stray > 0
}

// toLegacy reverses [Display] for text that goes into a legacy file.
func toLegacy(text string) (string, error) {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			return "", fmt.Errorf("the file is not UTF-8, and Latin-1 has no %q; use an escape, or convert the file first with iconv", r)
		}
		raw = append(raw, b)
	}
	return string(raw), nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
