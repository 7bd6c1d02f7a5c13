package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/pdftext"
)

// readPDF pages through the text of a PDF. It returns false for any other file.
func readPDF(ctx context.Context, w *Workspace, path string, args readArgs) (_ agent.Result, isPDF bool, _ error) {
	f, info, err := edit.Open(path)
	if err != nil {
		return agent.Result{}, false, nil //nolint:nilerr // reading it as text reports that
	}
	defer f.Close()
	head := make([]byte, len(pdftext.Signature))
	if n, _ := f.ReadAt(head, 0); string(head[:n]) != pdftext.Signature {
		return agent.Result{}, false, nil
	}
	first := max(args.Offset, 1)
	lines, more, err := pdftext.Lines(ctx, f, info.Size(), args.page(first, first+pageLines).Last)
	switch {
	case errors.Is(err, pdftext.ErrUnreadable):
		return agent.Result{}, true, fmt.Errorf("%s %w. A command such as pdftoppm can turn its pages into images to read", w.Dirs.Show(path), err)
	case err != nil:
		return agent.Result{}, true, err
	case first > len(lines):
		return agent.Result{}, true, fmt.Errorf("offset %d is past the end: the text of %s has %d lines", first, w.Dirs.Show(path), len(lines))
	}
	text := edit.NewText(strings.Join(lines, "\n"))
	out := newListing(path, text, w.Budget())
	last := out.lines(args.page(first, text.Len()), out.budget)
	if more || last < text.Len() {
		out.printf("[The PDF's text goes on with offset=%d]", last+1)
	}
	out.shown = nil // it cannot be edited
	return out.result(Detail{Note: "PDF, " + edit.Span{First: first, Last: last}.String()}), true, nil
}
