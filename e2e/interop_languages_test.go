//go:build interop

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// In each project, the library has an old error, and so has its caller, which the model never opens.
func TestInteropAChangedSignatureReportsItsCaller(t *testing.T) {
	for server, c := range map[string]struct {
		files            map[string]string
		library, from    string
		to, brokenCaller string
	}{
		"gopls": {map[string]string{
			"go.mod":     "module example.com/m\n\ngo 1.22\n",
			"lib/lib.go": "package lib\n\nfunc Area(w int) int { return w }\n\nvar _ = oldFault\n",
			"main.go":    "package main\n\nimport \"example.com/m/lib\"\n\nfunc main() { lib.Area(1) }\n\nvar _ = oldFault\n",
		}, "lib/lib.go", "w int", "w, h int", "main.go:5: not enough arguments"},
		"pyright": {map[string]string{
			"lib.py":  "def area(w):\n    return w\n\nprint(oldFault)\n",
			"main.py": "from lib import area\n\narea(1)\nprint(oldFault)\n",
		}, "lib.py", "area(w)", "area(w,\n         h)", "main.py:3: Argument missing"},
		"typescript-language-server": {map[string]string{
			"tsconfig.json": "{}",
			"lib.ts":        "export function area(w: number) { return w; }\noldFault;\n",
			"main.ts":       "import { area } from './lib';\n\narea(1);\noldFault;\n",
		}, "lib.ts", "w: number", "w: number,\n  h: number", "main.ts:3: Expected 2 arguments"},
	} {
		t.Run(server, func(t *testing.T) {
			programs := installed(t, "bin") + string(os.PathListSeparator) + filepath.Dir(npmProgram(t, "tsc"))
			w := newSerialWorld(t, llmtest.Options{})
			w.withGo()
			w.env = append(w.env, "PATH="+programs+string(os.PathListSeparator)+os.Getenv("PATH"))
			w.flags = append(w.flags, "--add-dir", installed(t, ""))
			for name, text := range c.files {
				w.write(name, text)
			}
			// A cold server may be late. Once it runs, an edit's own result has the news.
			results := w.task(read(c.library), edit(c.library, c.from, c.to), bash("sleep 15"),
				edit(c.library, c.to, c.from), bash("sleep 2"), edit(c.library, c.from, c.to))
			t.Log(strings.Join(results[1:], "\n---\n"))
			contains(t, results[1]+results[2], c.brokenCaller)
			contains(t, results[5], c.brokenCaller)
			if all := strings.Join(results[1:], "\n"); strings.Contains(all, "oldFault") || strings.Count(all, c.brokenCaller) != 2 {
				t.Error("an error was repeated")
			}
		})
	}
}
