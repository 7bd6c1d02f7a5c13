package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"
)

// ErrExpired is the error for a turn whose record has been pruned.
var ErrExpired = errors.New("the record of its files has expired")

// record is what one turn changed.
type record struct {
	// Changes are sorted by path, so a folder comes before what it holds.
	Changes []*change `json:"changes,omitempty"`
	// Gap says why changes by commands are not covered, if they are not.
	Gap   string    `json:"gap,omitempty"`
	Began time.Time `json:"began,omitzero"`
	// Spans are the times in which the turn's commands ran.
	Spans []*span `json:"spans,omitempty"`
	// Unscanned lists the folders that the scans did not look into.
	Unscanned []anyName `json:"unscanned,omitempty"`
	// Heads has the value that the turn left HEAD with, by git folder.
	Heads map[anyName]string `json:"heads,omitempty"`
	// Thinned lists the git folders that lost objects.
	Thinned []anyName `json:"thinned,omitempty"`
	// Moving says that an undo or a redo has begun and not ended.
	Moving bool `json:"moving,omitempty"`
}

// anyName is an absolute path. It is stored with Go's escapes, since JSON would
// replace the bytes of a name that are not UTF-8.
type anyName string

func anyNames(paths []string) (names []anyName) {
	for _, path := range paths {
		names = append(names, anyName(path))
	}
	return names
}

func (n anyName) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *anyName) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = anyName(name)
	return err
}

func (r *record) save(path string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return save(path, data)
}

func loadRecord(path string) (*record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrExpired
	} else if err != nil {
		return nil, err
	}
	// The journal of an open turn has a line for each step, which adds to those
	// before. A crash may have cut the last one short.
	lines := json.NewDecoder(bytes.NewReader(data))
	r := new(record)
	if lines.Decode(r) != nil {
		return nil, fmt.Errorf("%s: %w", path, errDamaged)
	}
	for more := (record{}); lines.Decode(&more) == nil; more = (record{}) {
		r.Changes, r.Spans, r.Gap = append(r.Changes, more.Changes...), append(r.Spans, more.Spans...), cmp.Or(more.Gap, r.Gap)
	}
	return r, nil
}
