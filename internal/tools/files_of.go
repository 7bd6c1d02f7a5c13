package tools

import (
	"context"
	"encoding/json"

	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

// changesFiles reports whether a call is an edit, a write or a patch.
func (s Set) changesFiles(call llm.ToolCall) bool {
	call = s.repair(call)
	t, _ := s.named(call.Name)
	if t.Kind == Command {
		_, isPatch := patchIn(commandOf(call))
		return isPatch
	}
	var args editArgs
	_ = json.Unmarshal([]byte(call.Arguments), &args) // a call that cannot be read was a change too
	return t.Kind == Change && args.Mode != query
}

// Files returns the absolute paths of the files that an edit, a write or a patch
// would change. For any other call, and for one that cannot be read, it returns nil.
func (s Set) Files(ctx context.Context, call llm.ToolCall) (paths []string) {
	if !s.changesFiles(call) {
		return nil
	}
	call = s.repair(call)
	w := s[0].workspace
	var args struct {
		editArgs
		patchArgs
	}
	_ = json.Unmarshal([]byte(call.Arguments), &args)
	found, inShell := patchIn(commandOf(call))
	switch {
	case inShell || args.Input != "":
		files, _ := edit.ParsePatch(found.patch + args.Input)
		for _, f := range files {
			paths = append(paths, w.Dirs.Abs(pathFrom(found.dir, f.Path)))
			if f.MoveTo != "" {
				paths = append(paths, w.Dirs.Abs(pathFrom(found.dir, f.MoveTo)))
			}
		}
	case args.Glob != "" && args.Old != "":
		paths, _ = filesHolding(ctx, w, w.resolve(args.Path), args.Glob, args.Old)
	case args.Path != "":
		paths = []string{w.Dirs.Abs(args.Path)}
	}
	return paths
}
