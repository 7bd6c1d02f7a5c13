package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Review is a set of changes to look at.
type Review struct {
	// Title says which they are, and Diff shows them.
	Title, Diff string
}

// ErrNoRevision says that a name is neither a branch, a commit nor a range.
var ErrNoRevision = errors.New("no such revision")

// reviewer reads the changes of the repository that holds dir.
type reviewer struct {
	ctx context.Context
	env environ.Env
	top string
	// show picks, by absolute path, the files whose content may be shown.
	show func(path string) bool
}

// ToReview returns the changes that a person means by target. With none they are
// the uncommitted ones, or else the last commit. A branch stands for what it has
// and HEAD has not; if there is nothing, for what has been done here since they parted.
func ToReview(ctx context.Context, env environ.Env, top, target string, show func(path string) bool) (Review, error) {
	r := reviewer{ctx, env, top, show}
	switch {
	case target == "":
		review, err := r.sinceCommit("HEAD", "the uncommitted changes")
		if err != nil || review.Diff != "" || r.output("rev-parse", "--verify", "--quiet", "HEAD") == "" {
			return review, err
		}
		return r.commit("HEAD", "the last commit")
	case strings.HasPrefix(target, "-"):
		return Review{}, ErrNoRevision
	case strings.Contains(target, "..") && r.output("rev-parse", "--revs-only", target) != "":
		diff, err := r.diff(target)
		return Review{target, diff}, err
	case r.output("rev-parse", "--verify", "--quiet", target+"^{commit}") == "":
		return Review{}, ErrNoRevision
	}
	ref := r.output("rev-parse", "--symbolic-full-name", target)
	if target == "HEAD" || !strings.HasPrefix(ref, "refs/heads/") && !strings.HasPrefix(ref, "refs/remotes/") {
		return r.commit(target, "the commit "+target)
	}
	base, other := r.output("merge-base", "HEAD", target), target
	trunk := r.trunk()
	switch {
	case ref == r.output("symbolic-ref", "--quiet", "HEAD") && trunk != "":
		base, other = r.output("merge-base", "HEAD", trunk), trunk
	case base != r.output("rev-parse", target) && path.Base(ref) != path.Base(trunk):
		diff, err := r.diff("HEAD..." + target)
		return Review{"the changes of the branch " + target, diff}, err
	}
	return r.sinceCommit(base, "the changes made here since "+other)
}

// trunk returns the branch that others start from, or "".
func (r reviewer) trunk() string {
	for _, name := range []string{"origin/HEAD", "main", "master"} {
		if ref := r.output("rev-parse", "--verify", "--quiet", "--abbrev-ref", name); ref != "" {
			return ref
		}
	}
	return ""
}

func (r reviewer) commit(name, title string) (Review, error) {
	diff, err := r.diff(r.orEmptyTree(name+"^"), name)
	return Review{title, r.output("log", "-1", "--no-show-signature", "--format=%h %B", name) + "\n\n" + diff}, err
}

// sinceCommit compares the work tree, untracked files too, with a commit.
func (r reviewer) sinceCommit(commit, title string) (Review, error) {
	diff, err := r.diff(r.orEmptyTree(commit))
	var untracked strings.Builder
	for _, name := range r.names("ls-files", "-z", "--others", "--exclude-standard") {
		if r.show(filepath.Join(r.top, name)) {
			fmt.Fprintf(&untracked, "New file, not yet added; read it: %q\n", name)
		}
	}
	return Review{title, untracked.String() + diff}, err
}

// orEmptyTree stands in for the parent of a first commit, and for HEAD before one.
func (r reviewer) orEmptyTree(commit string) string {
	return cmp.Or(r.output("rev-parse", "--verify", "--quiet", commit), r.output("hash-object", "-t", "tree", "--stdin"))
}

func (r reviewer) diff(revisions ...string) (string, error) {
	args := slices.Concat([]string{"diff", "--no-ext-diff", "--no-textconv", "--no-color"}, revisions)
	pathspecs := []string{"--"}
	for _, name := range r.names(append(slices.Clip(args), "--name-only", "--no-renames", "-z", "--")...) {
		if !r.show(filepath.Join(r.top, name)) {
			pathspecs = append(pathspecs, ":(exclude,literal)"+name)
		}
	}
	diff, err := Command(r.ctx, r.env, r.top, append(args, pathspecs...)...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("git diff: %s", bytes.TrimSpace(exit.Stderr))
	}
	return string(diff), err
}

// output returns what git prints, or "" if it fails.
func (r reviewer) output(args ...string) string {
	out, err := Command(r.ctx, r.env, r.top, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func (r reviewer) names(args ...string) []string {
	return strings.FieldsFunc(r.output(args...), func(c rune) bool { return c == 0 })
}
