package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// query is the mode that only locates.
const query edit.Mode = "query"

type editArgs struct {
	Path string `json:"path,omitempty" alias:"file_path file filename target_file absolute_path"`
	Glob string `json:"glob,omitempty" help:"With replace_all, in place of path: every file that matches"`
	Old  string `json:"old_string,omitempty" alias:"old_str old_text old"`
	// New and Line are pointers since "" and 0 mean something.
	New     *string   `json:"new_string,omitempty" alias:"new_str new_text new"`
	All     bool      `json:"replace_all,omitempty"`
	Mode    edit.Mode `json:"mode,omitempty" enum:"replace,insert,append,delete,query"`
	Line    *int      `json:"line,omitempty" alias:"start_line"`
	EndLine int       `json:"end_line,omitempty"`
}

func editTool(w *Workspace) Tool {
	return declare(w, spec[editArgs]{
		name: "edit", aliases: "edit_file str_replace replace",
		description: "Change a file that you have seen. Name the place by a unique old_string, or by line..end_line as you last saw them. " +
			"Default mode is replace; insert adds after the place; query only locates. The result reports new errors.",
		kind:    Change,
		subject: func(args editArgs) string { return w.subject(args.Glob, args.Path) },
		effect:  func(ctx context.Context, args editArgs) (effect, error) { return args.effect(ctx, w) },
	})
}

func (args editArgs) effect(ctx context.Context, w *Workspace) (effect, error) {
	request, err := args.request()
	if err != nil {
		return nil, err
	}
	if args.Glob != "" {
		return args.across(ctx, w, request)
	}
	if request.Mode == query {
		return reading{args.Path, func(path string) (agent.Result, error) { return locateEdit(ctx, w, path, request) }}, nil
	}
	work := func(f *edit.File) (edit.Change, error) { return w.Seen.Apply(f, request) }
	return changing{list: []fileChange{{path: args.Path, work: work, newText: request.New}}, report: w.reportEdit}, nil
}

// reportEdit shows the outcome only where the model cannot be sure of it.
func (w *Workspace) reportEdit(p proposal, out *listing) {
	const mostShown = 3000
	out.printf("Edited %s: %s.", w.Dirs.Show(p.file.Path), describeChange(p))
	if p.Forgiven {
		out.printf("old_string differed from the file in blanks or punctuation. Now:")
	}
	if p.Unsure && (p.Forgiven || !w.Guard.Private(p.file.Path)) { // the right to change a file is not the right to read it
		out.budget = min(out.budget, mostShown)
		out.excerpts(p.Text.WithContext(p.Spans))
	}
}

func (args editArgs) request() (edit.Request, error) {
	r := edit.Request{Mode: cmp.Or(args.Mode, edit.Replace), Old: args.Old, All: args.All}
	if args.Line != nil {
		r.Lines = edit.Span{First: *args.Line, Last: cmp.Or(args.EndLine, *args.Line)}
	}
	if args.New != nil {
		r.New = *args.New
	}
	if r.Mode == edit.Append && r.Old == "" && r.Lines.First > 0 { // to append to a line is to insert after it
		r.Mode = edit.Insert
	}
	switch {
	case args.Path == "" && args.Glob == "":
		return r, errNoPath
	case args.New == nil && r.Mode != edit.Delete && r.Mode != query:
		return r, fmt.Errorf("mode %s needs new_string", r.Mode)
	case r.Mode == edit.Delete && r.New != "":
		return r, errors.New("mode delete takes no new_string; use replace")
	case r.Mode == query && r.New != "":
		return r, errors.New("mode query changes nothing, and takes no new_string; use replace")
	case r.All && r.Old == "":
		return r, errors.New("replace_all needs old_string")
	case r.Mode == edit.Append && r.Old != "":
		return r, errors.New("mode append adds at the end of the file; to add after old_string, use insert")
	case r.Lines.First == 0 && args.EndLine != 0:
		return r, errors.New("end_line needs line")
	case args.Line == nil && r.Old == "" && r.Mode != edit.Append:
		return r, errors.New("name the place with old_string or line; to make a file, use write")
	}
	return r, nil
}

func describeChange(p proposal) string {
	place := p.Spans[0]
	text := place.String()
	switch {
	case len(p.Spans) > 1:
		text = fmt.Sprintf("%d places, at %s", len(p.Spans), edit.List(p.Spans))
	case place.Len() < 1:
		text = fmt.Sprintf("removed from line %d", place.First)
	}
	if moved := p.Text.Len() - p.file.Text.Len(); moved != 0 && p.Spans[len(p.Spans)-1].Last < p.Text.Len() {
		text += fmt.Sprintf("; later lines moved by %+d", moved)
	}
	return text
}

func locateEdit(ctx context.Context, w *Workspace, path string, request edit.Request) (agent.Result, error) {
	f, err := w.load(ctx, path)
	if err != nil {
		return agent.Result{}, w.fileError(path, err)
	}
	spans, forgiven, err := f.Text.Locate(request)
	if err != nil {
		return editRefusal(w, path, f, err)
	}
	out := newListing(path, f.Text, w.Budget())
	note := fmt.Sprintf("%s, at %s", words.Count(len(spans), "match", "matches"), edit.List(spans))
	if forgiven {
		note += ", but for blanks or punctuation"
	}
	out.printf("%s:", note)
	out.excerpts(f.Text.WithContext(spans))
	return out.result(Detail{Note: note, Line: spans[0].First}), nil
}
