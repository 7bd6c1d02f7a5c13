package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// judgeReftable is for refs that are kept in tables. One cannot be told from
// another there, so they go back all together, with their logs, or not at all.
// list is the step for the file that names the tables.
func (p *Plan) judgeReftable(list *Step, steps []*Step, byPath map[string]*Step, present present) {
	list.Name = "refs"
	ofTables := func(step *Step) bool { return filepath.Dir(step.Path) == filepath.Dir(list.Path) }
	why := ""
	switch {
	case slices.ContainsFunc(steps, func(step *Step) bool { return ofTables(step) && step.Left != "" }), !tablesWillExist(list, byPath, present):
		why = "some have been moved since"
	case fspath.Exists(filepath.Join(git.CommonDir(list.Git), "worktrees")):
		why = "other work trees share them"
	case p.undo && p.pushedSince(list.Git):
		why = "some were pushed"
	default:
		return
	}
	for _, step := range steps {
		if step.change.ofCheckout() || ofTables(step) {
			step.Left = "refs in a reftable go back only all together, and " + why
		}
	}
	list.Lost = true
}

// tablesWillExist is false if the user ran git during the turn, and their list
// names a table of the turn's.
func tablesWillExist(list *Step, byPath map[string]*Step, present present) bool {
	names, err := present.of(*list.to, "")
	return err == nil && !slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		path := filepath.Join(filepath.Dir(list.Path), name)
		st, _ := lstat(path)
		return cmp.Or(byPath[path], &Step{to: &st}).to.Kind != file
	})
}

// pushedSince reports whether anything was pushed since the turn began.
func (p *Plan) pushedSince(gitDir string) bool {
	repo := workTree{top: gitDir, env: p.store.Env, bare: true}
	log := repo.output(context.Background(), nil, "log", "--walk-reflogs", "--remotes", "--no-show-signature", "--grep-reflog=update by push", "--date=unix", "--format=%gd")
	for line := range strings.Lines(string(log)) {
		_, when, _ := strings.Cut(strings.TrimRight(line, "}\n"), "@{")
		if at, _ := strconv.ParseInt(when, 10, 64); at >= p.record.Began.Unix() {
			return true
		}
	}
	return false
}
