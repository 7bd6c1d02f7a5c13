package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/tree"
	"github.com/assay-agent/assay/internal/tools"
)

// These are ripgrep's.
const (
	exitNoHits  exitCode = 1
	exitTrouble exitCode = 2
)

type grepFlags struct {
	query    search.Query
	patterns []string
	context  int
	limit    int

	numbers, pathsOnly, counts, quiet, files bool
}

func grepCommand() *cobra.Command {
	var f grepFlags
	cmd := &cobra.Command{
		Use:   "grep [flags] PATTERN [PATH...]",
		Short: "Find lines by regex",
		Long: `Find lines by RE2 regex, in hidden files too, but not in ignored, binary or private ones.

On a terminal, hits are grouped by file with definitions first, as the model gets them.
Into a pipe, every hit is printed as ripgrep would. Exits 0 with hits, 1 with none, 2 on an error.`,
		RunE: func(cmd *cobra.Command, args []string) error { return trouble(f.run(cmd, args)) },
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return trouble(explainFlag(cmd, err)) })
	set, q := cmd.Flags(), &f.query
	set.SortFlags = false
	set.StringArrayVarP(&f.patterns, "regexp", "e", nil, "search for `PATTERN`, which may start with -; repeatable")
	set.BoolVarP(&q.IgnoreCase, "ignore-case", "i", false, "match either case")
	set.BoolVarP(&q.Literal, "fixed-strings", "F", false, "take the pattern as plain text")
	set.BoolVarP(&q.Word, "word-regexp", "w", false, "match whole words only")
	set.StringArrayVarP(&q.Globs, "glob", "g", nil, "search only files that match `GLOB`, or with ! the others; repeatable")
	set.IntVarP(&f.context, "context", "C", 0, "show `N` lines around each hit")
	set.IntVarP(&q.Before, "before-context", "B", 0, "show `N` lines before each hit")
	set.IntVarP(&q.After, "after-context", "A", 0, "show `N` lines after each hit")
	set.BoolVarP(&f.numbers, "line-number", "n", false, "print line numbers into a pipe too")
	set.BoolVarP(&f.pathsOnly, "files-with-matches", "l", false, "print only the paths of files with hits")
	set.BoolVarP(&f.counts, "count", "c", false, "print only the number of hits in each file")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "print nothing; the exit code tells")
	set.BoolVar(&f.files, "files", false, "take no pattern, and print the files that are not ignored")
	set.IntVar(&f.limit, "limit", 0, "on a terminal, show up to `N` hits (100; at most 500)")
	for name, short := range map[string]string{"hidden": "", "with-filename": "H", "no-heading": ""} {
		set.BoolP(name, short, false, "always so; accepted as ripgrep does")
		set.Lookup(name).Hidden = true
	}
	return cmd
}

// trouble tells of an error, and gives it the exit code that sets it apart from no hits.
func trouble(err error) error {
	if _, told := errors.AsType[exitCode](err); told || err == nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "assay:", termtext.Clean(err.Error()))
	return exitTrouble
}

func (f *grepFlags) run(cmd *cobra.Command, args []string) error {
	paths, err := f.complete(cmd, args)
	if err != nil {
		return err
	}
	return withRetrieval(func(w *tools.Workspace) error {
		p := newGrepPrinter(f, w)
		for _, path := range paths {
			if err := p.search(cmd.Context(), path); err != nil {
				p.fail(err)
			}
		}
		return p.finish()
	})
}

// complete fills in the query, and returns the paths among the arguments.
func (f *grepFlags) complete(cmd *cobra.Command, args []string) (paths []string, err error) {
	q := &f.query
	if min(f.context, q.Before, q.After) < 0 {
		return nil, errors.New("a number of context lines is negative; give 0 or more")
	}
	if !cmd.Flags().Changed("before-context") {
		q.Before = f.context
	}
	if !cmd.Flags().Changed("after-context") {
		q.After = f.context
	}
	if f.patterns == nil && !f.files {
		if len(args) == 0 {
			return nil, errors.New("there is no pattern; usage: " + cmd.UseLine())
		}
		f.patterns, args = args[:1], args[1:]
	}
	if len(f.patterns) > 1 {
		for i, pattern := range f.patterns {
			if q.Literal {
				pattern = regexp.QuoteMeta(pattern)
			}
			f.patterns[i] = "(?:" + pattern + ")"
		}
		q.Literal = false
	}
	q.Pattern = strings.Join(f.patterns, "|")
	if len(args) == 0 {
		return []string{""}, nil
	}
	return args, nil
}

// search prints what there is in the file or folder that the user gave.
func (p *grepPrinter) search(ctx context.Context, given string) error {
	q := p.query
	q.Path = p.begin(given)
	want := search.Lines
	switch {
	case p.files:
		found, err := p.w.Search.Find(ctx, search.FindQuery{Path: q.Path, Globs: q.Globs, Kinds: []tree.Kind{tree.File}})
		for _, err := range found.Unreadable {
			p.fail(err)
		}
		for _, file := range found.Entries {
			p.print(search.Scanned{Path: file.Path, Hits: 1}, search.Paths)
		}
		return p.w.SearchError(q.Path, err)
	case p.quiet, p.pathsOnly:
		want = search.Paths
	case p.counts:
		want = search.Counts
	case p.terminal:
		result, err := p.w.Grep(ctx, q, p.limit, false)
		if err == nil {
			p.found = p.found || !strings.HasPrefix(result.Text, tools.NoHits)
			p.line(result.Text)
		}
		return err
	}
	return p.w.SearchError(q.Path, p.w.Search.Scan(ctx, q, want, func(file search.Scanned) bool { return p.print(file, want) }))
}
