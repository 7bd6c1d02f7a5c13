package checkpoint

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/git"
)

// repositoryRestorer puts back what is not a plain file in one git folder.
type repositoryRestorer struct {
	restorer
	gitDir string
	// steps are all those of the git folder, sorted by path.
	steps []*Step
}

// prepareRepositories saves the objects of the repositories that steps change, so
// that the opposite plan has them.
func (r restorer) prepareRepositories(steps []*Step) (repos []*repositoryRestorer) {
	byDir := map[string]*repositoryRestorer{}
	for _, step := range steps {
		if step.Git == "" {
			continue
		}
		if byDir[step.Git] == nil {
			byDir[step.Git] = &repositoryRestorer{restorer: r, gitDir: step.Git}
			repos = append(repos, byDir[step.Git])
		}
		byDir[step.Git].steps = append(byDir[step.Git].steps, step)
	}
	for _, repo := range repos {
		if r.history.save([]string{git.CommonDir(repo.gitDir)}, verify).exposed && repo.goes() {
			for _, step := range repo.steps {
				step.Left, step.Lost = "its history is too large to keep a copy of", true
			}
		}
	}
	return slices.DeleteFunc(repos, func(repo *repositoryRestorer) bool { return repo.steps[0].Left != "" })
}

// goes reports whether the whole git folder is to be removed.
func (r *repositoryRestorer) goes() bool {
	return r.steps[0].Path == r.gitDir && r.steps[0].Action == Remove
}

// restore gives a failure to the step that the user knows it by.
func (r *repositoryRestorer) restore() {
	var err error
	switch {
	case fspath.Resolve(r.gitDir) != r.gitDir:
		err = errors.New("a folder above it has become a link")
	case r.goes():
		for _, name := range notListed {
			if path := filepath.Join(r.gitDir, name); direct(path) {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	default:
		err = r.restoreObjects()
		if err == nil {
			err = r.restoreRefs(git.FileRefs(r.gitDir), false)
		}
		if err == nil {
			err = r.restoreRefs(git.OpenTableRefs(r.gitDir), true)
		}
	}
	named := max(slices.IndexFunc(r.steps, func(step *Step) bool { return step.Name != "" }), 0)
	r.steps[named].Err = cmp.Or(r.steps[named].Err, err)
}

func (r *repositoryRestorer) restoreObjects() error {
	common := git.CommonDir(r.gitDir)
	if common == r.gitDir {
		// Git knows a repository by these two, even if they are empty.
		if err := errors.Join(os.MkdirAll(filepath.Join(common, "objects"), 0o777), os.MkdirAll(filepath.Join(common, "refs"), 0o777)); err != nil {
			return err
		}
	}
	// These only make git quicker, and may have been damaged along with the objects.
	for _, cache := range []string{"info/commit-graph", "info/commit-graphs", "pack/multi-pack-index"} {
		if path := filepath.Join(common, "objects", cache); slices.Contains(r.plan.record.Thinned, anyName(common)) && direct(path) {
			_ = os.RemoveAll(path)
		}
	}
	return r.history.refill(common, r.plan.record.Began)
}

// restoreRefs takes the steps for what refs holds, which are those in tables or the others.
func (r *repositoryRestorer) restoreRefs(refs git.Refs, inTable bool) error {
	values, logs, leaving := map[string]string{}, map[string]string{}, map[string]string{}
	var stashes []*Step
	for _, step := range r.steps {
		if step.change == nil || step.change.kind() < ref || step.change.inTable() != inTable {
			continue
		}
		name, commit := step.change.gitName(), step.now.Value
		switch step.change.kind() {
		case logged:
			logs[strings.TrimPrefix(name, logPrefix)] = step.to.Value
		case stashed:
			stashes = append(stashes, step)
			commit = strings.TrimPrefix(name, stashPrefix)
		default:
			values[name] = step.to.Value
		}
		if _, symbolic := git.Symbolic(commit); step.now.Kind != absent && !symbolic && isNamedRef(name) && !strings.HasPrefix(name, "refs/tags/") {
			leaving[commit] = "assay: took back " + step.Name
		}
	}
	if err := refs.SetLogs(logs); err != nil {
		return err
	}
	if len(leaving) > 0 {
		if err := git.Remember(refs, r.headAfter(values), leaving); err != nil {
			return err
		}
	}
	if err := refs.Set(values); err != nil {
		return err
	}
	// Once its log has expired, the stash is a plain ref.
	return restoreStashes(refs, stashes, values[git.Stash])
}

// headAfter returns the commit that is checked out once refs have their values.
func (r *repositoryRestorer) headAfter(values map[string]string) string {
	head := cmp.Or(values[git.Head], git.ReadHead(r.gitDir))
	branch, symbolic := git.Symbolic(head)
	if !symbolic {
		return head
	}
	if value, given := values[branch]; given {
		return value
	}
	return git.OpenRefs(git.CommonDir(r.gitDir)).All()[branch].Value
}

// restoreStashes drops some stashes and puts others back in their places.
// If none is left, the ref gets the value expired.
func restoreStashes(refs git.Refs, steps []*Step, expired string) error {
	top, has := refs.All()[git.Stash]
	list := git.ParseLog(refs.Log(git.Stash))
	// An attempt may have been killed between the list and its ref.
	if len(steps) == 0 && (len(list) == 0 || list[len(list)-1].Object == top.Value) {
		return nil
	}
	if !has {
		list = nil
	}
	commitOf := func(step *Step) string { return filepath.Base(step.Path) }
	for _, step := range steps {
		list = slices.DeleteFunc(list, func(entry git.LogEntry) bool { return entry.Object == commitOf(step) })
	}
	order.Stable(steps, func(a, b *Step) int { return cmp.Compare(a.to.Size, b.to.Size) })
	for _, step := range steps {
		if step.to.Kind == stashed {
			list = slices.Insert(list, min(int(step.to.Size), len(list)), git.LogEntry{Object: commitOf(step), Text: step.to.Value})
		}
	}
	if err := git.SetStash(refs, list); err != nil || len(list) > 0 || expired == "" {
		return err
	}
	return refs.Set(map[string]string{git.Stash: expired})
}
