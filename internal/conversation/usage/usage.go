// Package usage keeps what each model and each session has used.
//
// The totals are in home's usage.jsonl. Its first line has the format version,
// and each later line is an amount to add. A turn only appends, so it costs the
// same however long the history is.
package usage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/filelock"
	"github.com/assay-agent/assay/llm"
)

const (
	fileName = "usage.jsonl"
	version  = 1
)

// Totals is an amount of use.
type Totals struct {
	Requests   int       `json:"requests"`
	Messages   int       `json:"messages"`
	Characters int       `json:"characters"`
	Tokens     llm.Usage `json:"tokens"`
	// Cost is in US dollars. It leaves out the Unpriced requests, which went to
	// a model with no known price.
	Cost     float64 `json:"cost"`
	Unpriced int     `json:"unpriced,omitempty"`
}

// Plus returns the sum of two amounts.
func (t Totals) Plus(u Totals) Totals {
	return Totals{
		Requests: t.Requests + u.Requests, Messages: t.Messages + u.Messages, Characters: t.Characters + u.Characters,
		Tokens: t.Tokens.Plus(u.Tokens), Cost: t.Cost + u.Cost, Unpriced: t.Unpriced + u.Unpriced,
	}
}

// Report is all that has been used, by model and by the path of the transcript.
type Report struct {
	Models, Sessions map[string]Totals
}

type header struct {
	Version int `json:"version"`
}

type account struct {
	Model string `json:"model"`
	// Session is the transcript's path from home; empty once it is forgotten.
	Session string `json:"session,omitempty"`
}

type record struct {
	account
	Totals
}

// Add counts an amount for a model and a session.
func Add(home, transcript, model string, amount Totals) error {
	return locked(home, func(path string) error {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		line, err := opening(f)
		if err == nil {
			line, err = appendRecord(line, record{account{model, sessionName(home, transcript)}, amount})
		}
		if err == nil {
			_, err = f.Write(line)
		}
		return errors.Join(err, f.Close())
	})
}

// Forget drops a session's record. Its use stays in the totals of the models.
func Forget(home, transcript string) error {
	name := sessionName(home, transcript)
	_, err := prune(home, func(session string) bool { return session == name })
	return err
}

// Load returns the totals, and forgets the sessions whose transcripts are gone.
func Load(home string) (Report, error) {
	return prune(home, func(session string) bool {
		_, err := os.Stat(filepath.Join(home, session))
		return errors.Is(err, fs.ErrNotExist)
	})
}

// prune sums the file, and writes the sums back if that makes any difference.
func prune(home string, gone func(session string) bool) (Report, error) {
	report := Report{Models: map[string]Totals{}, Sessions: map[string]Totals{}}
	return report, locked(home, func(path string) error {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := opening(bytes.NewReader(data)); err != nil {
			return err
		}
		summed := firstLine()
		for _, r := range sum(data, gone) {
			report.Models[r.Model] = report.Models[r.Model].Plus(r.Totals)
			if transcript := filepath.Join(home, r.Session); r.Session != "" {
				report.Sessions[transcript] = report.Sessions[transcript].Plus(r.Totals)
			}
			if summed, err = appendRecord(summed, r); err != nil {
				return err
			}
		}
		if bytes.Equal(summed, data) {
			return nil
		}
		return atomicfile.Write(path, summed)
	})
}

// sum returns one record for each account, in order of first use.
func sum(data []byte, gone func(session string) bool) []record {
	var sums []record
	at := map[account]int{}
	for line := range bytes.Lines(data) {
		var r record
		if json.Unmarshal(line, &r) != nil || r.Model == "" {
			continue // the header, or a line that a crash cut short
		}
		if gone(r.Session) {
			r.Session = ""
		}
		if i, ok := at[r.account]; ok {
			sums[i].Totals = sums[i].Plus(r.Totals)
		} else {
			at[r.account] = len(sums)
			sums = append(sums, r)
		}
	}
	return sums
}

// opening checks a file's header. For an empty file it returns the one to write.
func opening(file io.Reader) ([]byte, error) {
	var h header
	switch err := json.NewDecoder(file).Decode(&h); {
	case errors.Is(err, io.EOF):
		return firstLine(), nil
	case err != nil || h.Version < 1:
		return nil, errors.New("the first line is damaged; move the file away to count from zero")
	case h.Version > version:
		return nil, fmt.Errorf("format %d is from a newer assay; upgrade assay to use it", h.Version)
	}
	return nil, nil
}

func firstLine() []byte { return fmt.Appendf(nil, `{"version":%d}`, version) }

// appendRecord puts the line break first, so that a line cut short by a crash
// cannot spoil the next.
func appendRecord(data []byte, r record) ([]byte, error) {
	line, err := json.Marshal(r)
	return append(append(data, '\n'), line...), err
}

func sessionName(home, transcript string) string {
	name, _ := filepath.Rel(home, transcript) // a transcript elsewhere counts for the model alone
	return filepath.ToSlash(name)
}

func locked(home string, use func(path string) error) error {
	path := filepath.Join(home, fileName)
	if err := filelock.With(path, func() error { return use(path) }); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
