package session

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/llm"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func sample(t testing.TB) (Store, *Session) {
	store := NewStore(dirs.Dirs{Home: t.TempDir()})
	s, err := store.OpenOrNew("s")
	must(t, err)
	reply := &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.Reasoning{Text: "hm", Echo: "sig"}, llm.ToolCall{ID: "1", Name: "read"}}}
	must(t, s.SetSetup(Setup{System: "system"}), s.Add(NewItem(Prompt, llm.UserText(`tricky ,"seq":99}`)), nil), s.Add(NewItem(Reply, reply), &Spent{Cost: 1}),
		s.Add(NewItem(Result, llm.UserMessage(llm.ToolResult{CallID: "1", Images: []llm.Image{{Data: []byte{1}}}})), nil))
	must(t, s.Compact(s.Items[:1], nil), s.Add(NewItem(Prompt, llm.UserText("second")), nil), s.SetCheckpoint("c"), s.Undo(), s.Redo(), s.Close())
	return store, s
}

func TestOpeningGivesTheStateThatWasWritten(t *testing.T) {
	store, written := sample(t)
	read, err := store.Open("s")
	must(t, err)
	defer read.Close()
	history, err := read.History(100)
	if err != nil || !reflect.DeepEqual(read.State, written.State) || len(history) != 4 || read.Count() != 4 || read.Cost != 1 {
		t.Errorf("read %+v\nwrote %+v\n%d messages, %v", read.State, written.State, len(history), err)
	}
}

// Whatever the file holds, it opens or is refused, and what is added then is kept.
func FuzzTranscript(f *testing.F) {
	_, s := sample(f)
	whole, err := os.ReadFile(s.Path)
	must(f, err)
	for cut := 0; cut < len(whole); cut += 397 {
		f.Add(whole[:cut])
	}
	f.Add(whole)
	f.Fuzz(func(t *testing.T, data []byte) {
		store := Store{dir: t.TempDir()}
		path, _ := store.path("s")
		must(t, os.WriteFile(path, data, 0o600))
		s, err := store.Open("s")
		if err != nil {
			if !strings.Contains(err.Error(), "upgrade") {
				t.Fatal(err)
			}
			return
		}
		_, err = s.History(100)
		s.Unanswered()
		if len(s.Undone) > 0 {
			must(t, s.Redo())
		}
		if len(s.Turns) > 0 {
			must(t, s.Undo())
		}
		must(t, err, s.Add(NewItem(Prompt, llm.UserText("added")), nil), s.Close())

		s, err = store.Open("s")
		must(t, err)
		defer s.Close()
		if len(s.Items) == 0 || s.Items[len(s.Items)-1].Message.Text() != "added" {
			t.Errorf("the added turn is gone: %+v", s.Items)
		}
	})
}
