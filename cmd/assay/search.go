package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/tools"
)

func searchCommand() *cobra.Command {
	var asJSON bool
	var limit int
	var path string
	cmd := &cobra.Command{
		Use:   "search [flags] QUERY",
		Short: "Show the code that best answers a question, or defines a symbol",
		Example: `  assay search where are redirects followed
  assay search --json --limit 3 Server.Close
  assay search -- "$(go test ./... 2>&1)"`,
		RunE: func(cmd *cobra.Command, words []string) error {
			if limit < 1 {
				return fmt.Errorf("--limit is %d; it must be 1 or more", limit)
			}
			return withRetrieval(func(w *tools.Workspace) error {
				answer, err := w.Rank(cmd.Context(), strings.Join(words, " "), w.Dirs.Abs(path), limit)
				if err != nil {
					return err
				}
				if asJSON {
					for _, err := range answer.Unreadable {
						cmd.PrintErrln("assay:", termtext.Clean(err.Error()))
					}
					if note := answer.Note(); note != "" {
						cmd.PrintErrln("assay:", note)
					}
					return printRegions(cmd.OutOrStdout(), w, answer.Regions)
				}
				_, err = fmt.Fprintln(cmd.OutOrStdout(), termtext.Clean(w.ListAnswer(answer).Text))
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one object a line: path, start, end, text, and pointer if it is one")
	cmd.Flags().IntVar(&limit, "limit", tools.DefaultRegions, "show up to `N` regions, at most 50")
	cmd.Flags().StringVar(&path, "path", ".", "search the file or folder `PATH`")
	return cmd
}

func withRetrieval(use func(*tools.Workspace) error) error {
	d, err := dirs.Locate(".", os.Environ())
	if err != nil {
		return err
	}
	w, err := tools.OpenForSearch(d, os.Environ(), true)
	if err != nil {
		return err
	}
	defer w.Search.Close()
	return use(w)
}

func printRegions(out io.Writer, w *tools.Workspace, regions []rank.Region) error {
	type object struct {
		Path    string `json:"path"`
		Start   int    `json:"start"`
		End     int    `json:"end"`
		Text    string `json:"text"`
		Pointer bool   `json:"pointer,omitempty"`
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, r := range regions {
		lines := make([]string, len(r.Lines))
		for i, line := range r.Lines {
			lines[i] = w.Excerpt(line.Text, line.At)
		}
		if err := encoder.Encode(object{w.Dirs.Show(r.Path), r.Start, r.End(), strings.Join(lines, "\n"), r.Pointer}); err != nil {
			return err
		}
	}
	return nil
}
