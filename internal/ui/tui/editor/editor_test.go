package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
)

// at returns an editor that holds text, with the cursor at its ^.
func at(text string) *Editor {
	return &Editor{state: state{strings.Replace(text, "^", "", 1), strings.Index(text, "^")}}
}

func (e *Editor) marked() string { return e.BeforeCursor() + "^" + e.text[e.cursor:] }

func TestKeys(t *testing.T) {
	for _, c := range []struct{ from, keys, want string }{
		{"^", "left right backspace delete ctrl+w ctrl+k ctrl+u ctrl+t ctrl+y ctrl+_", "^"},
		{"a👩‍👩‍👧^", "backspace", "a^"},
		{"^e\u0301x", "right", "e\u0301^x"},
		{"a\n^b", "backspace", "a^b"},
		{"a\nb^c\nd", "ctrl+a", "a\n^bc\nd"},
		{"a\nb^c\nd", "ctrl+e", "a\nbc^\nd"},
		{"go a/b.c ^", "ctrl+w", "go ^"},
		{"go a/b.c^", "alt+backspace", "go a/b.^"},
		{"^one two", "alt+f alt+d", "one^"},
		{"one ^two", "ctrl+k ctrl+a ctrl+y", "two^one "},
		{"a^\nb", "ctrl+k", "a^b"},
		{"ab^", "ctrl+t", "ba^"},
		{"one^ two", "ctrl+u ctrl+_", "one^ two"},
	} {
		e := at(c.from)
		for key := range strings.FieldsSeq(c.keys) {
			e.Press(key)
		}
		if e.marked() != c.want {
			t.Errorf("%q, %s: got %q, want %q", c.from, c.keys, e.marked(), c.want)
		}
	}
}

func TestUpAndDownFollowWrappedRows(t *testing.T) {
	e := at("one two three\nfour^")
	e.Layout(9, 5, e.Text())
	for _, want := range []string{"one two thre^e\nfour", "one ^two three\nfour"} {
		if !e.MoveRows(-1) || e.marked() != want {
			t.Fatalf("got %q, want %q", e.marked(), want)
		}
	}
	if e.MoveRows(-1) {
		t.Error("moved above the first row")
	}
}

func TestFolds(t *testing.T) {
	var e Editor
	e.Paste(strings.Repeat("line\r\n", 20))
	e.Attach(llm.Image{MediaType: "image/png"}, "")
	if text, images := e.Value(); e.Text() != "[paste #1, 20 lines][image #2]" || text != strings.Repeat("line\n", 20)+"[image #2]" || len(images) != 1 {
		t.Fatalf("%q holds %q and %d images", e.Text(), text, len(images))
	}
	e.Press("backspace")
	e.Press("left")
	if _, images := e.Value(); e.marked() != "^[paste #1, 20 lines]" || len(images) != 0 {
		t.Errorf("%q holds %d images", e.marked(), len(images))
	}
}

func TestLayoutHidesWhatIsMasked(t *testing.T) {
	e := at("/provider x sk-123^ \x1b")
	l := e.Layout(80, 5, "/provider x *** \x1b")
	if got := l.Rows[0].String(); got != "/provider x •••••• ␛" || l.Before != "/provider x ••••••" {
		t.Errorf("got %q, with the cursor after %q", got, l.Before)
	}
}

func TestHistoryLastsAndKeepsTheDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "home", "history.jsonl")
	first := History{Path: path}
	for _, text := range []string{"a", "two\nlines", "a"} {
		if err := first.Add(text); err != nil {
			t.Fatal(err)
		}
	}
	h, e := History{Path: path}, at("draft^")
	var got []string
	for _, by := range []int{1, 1, 1, -1, -1, -1} {
		h.Step(e, by)
		got = append(got, e.Text())
	}
	if want := []string{"a", "two\nlines", "two\nlines", "a", "draft", "draft"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryFile(t *testing.T) {
	const line = `{"v":1,"text":"old"}` + "\n"
	for name, c := range map[string]struct {
		content string
		refused bool
	}{
		"BOM, CRLF and a torn line": {content: "\ufeff{\"v\":1,\"text\":\"old\"}\r\n\r\n{\"v\":1,\"te\n"},
		"too large":                 {content: strings.Repeat(line, maxHistory/len(line)+1)},
		"newer":                     {content: `{"v":2}` + "\n", refused: true},
	} {
		path := filepath.Join(t.TempDir(), "history.jsonl")
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := (&History{Path: path}).Add("new")
		data, _ := os.ReadFile(path)
		if c.refused {
			if err == nil || string(data) != c.content {
				t.Errorf("%s: error %v, and the file holds %q", name, err, data)
			}
		} else if got := (&History{Path: path}).Entries(); err != nil || len(data) > maxHistory || !slices.Equal(got, []string{"new", "old"}) {
			t.Errorf("%s: error %v, %d bytes, entries %q", name, err, len(data), got)
		}
	}
}
