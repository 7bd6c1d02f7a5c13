package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/match"
)

const (
	defaultHits = 100
	maxHits     = 500
	maxContext  = 50
)

// NoHits starts the result of a grep that found nothing.
const NoHits = "No hits."

type grepArgs struct {
	Pattern    string `json:"pattern" alias:"regex query"`
	Path       string `json:"path,omitempty"`
	Glob       string `json:"glob,omitempty" alias:"include"`
	IgnoreCase bool   `json:"ignore_case,omitempty" alias:"-i case_insensitive"`
	Literal    bool   `json:"literal,omitempty"`
	Context    int    `json:"context,omitempty" alias:"-C"`
	FilesOnly  bool   `json:"files_only,omitempty"`
	Limit      int    `json:"limit,omitempty" alias:"head_limit max_results"`
}

func grepTool(w *Workspace) Tool {
	return declare(w, spec[grepArgs]{
		name:        "grep",
		description: "Find lines by RE2 regex; definitions first.",
		kind:        Search,
		subject:     func(args grepArgs) string { return w.subject(args.Pattern, args.Path) },
		effect: func(ctx context.Context, args grepArgs) (effect, error) {
			if args.Pattern == "" {
				return nil, errors.New("pattern is empty; give a regex, or list files with find")
			}
			return reading{args.Path, func(path string) (agent.Result, error) {
				return w.Grep(ctx, args.query(path), args.Limit, args.FilesOnly)
			}}, nil
		},
	})
}

func (args grepArgs) query(path string) search.Query {
	around := min(max(args.Context, 0), maxContext)
	return search.Query{
		Pattern: args.Pattern, Options: match.Options{IgnoreCase: args.IgnoreCase, Literal: args.Literal},
		Path: path, Globs: []string{args.Glob}, Context: search.Context{Before: around, After: around},
	}
}

// Grep returns the grep tool's result for a path that may be read. A limit of
// zero is the default one.
func (w *Workspace) Grep(ctx context.Context, q search.Query, limit int, filesOnly bool) (agent.Result, error) {
	limit = min(cmp.Or(max(limit, 0), defaultHits), maxHits)
	lines := limit
	if filesOnly {
		lines = 0
	}
	report, err := w.Search.Grep(ctx, q, lines)
	if err != nil {
		return agent.Result{}, w.SearchError(q.Path, err)
	}
	out := w.newGrepListing()
	switch {
	case report.Hits == 0:
		out.miss(report.Miss, q, len(report.Links))
	case filesOnly:
		out.files(report, limit)
	default:
		out.hits(report, q.Context != search.Context{}, limit)
	}
	out.WriteString(w.unreadableNote(report.Unreadable) + w.linkNote(report.Links))
	note := atLeast(report.Stopped) + words.Count(report.Hits, "hit", "hits")
	if report.Hits > 0 {
		note += " in " + words.Count(len(report.Files), "file", "files")
	}
	return out.result(note), nil
}

// SearchError tells a bad path from a bad pattern.
func (w *Workspace) SearchError(path string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return w.fileError(path, err)
	}
	return err
}

func atLeast(stopped bool) string {
	if stopped {
		return "at least "
	}
	return ""
}

// name returns a path as the model should write it.
func (w *Workspace) name(path string) string { return quoteOdd(w.Dirs.Show(path)) }

// someOf joins the first few of the items.
func someOf[T any](items []T, describe func(T) string) string {
	const few = 3
	texts := make([]string, len(items))
	for i, item := range items[:min(len(items), few)] {
		texts[i] = describe(item)
	}
	return strings.Join(words.AtMost(texts, few), ", ")
}

// unreadableNote returns a whole line, or nothing.
func (w *Workspace) unreadableNote(errs []error) string {
	if len(errs) == 0 {
		return ""
	}
	return "[Not searched: " + someOf(errs, func(err error) string {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			return fmt.Sprintf("%s (%v)", w.name(failed.Path), failed.Err)
		}
		return err.Error()
	}) + "]\n"
}

// linkNote returns a whole line on the links to folders that were passed, or nothing.
func (w *Workspace) linkNote(links []string) string {
	if len(links) == 0 {
		return ""
	}
	return "[Not searched, as links are not followed: " + someOf(links, w.name) + "; give one as path]\n"
}

// ignoredNote returns a whole line, or nothing.
func (w *Workspace) ignoredNote(ignored search.Ignored) string {
	switch {
	case ignored.Matches != nil:
		return "Ignored files match, such as " + someOf(ignored.Matches, w.name) + "; give one, or its folder, as path.\n"
	case ignored.Unchecked != nil:
		return "Ignored, and searched only if given as path: " + someOf(ignored.Unchecked, w.name) + ".\n"
	}
	return ""
}

func (l *grepListing) miss(m search.Miss, q search.Query, folders int) {
	glob := strings.Join(q.Globs, " ")
	l.WriteString(NoHits + "\n")
	if m.NoFiles && glob != "" {
		fmt.Fprintf(l, "No file matches the glob %q. It is one pattern; write *.{a,b} for several.\n", glob)
	} else if m.NoFiles {
		l.WriteString("There are no files to search there.\n")
	}
	for _, other := range []struct {
		search.Count
		option string
	}{{m.OtherCase, "ignore_case"}, {m.AsLiteral, "literal"}} {
		if other.Hits > 0 {
			fmt.Fprintf(l, "With %s=true: %s%s.\n", other.option, atLeast(other.Stopped), words.Count(other.Hits, "hit", "hits"))
		}
	}
	if !q.Literal && (strings.Contains(q.Pattern, `\|`) || strings.Contains(q.Pattern, `\<`)) {
		l.WriteString(`Here \| and \< are plain characters; write a|b for either, and \b for the edge of a word.` + "\n")
	}
	l.WriteString(l.w.ignoredNote(m.Ignored))
	if m.Links > folders { // links to folders have a note of their own
		fmt.Fprintf(l, "%s not followed; give one as path to search it.\n", words.Count(m.Links-folders, "link was", "links were"))
	}
}
