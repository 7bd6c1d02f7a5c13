package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
)

// ErrExpired is the error for a turn whose record has been pruned.
var ErrExpired = errors.New("the record of its files has expired")

// record is what one turn changed.
type record struct {
	// Changes are sorted by path, so a folder comes before what it holds.
	Changes []*change `json:"changes"`
	// Gap says why changes by commands are not covered, if they are not.
	Gap string `json:"gap,omitempty"`
}

type change struct {
	Path   anyName `json:"path"`
	Before state   `json:"before,omitzero"`
	// After has no source until an undo copies it.
	After state `json:"after,omitzero"`
	// Repo is the repository that has Before, if git has it.
	Repo anyName `json:"repo,omitempty"`
	// Unsure says that something other than a tool had a part in the change. That
	// may have been a command, or the user.
	Unsure bool `json:"unsure,omitempty"`
	Undone bool `json:"undone,omitempty"`
}

// anyName is an absolute path. It is stored with Go's escapes, since JSON would
// replace the bytes of a name that are not UTF-8.
type anyName string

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
	r := new(record)
	if json.Unmarshal(data, r) != nil {
		return nil, fmt.Errorf("%s: %w", path, errDamaged)
	}
	return r, nil
}
