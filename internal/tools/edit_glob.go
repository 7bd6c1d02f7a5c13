package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/match"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// maxRenamed is how many files one edit may change.
const maxRenamed = 1000

// across returns the effect of an edit of all the files that a glob matches.
func (args editArgs) across(ctx context.Context, w *Workspace, r edit.Request) (effect, error) {
	if !r.All || strings.TrimSpace(r.Old) == "" || r.Lines != (edit.Span{}) || r.Mode != edit.Replace && r.Mode != edit.Delete {
		return nil, errors.New("glob needs old_string, new_string and replace_all=true, and takes no line or other mode")
	}
	return reading{args.Path, func(folder string) (agent.Result, error) {
		paths, err := filesHolding(ctx, w, folder, args.Glob, r.Old)
		if err != nil {
			return agent.Result{}, err
		}
		work := func(f *edit.File) (edit.Change, error) { return f.Text.ReplaceAll(r.Old, r.New) }
		e := changing{summary: func(all []proposal) string { return renameSummary(w, all, r.Old) }}
		for _, path := range paths {
			e.list = append(e.list, fileChange{path: w.Dirs.Show(path), work: work, newText: r.New})
		}
		return e.perform(ctx, w)
	}}, nil
}

// filesHolding returns the files in a folder that match the glob and hold the text.
// Like any search, it passes over those that are ignored or private.
func filesHolding(ctx context.Context, w *Workspace, folder, glob, text string) (paths []string, _ error) {
	longest := slices.MaxFunc(strings.Split(text, "\n"), func(a, b string) int { return len(a) - len(b) })
	q := search.Query{Pattern: strings.TrimSpace(longest), Options: match.Options{Literal: true}, Path: folder, Globs: []string{glob}}
	report, err := w.Search.Grep(ctx, q, 0)
	switch {
	case err != nil:
		return nil, w.SearchError(folder, err)
	case report.Stopped || len(report.Files) > maxRenamed:
		return nil, fmt.Errorf("the text is in too many files (the limit is %d), and none was changed; narrow the glob", maxRenamed)
	case len(report.Unreadable) > 0:
		return nil, fmt.Errorf("no file was changed, as some cannot be read; narrow the glob. %s", w.unreadableNote(report.Unreadable))
	case report.Miss.NoFiles:
		return nil, fmt.Errorf("no file matches the glob %q. It is one pattern; write *.{a,b} for several", glob)
	}
	for _, hits := range report.Files {
		// A file that cannot be loaded stays on the list, and stops the change with its own error.
		if f, err := w.load(ctx, hits.Path); err != nil || f.Text.Holds(text) {
			paths = append(paths, hits.Path)
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("old_string is in no file that matches %q; with glob it must match exactly", glob)
	}
	slices.Sort(paths)
	return paths, nil
}

// renameSummary names the files, and the longer names that held the text, as those may not have been meant.
func renameSummary(w *Workspace, all []proposal, old string) string {
	const namesRoom, mostLonger = 1500, 10
	var names strings.Builder
	places, named, longer := 0, 0, map[string]bool{}
	around := regexp.MustCompile(`\w*` + regexp.QuoteMeta(edit.Display(old)) + `\w*`)
	for _, p := range all {
		places += len(p.Spans)
		if names.Len() < namesRoom {
			fmt.Fprintf(&names, ", %s (%d)", w.name(p.file.Path), len(p.Spans))
			named++
		}
		for line := range strings.Lines(p.file.Text.String()) {
			if strings.Contains(line, old) && len(longer) < mostLonger && isName(old) {
				for _, name := range around.FindAllString(line, mostLonger) {
					longer[name] = true
				}
			}
		}
	}
	text := fmt.Sprintf("Edited %s in %s: %s", words.Plural(places, "place"), words.Plural(len(all), "file"), names.String()[2:])
	if named < len(all) {
		text += fmt.Sprintf(" and %d more", len(all)-named)
	}
	delete(longer, old)
	if len(longer) > 0 {
		text += fmt.Sprintf(".\nIt was also replaced inside longer names: %.500s", strings.Join(slices.Sorted(maps.Keys(longer)), ", "))
	}
	return text + "."
}

func isName(text string) bool { return !strings.ContainsAny(text, " \t\n") }
