package git

import (
	"path/filepath"
	"strings"
)

// Branch names what is checked out in the work tree at top: a branch, or the
// start of a commit's hash. It returns "" if the HEAD file does not tell.
func Branch(top string) string {
	const shortHash = 7
	head := strings.TrimSpace(ReadFile(filepath.Join(Dir(top), "HEAD")))
	switch branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/"); {
	case branch == ".invalid": // the real HEAD is in a reftable
		return ""
	case onBranch:
		return branch
	}
	return head[:min(len(head), shortHash)]
}
