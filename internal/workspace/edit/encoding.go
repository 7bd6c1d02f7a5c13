package edit

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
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

// Display returns text as UTF-8, with U+FFFD for each byte that is not.
func Display(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// IsUTF8 is false for a text in another encoding. Nothing can tell which one.
func (t *Text) IsUTF8() bool { return utf8.ValidString(t.content) }

var errNotUTF8 = errors.New("the file is not UTF-8, and its encoding is not known, so only ASCII can be put in; " +
	"leave the other characters out of the edit, write them as escapes, or convert the file first with iconv")

// checkEncoding refuses the splices that could damage a text which is not UTF-8.
func (t *Text) checkEncoding(splices []splice) error {
	if t.IsUTF8() {
		return nil
	}
	for _, s := range splices {
		// In Shift-JIS, GBK and Big5, a character's second byte can look like ASCII.
		if s.start > 0 && s.start < s.end && t.content[s.start-1] >= utf8.RuneSelf && t.content[s.start] >= '0' {
			return errors.New("the file is not UTF-8, and the text may start inside one of its characters; start it elsewhere")
		}
		for line := range strings.Lines(s.text) {
			if !isASCII(line) && !strings.Contains(t.content[s.start:s.end], TrimEnd(line)) {
				return errNotUTF8
			}
		}
	}
	return nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
