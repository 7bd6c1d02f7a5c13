package checkpoint

import (
	"slices"

	"github.com/assay-agent/assay/internal/workspace/edit"
)

// Summary says what a turn changed.
type Summary struct {
	// Files are sorted by path. Git's own, and ignored build output, are left out.
	Files []File
	// Git says that a ref, a stash or the index changed.
	Git bool
	// Undoable says that an undo would put something back.
	Undoable bool
	// Undone says that one has, and that no redo has followed.
	Undone bool
}

// File is what a turn did to one file.
type File struct {
	Path           string
	Added, Removed int
	ByCommand      bool
}

// Summary returns that of the turn with the id. The id "" has changed nothing.
func (s *Store) Summary(id string) (Summary, error) {
	if id == "" {
		return Summary{}, nil
	}
	r, err := s.dir.loadTurn(id)
	if err != nil {
		return Summary{}, err
	}
	var summary Summary
	for _, c := range r.Changes {
		if c.shown() {
			summary.Files = append(summary.Files, File{string(c.Path), c.Added, c.Removed, c.ByCommand})
		}
		summary.Git = summary.Git || c.kind() >= ref || c.isIndex()
		summary.Undone = summary.Undone || c.Undone
	}
	summary.Undoable = len(r.Thinned) > 0 || slices.ContainsFunc(r.Changes, func(c *change) bool { return c.Before.restorable() && c.kind() != opaque })
	return summary, nil
}

// maxCounted is how many bytes are read to count a turn's lines.
const maxCounted = 32 << 20

// countLines fills in the lines added and removed, for text that can be read.
func (c contents) countLines(changes []*change) {
	var room int64 = maxCounted
	for _, ch := range changes {
		size := ch.Before.Size + ch.After.Size
		if !ch.shown() || size+fileCost > room {
			continue
		}
		room -= size + fileCost
		before, after, err := c.texts(ch, ch.After)
		switch {
		case err != nil:
		case before.Len() == 0 || after.Len() == 0:
			ch.Added, ch.Removed = after.Len(), before.Len()
		default:
			ch.Added, ch.Removed = edit.Tally(edit.Diff("", "", before, after))
		}
	}
}
