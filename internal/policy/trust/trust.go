// Package trust remembers which projects may run their own programs and loosen
// the user's settings. Trust is given to what the user was shown, not to a
// folder: anything new or changed needs it again.
package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// version is the newest format of a record that this release reads.
const version = 1

// record is the user's last answer about one project.
type record struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	Trusted bool   `json:"trusted"`
	// Seen holds the digest of each item that the answer was about.
	Seen []string `json:"seen"`
}

// Status is where a project stands.
type Status struct {
	// Trusted is also true when there is nothing to trust.
	Trusted bool
	// Declined says that the user has seen all the items and said no.
	Declined bool
	// Changed says that the project was trusted before it gained or changed an item.
	Changed bool
	// Items describe what takes effect only with trust.
	Items []string

	digests []string
}

// Check compares the project as it is now with the user's last answer.
func Check(d dirs.Dirs) (Status, error) {
	found := items(d)
	if len(found) == 0 {
		return Status{Trusted: true}, nil
	}
	last, err := load(d)
	if err != nil {
		return Status{}, err
	}
	var s Status
	seenAll := true
	for _, item := range found {
		text := item.text
		if !slices.Contains(last.Seen, item.digest) {
			seenAll = false
			if last.Trusted {
				text += "  (new or changed)"
			}
		}
		s.Items, s.digests = append(s.Items, text), append(s.digests, item.digest)
	}
	s.Trusted, s.Declined, s.Changed = seenAll && last.Trusted, seenAll && !last.Trusted, !seenAll && last.Trusted
	return s, nil
}

// Grant trusts the items of s, and none that has changed since it was made.
func (s Status) Grant(d dirs.Dirs) error { return s.save(d, true) }

// Decline records a no, so that the user is not asked about the same items again.
func (s Status) Decline(d dirs.Dirs) error { return s.save(d, false) }

func (s Status) save(d dirs.Dirs, trusted bool) error {
	return writeRecord(recordPath(d), record{version, d.Project, trusted, s.digests})
}

func recordPath(d dirs.Dirs) string { return filepath.Join(d.Home, "trust", d.Slug()+".json") }

func load(d dirs.Dirs) (record, error) {
	var last record
	switch err := config.DecodeFile(recordPath(d), &last); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return record{}, err
	case last.Version > version:
		return record{}, fmt.Errorf("%s is from a newer assay; upgrade assay to use it", recordPath(d))
	case last.Project == d.Project: // a slug is too short to rule out a twin
		return last, nil
	}
	return record{}, nil
}
