package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/tree"
)

const maxFound = 200

type findArgs struct {
	Pattern string   `json:"pattern,omitempty" alias:"glob name"`
	Path    string   `json:"path,omitempty"`
	Type    string   `json:"type,omitempty" enum:"file,dir,link"`
	MinSize quantity `json:"min_size,omitempty"`
	MaxSize quantity `json:"max_size,omitempty"`
	Newer   quantity `json:"newer,omitempty"`
	Older   quantity `json:"older,omitempty"`
}

func findTool(w *Workspace) Tool {
	return declare(w, spec[findArgs]{
		name: "find", aliases: "glob",
		description: "Find files by glob (**/*.test.ts), size (10k) and age (2h, 7d).",
		kind:        Search,
		subject:     func(args findArgs) string { return w.subject(args.Pattern, args.Path) },
		effect: func(ctx context.Context, args findArgs) (effect, error) {
			q, err := args.query(time.Now())
			if err != nil {
				return nil, err
			}
			return reading{args.Path, func(path string) (agent.Result, error) {
				q.Path = path
				return findFiles(ctx, w, q, args.Pattern)
			}}, nil
		},
	})
}

func findFiles(ctx context.Context, w *Workspace, q search.FindQuery, pattern string) (agent.Result, error) {
	found, err := w.Search.Find(ctx, q)
	if err != nil {
		return agent.Result{}, w.SearchError(q.Path, err)
	}
	var out strings.Builder
	detail := Detail{Note: words.Count(found.Total, "match", "matches")}
	if found.Total == 0 {
		out.WriteString("No matches.\n" + w.ignoredNote(found.Ignored))
		if loose := looser(pattern); loose != "" {
			q.Globs = []string{loose}
			if near, err := w.Search.Find(ctx, q); err == nil && near.Total > 0 {
				fmt.Fprintf(&out, "Names that hold it, in any case: %s.\n", someOf(near.Entries, w.describeFound))
			}
		}
	}
	shown := 0
	for _, entry := range found.Entries {
		line := w.describeFound(entry) + "\n"
		if out.Len()+len(line) > w.Budget()-grepNoteRoom {
			break
		}
		out.WriteString(line)
		shown++
	}
	if shown < found.Total {
		fmt.Fprintf(&out, "[%d of %d matches; narrow pattern or path]\n", shown, found.Total)
	}
	out.WriteString(w.unreadableNote(found.Unreadable) + w.linkNote(found.Links))
	return agent.Result{Text: strings.TrimSuffix(out.String(), "\n"), Detail: detail}, nil
}

// looser returns a glob for all names that hold a plain name, in any case; for
// any other glob, nothing.
func looser(glob string) string {
	name := strings.Trim(strings.TrimPrefix(glob, "**/"), "*")
	if name == "" || strings.ContainsAny(name, `/*?[]{}\!`) {
		return ""
	}
	var loose strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&loose, "[%c%c]", unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			loose.WriteRune(r)
		}
	}
	return "*" + loose.String() + "*"
}

func (w *Workspace) describeFound(f search.Found) string {
	text := w.name(f.Path)
	if f.Kind == tree.Folder {
		text += "/"
	}
	if f.Modified.IsZero() {
		return text
	}
	if f.Kind == tree.File {
		text += fmt.Sprintf("\t%d bytes", f.Size)
	}
	return text + "\t" + f.Modified.Format("2006-01-02 15:04")
}

func (args findArgs) query(now time.Time) (search.FindQuery, error) {
	q := search.FindQuery{Globs: []string{args.Pattern}, Limit: maxFound}
	if kind, ok := map[string]tree.Kind{"file": tree.File, "dir": tree.Folder, "link": tree.Link}[args.Type]; ok {
		q.Kinds = []tree.Kind{kind}
	}
	sizes := map[string]float64{"": 1, "b": 1}
	for i, prefix := range []string{"k", "m", "g"} {
		for _, suffix := range []string{"", "b", "ib"} {
			sizes[prefix+suffix] = math.Pow(1024, float64(i+1))
		}
	}
	const day = 24 * float64(time.Hour)
	ages := map[string]float64{"s": float64(time.Second), "m": float64(time.Minute), "h": float64(time.Hour), "d": day, "w": 7 * day, "y": 365 * day}
	const sizeForm, ageForm = "a size such as 500, 10k or 2M", "an age such as 30m, 2h or 7d"
	for _, bound := range []struct {
		name  string
		given quantity
		units map[string]float64
		form  string
		set   func(int64)
	}{
		{"min_size", args.MinSize, sizes, sizeForm, func(n int64) { q.MinSize = n }},
		{"max_size", args.MaxSize, sizes, sizeForm, func(n int64) { q.MaxSize = &n }},
		{"newer", args.Newer, ages, ageForm, func(n int64) { q.After = now.Add(-time.Duration(n)) }},
		{"older", args.Older, ages, ageForm, func(n int64) { q.Before = now.Add(-time.Duration(n)) }},
	} {
		if bound.given == "" {
			continue
		}
		n, ok := bound.given.in(bound.units)
		if !ok {
			return q, fmt.Errorf("%s is %q; it must be %s", bound.name, bound.given, bound.form)
		}
		bound.set(n)
	}
	return q, nil
}

// quantity is a number with a unit. Models send one without a unit as a JSON number.
type quantity string

func (q *quantity) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(q)) != nil {
		*q = quantity(data)
	}
	return nil
}

func (q quantity) in(units map[string]float64) (n int64, ok bool) {
	number := strings.TrimRightFunc(string(q), unicode.IsLetter)
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	unit := units[strings.ToLower(string(q[len(number):]))]
	return int64(min(value*unit, 1<<62)), err == nil && unit > 0 && value >= 0
}
