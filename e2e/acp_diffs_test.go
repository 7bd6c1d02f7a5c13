package e2e

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"testing"
)

func TestAnEditorGetsADiffForEachFileOfAPatch(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	w.write("sub/two words.txt", "gone\n")
	e, cmd := w.startEditor(args{})
	defer func() { must(t, errors.Join(e.in.Close(), cmd.Wait())) }()
	got := map[string]string{}
	e.handle = func(_, params string) args {
		var sent struct {
			Update struct {
				Content []struct{ Type, Path, OldText, NewText string }
			}
		}
		_ = json.Unmarshal([]byte(params), &sent) // other updates have another shape
		for _, part := range sent.Update.Content {
			if part.Type == "diff" {
				got[part.Path] = part.OldText + ">" + part.NewText
			}
		}
		return args{"outcome": args{"outcome": "selected", "optionId": "allow"}}
	}
	w.play(together(read("a.txt"), read("sub/two words.txt")), bash("apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n"+
		"*** Add File: b.txt\n+added\n*** Delete File: sub/two words.txt\n*** End Patch\nE"))
	e.prompt(e.newSession(w.dir), "go")
	want := map[string]string{w.path("a.txt"): "old\n>new\n", w.path("b.txt"): ">added\n", w.path(filepath.Join("sub", "two words.txt")): "gone\n>"}
	if !maps.Equal(got, want) {
		t.Errorf("the diffs are %q", got)
	}
}
