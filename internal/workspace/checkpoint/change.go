package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/git/gitindex"
)

// change is what a turn did to one path.
type change struct {
	Path   anyName `json:"path"`
	Before state   `json:"before,omitzero"`
	// After has no source until an undo copies it.
	After state `json:"after,omitzero"`
	// Yours is how the user last left the file between two of the turn's changes.
	Yours *state `json:"yours,omitempty"`
	// Repo is the repository that has Before, if git has it.
	Repo anyName `json:"repo,omitempty"`
	// Git is the git folder that holds the path, if one does.
	Git anyName `json:"git,omitempty"`
	// ByCommand says that a command had a part in the change.
	ByCommand bool `json:"unsure,omitempty"`
	// Doubt says that the change may be the user's, or hold one of theirs.
	Doubt bool `json:"doubt,omitempty"`
	Built bool `json:"built,omitempty"`
	// OneWay says that undo only makes up for a loss, and redo does nothing.
	OneWay  bool `json:"oneWay,omitempty"`
	Added   int  `json:"added,omitempty"`
	Removed int  `json:"removed,omitempty"`
	Undone  bool `json:"undone,omitempty"`

	// seen is the path when the turn last looked. It differs from After if the
	// user has changed it since.
	seen state
	// maybeYours says that After may be what the user saved while a job ran.
	maybeYours bool
}

func (c *change) kind() kind { return max(c.Before.Kind, c.After.Kind) }

// shown reports whether the change is to a file that a person works on.
func (c *change) shown() bool {
	return c.Git == "" && !c.Built && (c.Before.hasContent() || c.After.hasContent())
}

// resume comes before a path is changed again, and takes account of what the user
// has done to it meanwhile.
func (c *change) resume(by author) {
	switch yours := c.seen; {
	case yours.same(c.After):
		if c.maybeYours && by == theTurn && c.shown() && c.After.Source == inStore {
			c.Yours = new(c.After)
		}
	case c.Git != "" || c.Before.same(c.After):
		c.Before, c.After = yours, yours
	default:
		c.Yours, c.After, c.Doubt = &yours, yours, true
	}
	c.maybeYours = by == either
}

// inGitDir returns the path's name within its git folder, or "" for the folder itself.
func (c *change) inGitDir() string {
	return strings.TrimPrefix(filepath.ToSlash(string(c.Path[len(c.Git):])), "/")
}

// gitName is inGitDir as it would be in a repository without reftables.
func (c *change) gitName() string {
	if c.kind() < ref {
		return c.inGitDir()
	}
	return strings.TrimPrefix(c.inGitDir(), tablePrefix)
}

func (c *change) inTable() bool { return c.gitName() != c.inGitDir() }

func (c *change) isIndex() bool { return c.Git != "" && c.gitName() == "index" }

// ofCheckout reports whether a path in a git folder describes what is checked
// out: HEAD, the index, or a merge or the like in progress.
func (c *change) ofCheckout() bool {
	top, _, _ := strings.Cut(c.gitName(), "/")
	return top != "" && top == strings.ToUpper(top) || slices.Contains([]string{"index", "rebase-merge", "rebase-apply", "sequencer"}, top)
}

// onlyGrows reports whether a path in a git folder is one that undo should not
// take anything from: a log, what a remote has, what a later index may build on,
// or another work tree's own.
func (c *change) onlyGrows(worksIn func(gitDir string) bool) bool {
	name := c.gitName()
	top, _, _ := strings.Cut(name, "/")
	return (isLinked(string(c.Git)) || c.ofCheckout()) && !worksIn(string(c.Git)) || strings.HasPrefix(name, "refs/remotes/") || name == "worktrees" ||
		strings.HasPrefix(name, gitindex.SharedPrefix) ||
		slices.Contains([]string{"logs", "lfs", "annex", "shallow", "COMMIT_EDITMSG"}, top)
}

// lost reports whether a path that only grows holds less now than it did.
func lost(was, now state) bool {
	return was.Kind != absent && (now.Kind == absent || (was.Kind == file || was.Kind == logged) && now.Size < was.Size)
}
