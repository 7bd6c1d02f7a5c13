package editor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/textfile"
)

const (
	historyVersion = 1
	maxEntry       = 64 << 10 // a longer input is remembered only until exit
	maxHistory     = 1 << 20  // a larger file loses its older half
)

// entry is a line of the history file. Each has the version, so that several
// assays can append without agreeing on who writes a header.
type entry struct {
	Version int    `json:"v"`
	Text    string `json:"text"`
}

// History is what was sent, in this run and earlier ones.
type History struct {
	// Path is the file, which is read at first need. If empty, nothing is saved.
	Path string

	loaded  bool
	entries []string // newest first, each once
	back    int      // how many steps Step has gone
	draft   string   // what it set aside to go there
	err     error
}

// Entries returns the inputs, newest first.
func (h *History) Entries() []string {
	if !h.loaded && h.Path != "" {
		if err := h.load(); err != nil {
			h.Path, h.err = "", err
		}
	}
	h.loaded = true
	return h.entries
}

func (h *History) load() error {
	data, err := os.ReadFile(h.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	lines := bytes.SplitAfter([]byte(textfile.Decode(data)), []byte("\n"))
	seen := map[string]bool{"": true}
	for _, line := range slices.Backward(lines) {
		var e entry
		_ = json.Unmarshal(line, &e) // a torn line costs only itself
		if e.Version > historyVersion {
			return fmt.Errorf("%s is from a newer assay; upgrade to use it", h.Path)
		}
		if !seen[e.Text] {
			h.entries, seen[e.Text] = append(h.entries, e.Text), true
		}
	}
	if len(data) > maxHistory {
		return atomicfile.Write(h.Path, bytes.Join(lines[len(lines)/2:], nil))
	}
	return nil
}

// Add remembers an input. After an error, which is returned once, nothing more is saved.
func (h *History) Add(text string) error {
	h.entries = slices.Insert(slices.DeleteFunc(h.Entries(), func(old string) bool { return old == text }), 0, text)
	h.back = 0
	err := h.err
	if h.Path != "" && len(text) <= maxEntry {
		err = h.save(text)
	}
	if err != nil {
		h.Path, h.err = "", nil
	}
	return err
}

func (h *History) save(text string) error {
	if err := os.MkdirAll(filepath.Dir(h.Path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(h.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(entry{historyVersion, text}), f.Close())
}

// Step puts an older (1) or newer (-1) input in the editor. Coming all the way
// forward brings back the draft.
func (h *History) Step(e *Editor, by int) {
	to := h.back + by
	if to < 0 || to > len(h.Entries()) {
		return
	}
	if h.back == 0 || e.Empty() && by > 0 {
		h.draft, to = e.Text(), 1
	}
	h.back = to
	if to == 0 {
		e.Set(h.draft)
	} else {
		e.Set(h.entries[to-1])
	}
}
