package tools

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// WriteTool returns the tool that creates or replaces a file.
func (w *Workspace) WriteTool() agent.Tool {
	return agent.NewTool("write", "Create a file, or replace one you have read whole.", w.write)
}

func (w *Workspace) write(ctx context.Context, args writeArgs) (agent.Result, error) {
	if args.Path != "" && os.IsPathSeparator(args.Path[len(args.Path)-1]) {
		return agent.Result{}, errors.New("path names a folder; write a file in it, and the folder is made too")
	}
	work := func(path string) (p proposal, err error) {
		if p.file, err = w.load(ctx, path); errors.Is(err, fs.ErrNotExist) {
			p.file = edit.New(path)
		} else if err != nil {
			return p, err
		}
		p.Change, err = w.Seen.Overwrite(p.file, args.Content)
		return p, err
	}
	return w.change(ctx, args.Path, args.Content, work, func(p proposal, out *listing) {
		verb := "Created"
		if p.file.Exists() {
			verb = "Replaced"
		}
		out.printf("%s %s, %s.", verb, w.Dirs.Show(p.file.Path), count(p.Text.Len(), "line", "lines"))
	})
}
