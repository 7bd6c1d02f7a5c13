package tools

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
)

const pageEntries = 500

type lsArgs struct {
	Path string `json:"path,omitempty" alias:"dir directory dir_path"`
	Page int    `json:"page,omitempty"`
}

func lsTool(w *Workspace) Tool {
	return declare(w, spec[lsArgs]{
		name: "ls", aliases: "list_dir list_directory",
		description: "List a folder.",
		kind:        Read,
		subject:     func(args lsArgs) string { return w.subject("", args.Path) },
		effect: func(_ context.Context, args lsArgs) (effect, error) {
			return reading{args.Path, func(path string) (agent.Result, error) { return w.list(path, max(args.Page, 1)) }}, nil
		},
	})
}

func (w *Workspace) list(path string, page int) (agent.Result, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return agent.Result{}, fmt.Errorf("%s is a file, not a folder; use read", w.Dirs.Show(path))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return agent.Result{}, w.fileError(path, err)
	}
	detail := Detail{Note: words.Count(len(entries), "entry", "entries")}
	if len(entries) == 0 {
		return agent.Result{Text: "[The folder is empty]", Detail: detail}, nil
	}
	// A page ends early where long names or a small window need it.
	pages, size, budget := [][]string{nil}, 0, w.Budget()-noteRoom
	for _, entry := range entries {
		line := describeEntry(path, entry)
		size += len(line) + 1
		if size > budget || len(pages[len(pages)-1]) == pageEntries {
			pages, size = append(pages, nil), len(line)+1
		}
		pages[len(pages)-1] = append(pages[len(pages)-1], line)
	}
	if page > len(pages) {
		return agent.Result{}, fmt.Errorf("there is no page %d; the last is %d", page, len(pages))
	}
	text := strings.Join(pages[page-1], "\n")
	if page < len(pages) {
		text += fmt.Sprintf("\n[Page %d of %d, of %d entries in all; go on with ls page=%d]", page, len(pages), len(entries), page+1)
	}
	return agent.Result{Text: text, Detail: detail}, nil
}

func describeEntry(dir string, entry fs.DirEntry) string {
	name := quoteOdd(entry.Name())
	if entry.IsDir() {
		return name + "/"
	}
	if entry.Type() == fs.ModeSymlink {
		target, _ := os.Readlink(filepath.Join(dir, entry.Name()))
		return name + " -> " + quoteOdd(target)
	}
	return name
}

// quoteOdd quotes a name that could not be told apart in a list of lines.
func quoteOdd(name string) string {
	if strconv.CanBackquote(strings.ReplaceAll(name, "`", "")) {
		return name
	}
	return strconv.Quote(name)
}
