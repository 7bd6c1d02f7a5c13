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
// first, and a turn in progress counts as the last. onlyLast leaves out all but the
// last that changed a file. label gives the name to show for a path, and whether to
// show its content.
func (s *Store) Diff(ctx context.Context, ids []string, onlyLast bool, label func(path string) (name string, show bool)) (string, error) {
	var out strings.Builder
	first := map[anyName]*change{}
	add := func(changes []*change) {
		for _, c := range changes {
			if c.shown() {
				first[c.Path] = c
			}
		}
	}
	add(s.changesSoFar())
	for _, id := range slices.Backward(ids) {
		if onlyLast && len(first) > 0 {
			break
		}
		r, err := s.dir.loadTurn(id)
		if errors.Is(err, ErrExpired) {
			out.WriteString("The records of earlier turns have expired.\n")
			break
		} else if err != nil {
			return "", err
		}
		add(r.Changes)
	}
	contents := s.contents()
	defer contents.close()
	for _, path := range slices.Sorted(maps.Keys(first)) {
		c := first[path]
		now, err := look(string(path))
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

func (s *Store) changesSoFar() []*change {
	s.LastChange() // looks at what commands have done
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil {
		return nil
	}
	return s.turn.netChanges()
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
	old, changed, err := c.texts(ch, now)
	if errors.Is(err, errBinary) {
		return note("A binary file changed.")
	} else if err != nil {
		return note("Changed; " + err.Error() + ".")
	}
	if diff := edit.Diff(from, to, old, changed); diff != "" {
		return diff
	}
	if ch.Before.Kind == now.Kind && ch.Before.Mode != now.Mode {
		return note(fmt.Sprintf("The mode changed from %v to %v.", ch.Before.Mode, now.Mode))
	}
	return note("No line differs.")
}

var errBinary = errors.New("it is not text")

// texts returns a file as it was before the change, and as it is, which now describes.
func (c contents) texts(ch *change, now state) (before, after *edit.Text, err error) {
	var old string
	var current strings.Builder
	if ch.Before.hasContent() {
		old, err = c.of(ch.Before, string(ch.Repo))
	}
	err = errors.Join(err, read(string(ch.Path), &now, func(content io.Reader) error {
		_, err := io.Copy(&current, content)
		return err
	}))
	if err != nil {
		return nil, nil, err
	}
	before, oldErr := edit.Decode(old)
	after, currentErr := edit.Decode(current.String())
	if oldErr != nil || currentErr != nil {
		return nil, nil, errBinary
	}
	return before, after, nil
}
