package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/assay-agent/assay/internal/base/textfile"
)

// DecodeFile reads JSON as editors save it: with a byte order mark, CRLF,
// comments or trailing commas. A file with nothing in it leaves v as it is. An
// error names the file and the place; for a missing file it matches
// [io/fs.ErrNotExist].
func DecodeFile[T any](path string, v *T) error {
	text, err := textfile.Read(path)
	// Most files are plain JSON, which is read much sooner without a tree.
	if err == nil && json.Unmarshal([]byte(text), v) != nil {
		_, err = decodeText(path, text, v)
	}
	return err
}

// decodeText is [decode] for the text of the file at path.
func decodeText[T any](path, text string, v *T) (hujson.Value, error) {
	tree, err := decode(text, v)
	if err != nil {
		return tree, fmt.Errorf("%s: %w; correct the file or move it away", path, err)
	}
	return tree, nil
}

// decode fills v from text, and returns the syntax tree, comments included.
func decode[T any](text string, v *T) (hujson.Value, error) {
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // a last comment needs its line end
	}
	tree, err := hujson.Parse([]byte(text))
	if err != nil {
		if blank, blankErr := hujson.Parse([]byte(text + "null")); blankErr == nil {
			return blank, nil
		}
		return tree, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	standard := tree.Clone()
	standard.Standardize() // keeps every offset
	data := standard.Pack()
	err = json.Unmarshal(data, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		before := data[:min(int(wrong.Offset), len(data))]
		line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1
		return tree, fmt.Errorf("line %d, column %d: %w", line, column, Explain(err))
	}
	return tree, err
}

// Explain words an error from [json.Unmarshal] for the file's author, who knows
// nothing of Go's types.
func Explain(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := "an object"
	switch wrong.Type.Kind() {
	case reflect.Bool:
		want = "true or false"
	case reflect.Int:
		want = "a whole number"
	case reflect.Float64:
		want = "a number"
	case reflect.String:
		want = "a string"
	case reflect.Slice:
		want = "a list"
	}
	what := "the value"
	if wrong.Field != "" {
		what = fmt.Sprintf("%q", wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:])
	}
	return fmt.Errorf("%s must be %s (found: %s)", what, want, wrong.Value)
}

// marshal is [json.Marshal] for people to read: && stays as it is.
func marshal[T any](v T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

func nameOf(member hujson.ObjectMember) string {
	return member.Name.Value.(hujson.Literal).String() // the parser allows only strings here
}
