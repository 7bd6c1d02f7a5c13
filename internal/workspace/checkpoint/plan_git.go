package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

const movedSince = "it has been moved since"

// judgeGit decides which of git's state goes back. Nothing there is overwritten:
// what has changed since is left, with all that makes sense only together with it.
func (p *Plan) judgeGit(present present) {
	// A ref has the path that it would have without reftables.
	byPath, byDir := map[string]*Step{}, map[string][]*Step{}
	for _, step := range p.Steps {
		if step.Git != "" {
			byPath[filepath.Join(step.Git, step.change.gitName())] = step
			byDir[step.Git] = append(byDir[step.Git], step)
			step.Name = step.describe()
			p.judgeGitStep(step)
		}
	}
	for gitDir, steps := range byDir {
		p.judgeBranches(gitDir, steps, byPath)
	}
	for gitDir, steps := range byDir {
		p.judgeCheckout(gitDir, steps, byPath)
	}
	for gitDir := range byDir {
		if top := byPath[gitDir]; top != nil && top.Action == Remove {
			p.judgeRemoval(top, byPath, present)
		}
	}
	for _, gitDir := range p.record.Thinned {
		if p.undo && byPath[string(gitDir)] == nil && fspath.Exists(string(gitDir)) {
			p.Steps = append(p.Steps, &Step{Path: filepath.Join(string(gitDir), "objects"), Git: string(gitDir), Name: "objects", Action: Restore})
		}
	}
}

// describe returns the [Step.Name] of a step in a git folder.
func (step *Step) describe() string {
	name := step.change.gitName()
	value := step.to.Value
	if step.Action == Remove {
		value = step.now.Value
	}
	switch {
	case name == "":
		return "repository"
	case step.change.OneWay, value == git.HeadInTable:
		return ""
	case step.change.kind() == stashed:
		return fmt.Sprintf("stash %q", git.LogEntry{Text: value}.Message())
	case step.change.kind() == ref && isNamedRef(name):
		name = strings.NewReplacer("refs/heads/", "branch ", "refs/tags/", "tag ").Replace(name)
		if step.Action != Restore {
			return fmt.Sprintf("%s (%s)", name, git.Short(value))
		}
		return fmt.Sprintf("%s (%s, from %s)", name, git.Short(value), git.Short(step.now.Value))
	case name == "index", name == "config":
		return name
	}
	return map[string]string{
		"MERGE_HEAD": "merge in progress", "rebase-merge": "rebase in progress", "rebase-apply": "rebase in progress",
		"CHERRY_PICK_HEAD": "cherry-pick in progress", "REVERT_HEAD": "revert in progress",
	}[name]
}

// isNamedRef is false for the refs that git keeps for itself, such as ORIG_HEAD.
func isNamedRef(name string) bool { return name == git.Head || strings.HasPrefix(name, "refs/") }

func (p *Plan) judgeGitStep(step *Step) {
	if step.Risk != Overwrite || step.Left != "" {
		return
	}
	step.Risk = None
	if p.undo {
		step.Risk = ByCommand
	}
	switch c := step.change; {
	case c.kind() == ref:
		step.Left = movedSince
	case c.isIndex() && p.parts.copies.keepStaged(c.Git, step.to, *step.from, step.now) == nil:
		step.setAction()
	default:
		step.Left = "it has changed since"
	}
}

// judgeBranches leaves those that were pushed, or that another work tree is on.
func (p *Plan) judgeBranches(gitDir string, steps []*Step, byPath map[string]*Step) {
	if byPath[gitDir] != nil { // the whole repository comes or goes
		return
	}
	var pushes, targets []string
	refs := git.OpenRefs(gitDir)
	for name, st := range refs.All() {
		step := byPath[filepath.Join(gitDir, name)]
		switch {
		case strings.HasPrefix(name, "refs/remotes/"):
			for _, entry := range git.ParseLog(refs.Log(name)) {
				if entry.Message() == "update by push" {
					pushes = append(pushes, entry.Object)
				}
			}
		case !strings.HasPrefix(name, "refs/heads/"):
		case step == nil:
			targets = append(targets, st.Value)
		default:
			targets = append(targets, step.to.Value)
		}
	}
	checkedOut, repo := git.CheckedOut(gitDir), workTree{top: gitDir, env: p.parts.Env, bare: true}
	for _, step := range steps {
		name := step.change.gitName()
		if step.Left != "" || step.now.Kind != ref || !strings.HasPrefix(name, "refs/heads/") {
			continue
		}
		if tree := checkedOut[name]; tree != "" && !p.parts.worksIn(tree) {
			step.Left = "another work tree is on it"
		} else if p.undo && pushes != nil {
			// The commits that only this branch would lose.
			without := targets
			if step.to.Kind == ref {
				without = []string{step.to.Value}
			}
			if repo.countCommits(step.now.Value, without) != repo.countCommits(step.now.Value, slices.Concat(without, pushes)) {
				step.Left = "its commit " + git.Short(step.now.Value) + " was pushed, or builds on one that was"
			}
		}
	}
}

// countCommits returns, as text, how many commits lead to tip and to none of without.
func (w workTree) countCommits(tip string, without []string) string {
	revisions := bytes.NewBufferString(tip + "\n")
	for _, commit := range without {
		if _, symbolic := git.Symbolic(commit); commit != "" && !symbolic {
			fmt.Fprintf(revisions, "^%s\n", commit)
		}
	}
	return string(w.output(context.Background(), revisions, "rev-list", "--count", "--ignore-missing", "--stdin"))
}

// judgeCheckout leaves HEAD, the index and any merge in progress as they are if
// the user has gone on from them.
func (p *Plan) judgeCheckout(gitDir string, steps []*Step, byPath map[string]*Step) {
	branchStep := func(head string) *Step {
		if name, ok := git.Symbolic(head); ok {
			if step := byPath[filepath.Join(git.CommonDir(gitDir), name)]; step != nil {
				return step
			}
		}
		return &Step{}
	}
	now := git.ReadHead(gitDir)
	target, switched := p.record.Heads[anyName(gitDir)], false
	if !slices.ContainsFunc(p.record.Changes, func(c *change) bool { return string(c.Git) == gitDir && c.gitName() == git.Head }) {
		switched = now != target
	} else if step := byPath[filepath.Join(gitDir, git.Head)]; step != nil {
		target, switched = step.to.Value, step.Left != ""
	} else {
		target = now
	}
	why := "its branch stays where it is"
	if switched {
		why = "something else has been checked out since"
	} else if branchStep(now).Left != movedSince && branchStep(target).Left == "" {
		return
	}
	for _, step := range steps {
		if step.change.ofCheckout() && step.Left == "" {
			step.Left = why
		}
	}
	if step := branchStep(now); step.Action == Remove && step.Left == "" {
		step.Left = "it is checked out"
	}
}

// judgeRemoval leaves the whole of a repository that the turn made if it has been worked in since.
func (p *Plan) judgeRemoval(top *Step, byPath map[string]*Step, present present) {
	var steps []*Step
	used := false
	for _, step := range p.Steps {
		if step.Git != "" && fspath.Within(top.Path, step.Path) {
			steps, used = append(steps, step), used || step.Left != "" || step.Action != Remove
		}
	}
	for name := range present.refsOf(top.Path) {
		used = used || byPath[filepath.Join(top.Path, strings.TrimPrefix(name, tablePrefix))] == nil
	}
	for _, step := range steps {
		if step != top {
			step.Name = ""
		}
		if used {
			step.Left = "it has been worked in since"
		}
	}
}
