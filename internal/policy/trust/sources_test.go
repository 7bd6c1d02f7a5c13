package trust

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/config/sources"
)

// sample returns a file below a source, and a text for it that differs by value.
func sample(source sources.File, value string) (path, text string) {
	switch source.Format {
	case sources.Settings:
		return source.Path, `{"allow": ["` + value + `"]}`
	case sources.MCPServers:
		return source.Path, `{"mcpServers": {"a": {"command": "` + value + `"}}}`
	case sources.Hooks:
		return source.Path + "/stop/x", value
	}
	return source.Path, value
}

func TestEverySourceThatLoosensOrRunsIsTrustedByContent(t *testing.T) {
	t.Parallel()
	for row := range sources.All(project(t)) {
		d := project(t)
		source := sources.All(d)[row]
		if source.Scope == sources.Above { // these lie outside the test's folder, and only instruct
			continue
		}
		check := func(value string) Status {
			path, text := sample(source, value)
			return put(t, d, path, text)
		}
		harmless := source.Owner != sources.Assay || source.Scope == sources.Home || source.Can&(sources.Loosen|sources.Run) == 0
		first := check("one")
		must(t, first.Grant(d))
		if same, changed := check("one"), check("two"); first.Trusted != harmless || !same.Trusted || changed.Trusted != harmless {
			t.Errorf("%+v: %+v, then %+v, then %+v", source.Source, first, same, changed)
		}
	}
}

func TestAFormatWithNoDescriptionIsTrustedByteForByte(t *testing.T) {
	t.Parallel()
	d := project(t)
	source := sources.File{Source: sources.Source{Name: ".other", Format: sources.Skills}, Path: d.Abs(".other")}
	put(t, d, ".other/a/b/run", "one")
	before := itemsOf(d, source)
	put(t, d, ".other/a/b/run", "two")
	if after := itemsOf(d, source); len(before) != 1 || before[0].text != ".other/a/b/run" || slices.Equal(before, after) {
		t.Errorf("%v, then %v", before, after)
	}
}

// If one of these changes, every user is asked about their projects again.
func TestStoredDigestsStayTheSame(t *testing.T) {
	t.Parallel()
	d := project(t)
	put(t, d, ".mcp.json", `{"mcpServers": {"a": {"command": "x"}}}`)
	put(t, d, ".assay/hooks/stop/x", "#!/bin/sh\n")
	put(t, d, ".assay/models.json", `[{"id": "m", "provider": "openai"}]`)
	s := put(t, d, ".assay/settings.json", `{"allow": ["make"]}`)
	want := []string{
		"2d3340e91747f0c01ad7584791b1628d768667683619a1989eed58d444507951",
		"d48522e270e000ee02c9feddfd815d0ea9dd92107484b9fe0711b40e963243aa",
		"6cb9814b25f05e89a2647786146f9c17c71bd2b8c41836992fe19411ea7a81e8",
		"3048ea2c8e9000627b4ff55b93f9724b675c04bf191da956fdf6ca1f8b369ebe",
	}
	if !slices.Equal(s.digests, want) {
		t.Errorf("%q have the digests %q", s.Items, s.digests)
	}
}

func TestServersThatCannotBeReadStillNeedTrust(t *testing.T) {
	t.Parallel()
	if s := put(t, project(t), ".mcp.json", `{"mcpServers": [`); s.Trusted {
		t.Errorf("got %+v", s)
	}
}

func TestTheQuestionMarksWhatHasChanged(t *testing.T) {
	t.Parallel()
	d := project(t)
	says := func(s Status, word string) bool { return strings.Contains(s.Question(d).Title, word) }
	first := put(t, d, ".assay/hooks/stop/a", "")
	must(t, first.Grant(d))
	same, second := put(t, d, ".assay/hooks/stop/a", ""), put(t, d, ".assay/hooks/stop/b", "")
	if first.Changed || says(first, "again") || !slices.Equal(first.Items, []string{"hook .assay/hooks/stop/a"}) || same.Changed || same.Declined {
		t.Errorf("%+v, then %+v", first, same)
	}
	if !says(second, "again") || !slices.Equal(second.Items, []string{"hook .assay/hooks/stop/a", "hook .assay/hooks/stop/b  (new or changed)"}) {
		t.Errorf("after a change: %+v", second)
	}
}

func TestAnotherProjectsAnswerCountsForNothing(t *testing.T) {
	t.Parallel()
	d := project(t)
	s := put(t, d, ".assay/hooks/stop/x", "")
	twin, err := json.Marshal(record{Version: version, Project: d.Project + "-twin", Trusted: true, Seen: s.digests})
	must(t, err)
	must(t, atomicfile.Write(recordPath(d), twin))
	if s, err := Check(d); s.Trusted || err != nil {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAFolderIsNoHook(t *testing.T) {
	t.Parallel()
	d := project(t)
	must(t, os.MkdirAll(d.Abs(".assay/hooks/stop/lib"), 0o700))
	if s, err := Check(d); !s.Trusted || err != nil {
		t.Errorf("got %+v, %v", s, err)
	}
}
