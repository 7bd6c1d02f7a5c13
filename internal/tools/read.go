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

// pageLines is the most lines that one read shows.
const pageLines = 2000

type readArgs struct {
	Path   string `json:"path" alias:"file_path file filename target_file absolute_path"`
	Offset int    `json:"offset,omitempty" help:"First line" alias:"start_line line"`
	Limit  int    `json:"limit,omitempty"`
	Symbol string `json:"symbol,omitempty" help:"Show only this definition"`
}

func readTool(w *Workspace) Tool {
	return declare(w, spec[readArgs]{
		name: "read", aliases: "read_file view view_image",
		description: "Read a file's numbered lines, a notebook's cells, a PDF's text or an image.",
		kind:        Read,
		subject:     func(args readArgs) string { return w.subject(args.Symbol, args.Path) },
		effect: func(ctx context.Context, args readArgs) (effect, error) {
			if args.Path == "" {
				return nil, errNoPath
			}
			if args.Offset < 0 || args.Limit < 0 {
				return nil, errors.New("offset and limit cannot be negative; lines count from 1")
			}
			return reading{args.Path, func(path string) (agent.Result, error) { return w.read(ctx, path, args) }}, nil
		},
	})
}

// read shows whatever is at a resolved path that may be read.
func (w *Workspace) read(ctx context.Context, path string, args readArgs) (agent.Result, error) {
	f, err := w.load(ctx, path)
	if errors.Is(err, edit.ErrBinary) || errors.Is(err, edit.ErrTooLarge) || err == nil && strings.HasPrefix(f.Text.String(), pdftext.Signature) {
		if result, isPDF, err := readPDF(ctx, w, path, args); isPDF {
			return result, err
		}
	}
	switch {
	case errors.Is(err, edit.ErrFolder):
		return w.list(path, 1)
	case errors.Is(err, edit.ErrBinary):
		return readImage(w, path)
	case errors.Is(err, edit.ErrTooLarge) && args.Symbol == "":
		return readHuge(ctx, w, path, args)
	case err != nil:
		return agent.Result{}, w.fileError(path, err)
	}
	out, total := newListing(path, f.Text, w.Budget()), f.Text.Len()
	switch {
	case total == 0:
		out.printf("[The file is empty]")
		return out.result(Detail{Note: "empty"}), nil
	case args.Symbol != "" && args.Offset <= 1:
		return readSymbol(w, out, args.Symbol)
	case args.Offset > total:
		return agent.Result{}, fmt.Errorf("offset %d is past the end: %s has %d lines", args.Offset, w.Dirs.Show(path), total)
	}
	if args.Symbol != "" {
		out.printf("[Shown from offset; leave it out to get the symbol]")
	}
	span := args.page(max(args.Offset, 1), total)
	var outline string
	if args.Offset == 0 && args.Limit == 0 && (span.Last < total || len(f.Text.String()) > out.budget) {
		outline = outlineOf(out)
		out.budget -= len(outline)
	}
	span.Last = out.lines(span, out.budget)
	if dropRepeated(w, out) {
		out.printf("[Unchanged: you were shown %s above]", span)
		outline = ""
	}
	if f.InCells() {
		out.printf("[A notebook, as cells. Edit it as this text; a line such as #%%%% [code cell] starts a cell]")
	} else if !f.Text.IsUTF8() {
		out.printf("[Not UTF-8: \uFFFD stands for each byte that is not. Edits keep those bytes, and can add only ASCII]")
	}
	if span.Last < total {
		out.printf("[Lines %d-%d of %d; go on with offset=%d]", span.First, span.Last, total, span.Last+1)
	}
	out.out = append(out.out, outline...)
	return out.result(Detail{Note: fmt.Sprintf("%s of %d", span, total), Line: span.First}), nil
}

// page returns the lines to show, given the first and the last that there are.
func (args readArgs) page(first, last int) edit.Span {
	limit := pageLines
	if args.Limit > 0 {
		limit = min(args.Limit, limit)
	}
	return edit.Span{First: first, Last: min(first+limit-1, last)}
}

// dropRepeated reports whether the model can still look at all the lines in out, and
// if so takes them out. A few lines are shown again: a note would save nothing.
func dropRepeated(w *Workspace, out *listing) bool {
	const worthIt = 512
	if len(out.out) < worthIt || len(out.shown) != 1 || !w.Seen.InContext(out.shown[0]) {
		return false
	}
	out.out = out.out[:0]
	return true
}

// readHuge pages through a file that is too large to load, such as a log.
func readHuge(ctx context.Context, w *Workspace, path string, args readArgs) (agent.Result, error) {
	first := max(args.Offset, 1)
	text, err := edit.Window(ctx, path, first, 2*w.Budget())
	if err != nil {
		return agent.Result{}, w.fileError(path, err)
	}
	if text.Len() == 0 {
		return agent.Result{}, fmt.Errorf("offset %d is past the end of %s", first, w.Dirs.Show(path))
	}
	out := newListing(path, text, w.Budget())
	out.skipped = first - 1
	span := edit.Span{First: first, Last: out.skipped + out.lines(args.page(1, text.Len()), out.budget)}
	out.printf("[Lines %d-%d of a file over %d MiB; go on with offset=%d, or use grep]", span.First, span.Last, edit.MaxSize>>20, span.Last+1)
	out.shown = nil // it cannot be edited
	return out.result(Detail{Note: span.String(), Line: first}), nil
}

// Attach shows what the user named with @path: a file, the given lines of it
// (0 and 0 for all), a folder or an image. The user chose it, so the guard is
// not asked. The result's Detail is a [Detail].
func (w *Workspace) Attach(ctx context.Context, path string, first, last int) (agent.Result, error) {
	args := readArgs{Offset: first}
	if last > 0 {
		args.Limit = last - max(first, 1) + 1
		if args.Limit < 1 {
			return agent.Result{}, fmt.Errorf("%s:%d-%d is not a range of lines", path, first, last)
		}
	}
	return w.read(ctx, w.resolve(path), args)
}
