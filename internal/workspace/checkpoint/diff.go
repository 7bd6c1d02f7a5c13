package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/workspace/edit"
)

// Diff returns a unified diff of the files that the turns changed, from how they
// were before the first of those turns to how they are now. The ids come oldest
// first. label gives the name to show for a path, and whether to show its content.
func (s *Store) Diff(ctx context.Context, ids []string, label func(path string) (name string, show bool)) (string, error) {
	var out strings.Builder
	first := map[anyName]*change{}
	for _, id := range slices.Backward(ids) {
		r, err := s.load(id)
		if errors.Is(err, ErrExpired) {
			out.WriteString("The records of earlier turns have expired.\n")
			break
		} else if err != nil {
			return "", err
		}
		for _, c := range r.Changes {
			first[c.Path] = c
		}
	}
	contents := s.contents(ctx)
	defer contents.close()
	for _, path := range slices.Sorted(maps.Keys(first)) {
		c := first[path]
		now, err := s.look(string(path))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
		if !now.same(c.Before) && (now.hasContent() || c.Before.hasContent()) {
			name, show := label(string(path))
			out.WriteString(contents.diff(c, now, name, show && out.Len() < maxDiff))
		}
	}
	return out.String(), nil
}

// maxDiff is the size past which a diff only names further files.
const maxDiff = 1 << 20

func (c contents) diff(ch *change, now state, name string, show bool) string {
	from, to := name, name
	if !ch.Before.hasContent() {
		from = "/dev/null"
	}
	if !now.hasContent() {
		to = "/dev/null"
	}
	note := func(text string) string { return fmt.Sprintf("--- %s\n+++ %s\n%s\n", from, to, text) }
	switch {
	case !show:
		return note("Changed; the content is not shown.")
	case ch.Before.hasContent() && !ch.Before.restorable(), now.hasContent() && !now.hashed():
		return note("Changed; too large or unreadable.")
	}
	var before string
	var after strings.Builder
	var err error
	if ch.Before.hasContent() {
		before, err = c.of(ch.Before, string(ch.Repo))
	}
	if err = errors.Join(err, c.read(string(ch.Path), &now, func(content io.Reader) error {
		_, err := io.Copy(&after, content)
		return err
	})); err != nil {
		return note("Changed; " + err.Error() + ".")
	}
	old, oldErr := edit.Decode(before)
	changed, changedErr := edit.Decode(after.String())
	if oldErr != nil || changedErr != nil {
		return note("A binary file changed.")
	}
	if diff := edit.Diff(from, to, old, changed); diff != "" {
		return diff
	}
	if ch.Before.Kind == now.Kind && ch.Before.Mode != now.Mode {
		return note(fmt.Sprintf("The mode changed from %v to %v.", ch.Before.Mode, now.Mode))
	}
	return note("No line differs.")
}
