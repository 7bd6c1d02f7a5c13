package tools

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/workspace/edit"
)

type patchArgs struct {
	Input string `json:"input" alias:"patch"`
}

// patchTool is for the models that were trained on it. Any other can give the
// same patch to the bash tool, as a here-document.
func patchTool(w *Workspace) Tool {
	tool := declare(w, spec[patchArgs]{
		name:        "apply_patch",
		description: "Add, change, move and delete files with one patch: all or none.",
		kind:        Change,
		subject:     func(args patchArgs) string { return patchSubject(w, args.Input) },
		missing:     func() bool { return !w.Model().TakesPatches() },
		effect:      func(_ context.Context, args patchArgs) (effect, error) { return patchEffect(w, "", args.Input) },
	})
	tool.guarded.Grammar = edit.PatchGrammar
	return tool
}

func patchSubject(w *Workspace, patch string) string {
	files, _ := edit.ParsePatch(patch)
	return someOf(files, func(f edit.FilePatch) string { return w.subject("", f.Path) })
}

// patchEffect returns the effect of a patch whose paths start from dir.
func patchEffect(w *Workspace, dir, patch string) (effect, error) {
	files, err := edit.ParsePatch(patch)
	if err != nil {
		return nil, err
	}
	var list []fileChange
	for _, p := range files {
		c := fileChange{path: pathFrom(dir, p.Path), newText: p.NewText(), mayCreate: p.Add, moveTo: pathFrom(dir, p.MoveTo), remove: p.Delete && !p.Add}
		switch {
		case p.Add && p.Delete:
			c.work = func(f *edit.File) (edit.Change, error) { return f.Replace(p.Content) }
		case p.Add:
			c.work = func(f *edit.File) (edit.Change, error) { return w.Seen.Overwrite(f, p.Content) }
		case p.Hunks != nil:
			c.work = func(f *edit.File) (edit.Change, error) { return w.Seen.Patch(f, p.Hunks) }
		}
		list = append(list, c)
	}
	return changing{list: list, report: func(p proposal, out *listing) {
		name := w.Dirs.Show(p.file.Path)
		switch {
		case p.update.Remove:
			out.printf("Deleted %s.", name)
		case !p.file.Exists():
			out.printf("Created %s.", name)
		case p.update.Text != nil:
			w.reportEdit(p, out)
		}
		if p.update.MoveTo != "" {
			out.printf("Moved %s to %s.", name, w.Dirs.Show(p.update.MoveTo))
		}
	}}, nil
}

func pathFrom(dir, name string) string {
	if dir == "" || name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// shellPatch is a command line that gives a patch to apply_patch.
type shellPatch struct {
	// dir is where a cd before it leads, and then is the line that follows it.
	dir, patch, then string
}

// patchIn finds the call of apply_patch that a command line starts with.
func patchIn(line string) (found shellPatch, ok bool) {
	if !strings.Contains(line, edit.PatchStart) {
		return found, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return found, false
	}
	steps := stepsOf(file.Stmts)
	if len(steps) > 1 {
		if words := literalWords(steps[0]); len(words) == 2 && words[0] == "cd" {
			found.dir, steps = words[1], steps[1:]
		}
	}
	if len(steps) == 0 {
		return found, false
	}
	words, redirects := literalWords(steps[0]), steps[0].Redirs
	switch {
	case len(words) == 0 || path.Base(words[0]) != "apply_patch" && words[0] != "applypatch":
		return found, false
	case len(words) == 2 && redirects == nil:
		found.patch = words[1]
	case len(words) == 1 && len(redirects) == 1 && redirects[0].Hdoc != nil:
		// The text is taken as written, even if its end word is not quoted: a $ in a patch is code.
		body := line[redirects[0].Hdoc.Pos().Offset():redirects[0].Hdoc.End().Offset()]
		const end = "*** End Patch"
		found.patch = body
		if at := strings.LastIndex(body, end); at >= 0 {
			found.patch = body[:at+len(end)]
		}
	default:
		return found, false
	}
	found.then = lineAfter(file.Stmts, steps[0])
	return found, true
}

// stepsOf takes apart the chains of &&.
func stepsOf(statements []*syntax.Stmt) (steps []*syntax.Stmt) {
	for _, s := range statements {
		if chain, ok := s.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
			steps = append(steps, stepsOf([]*syntax.Stmt{chain.X, chain.Y})...)
		} else {
			steps = append(steps, s)
		}
	}
	return steps
}

// lineAfter returns the command line with a command that does nothing in the
// place of step, or "" if that is its last. It changes the statements.
func lineAfter(statements []*syntax.Stmt, step *syntax.Stmt) string {
	if steps := stepsOf(statements); steps[len(steps)-1] == step {
		return ""
	}
	step.Redirs, step.Cmd = nil, &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: "true"}}}}}
	var line strings.Builder
	_ = syntax.NewPrinter().Print(&line, &syntax.File{Stmts: statements}) // a builder takes all
	return line.String()
}

// literalWords returns the words of a plain command, or nil if the shell would have to work one out.
func literalWords(s *syntax.Stmt) (words []string) {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	for _, word := range call.Args {
		text, part := word.Lit(), word.Parts[0]
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(word.Parts) == 1 {
			text = (&syntax.Word{Parts: quoted.Parts}).Lit()
		}
		if strings.Contains(text, `\`) {
			return nil
		}
		if quoted, ok := part.(*syntax.SglQuoted); ok && len(word.Parts) == 1 && !quoted.Dollar {
			text = quoted.Value
		}
		if text == "" {
			return nil
		}
		words = append(words, text)
	}
	return words
}
