package conversation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config/dirs"
)

func TestMentions(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.go", "b.go", "my notes.md", "文档", "файл", "app"} {
		if err := os.WriteFile(filepath.Join(root, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		"see @a.go.": "a.go",
		"请看@a.go的内容": "a.go",
		"比较@a.go和@b.go，然后（@文档）": "a.go b.go 文档",
		"@文档里面":                         "文档",
		"「@a.go」を見て\u3000@b.go를":        "a.go b.go",
		"`@a.go`, [@b.go], «@файл»…":    "a.go b.go файл",
		"@a.go,@b.go @a.go's":           "a.go b.go",
		`@"my notes.md":2-4。 @a.go:7行`:  "my notes.md:2-4 a.go:7-7",
		"@a.go: 3 faults":               "a.go",
		"me@a.go x/@a.go @a.go.bak":     "",
		"@файлы @app.route @app(x) @/*": "",
	} {
		var got []string
		for _, m := range mentions(dirs.Dirs{Cwd: root}, text) {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%s:%d-%d", m.path, m.first, m.last), ":0-0"))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
