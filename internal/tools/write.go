package tools

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

type writeArgs struct {
	Path    string `json:"path" alias:"file_path file filename target_file absolute_path"`
	Content string `json:"content" alias:"contents text file_text"`
}

func writeTool(w *Workspace) Tool {
	report := func(p proposal, out *listing) {
		if p.unchanged() {
			out.printf("%s is unchanged: it holds this text already.", w.Dirs.Show(p.file.Path))
			if strings.Contains(p.Text.String(), "\r\n") {
				out.printf("A write keeps its CRLF line ends; to change those, use a command.")
			}
			return
		}
		verb := "Created"
		if p.file.Exists() {
			verb = "Replaced"
		}
		out.printf("%s %s, %s.", verb, w.Dirs.Show(p.file.Path), words.Count(p.Text.Len(), "line", "lines"))
	}
	return declare(w, spec[writeArgs]{
		name: "write", aliases: "write_file create_file",
		description: "Create a file, or replace one you have read whole.",
		kind:        Change,
		subject:     func(args writeArgs) string { return w.subject("", args.Path) },
		effect: func(_ context.Context, args writeArgs) (effect, error) {
			if args.Path != "" && os.IsPathSeparator(args.Path[len(args.Path)-1]) {
				return nil, errors.New("path names a folder; write a file in it, and the folder is made too")
			}
			work := func(f *edit.File) (edit.Change, error) { return w.Seen.Overwrite(f, args.Content) }
			return changing{list: []fileChange{{path: args.Path, work: work, newText: args.Content, mayCreate: true}}, report: report}, nil
		},
	})
}
