package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/otheragent"
)

// Others sorts the items of other agents' settings by the user's answers. Each has
// an answer of its own: those agents add to their files as they go, and a new rule
// must not turn off the hooks that the user has agreed to.
type Others struct{ Admitted, Declined, Waiting []otheragent.Item }

// answers is the record of those answers, for the user's own files or a project's.
type answers struct {
	Version int    `json:"version"`
	Project string `json:"project,omitempty"`
	// Admitted is keyed by an item's digest.
	Admitted map[string]bool `json:"admitted"`
}

// answersPath also returns the project that the record must be about.
func answersPath(d dirs.Dirs, inProject bool) (path, project string) {
	if inProject {
		return filepath.Join(d.Home, "trust", "other-agents", d.Slug()+".json"), d.Project
	}
	return filepath.Join(d.Home, "trust", "other-agents", "user.json"), ""
}

func loadAnswers(d dirs.Dirs, inProject bool) (answers, error) {
	path, project := answersPath(d, inProject)
	var last answers
	switch err := config.DecodeFile(path, &last); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return last, err
	case last.Version > version:
		return last, fmt.Errorf("%s is from a newer assay; upgrade assay to use it", path)
	case last.Project == project && last.Admitted != nil:
		return last, nil
	}
	return answers{version, project, map[string]bool{}}, nil
}

// CheckOthers compares the items with the user's answers.
func CheckOthers(d dirs.Dirs, items []otheragent.Item) (o Others, err error) {
	records := map[bool]answers{}
	for _, item := range items {
		inProject := item.File.InProject()
		if _, loaded := records[inProject]; !loaded {
			records[inProject], err = loadAnswers(d, inProject)
			if err != nil {
				return Others{}, err
			}
		}
		switch admitted, answered := records[inProject].Admitted[item.Digest]; {
		case admitted:
			o.Admitted = append(o.Admitted, item)
		case answered:
			o.Declined = append(o.Declined, item)
		default:
			o.Waiting = append(o.Waiting, item)
		}
	}
	return o, nil
}

// AnswerOthers records one answer for all of the items.
func AnswerOthers(d dirs.Dirs, items []otheragent.Item, yes bool) error {
	for _, inProject := range []bool{false, true} {
		own := slices.DeleteFunc(slices.Clone(items), func(item otheragent.Item) bool { return item.File.InProject() != inProject })
		if len(own) == 0 {
			continue
		}
		record, err := loadAnswers(d, inProject)
		if err != nil {
			return err
		}
		for _, item := range own {
			record.Admitted[item.Digest] = yes
		}
		path, _ := answersPath(d, inProject)
		if err := writeRecord(path, record); err != nil {
			return err
		}
	}
	return nil
}

func writeRecord[T record | answers](path string, content T) error {
	data, err := json.MarshalIndent(content, "", "\t")
	if err == nil {
		err = atomicfile.Write(path, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot save your answer about trust: %w", err)
	}
	return nil
}

// Question asks, at once, about the project's own items in s and about the others.
func (s Status) Question(d dirs.Dirs, others ...otheragent.Item) ask.Question {
	q := ask.Question{
		Kind:   ask.Confirm,
		Title:  "Trust " + d.Project + "?",
		Body:   words.Paragraphs(strings.Join(s.Items, "\n"), listOthers(d, others)),
		Reason: "these can run programs as you, or send your code and keys elsewhere; without trust they are left out",
		Remedy: "--trust",
	}
	switch {
	case s.Changed:
		q.Title = d.Project + " has changed since you trusted it. Trust it again?"
	case !s.Concerns(others):
		q.Title = "Use these from your other agents, in every project?"
	}
	return q
}

// Concerns reports whether the question about s and the others is about the
// project at all, and not only about the user's own files.
func (s Status) Concerns(others []otheragent.Item) bool {
	return len(s.Items) > 0 || slices.ContainsFunc(others, func(item otheragent.Item) bool { return item.File.InProject() })
}

// listOthers lists the items under their files, with a file's allow rules on one line.
func listOthers(d dirs.Dirs, items []otheragent.Item) string {
	var list strings.Builder
	var last otheragent.Item
	for _, item := range items {
		sameFile := item.File.Path == last.File.Path
		if !sameFile {
			fmt.Fprintf(&list, "\n%s (%s)", d.Show(item.File.Path), item.File.Owner)
		}
		if sameFile && item.Kind == otheragent.Allow && last.Kind == item.Kind {
			list.WriteString(", " + item.Text)
		} else {
			fmt.Fprintf(&list, "\n  %s %s", item.Kind, item.Text)
		}
		last = item
	}
	return strings.TrimPrefix(list.String(), "\n")
}
