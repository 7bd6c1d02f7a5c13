package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/outline"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

const (
	// grepNoteRoom is the part of a budget that is kept for the closing notes.
	grepNoteRoom = 500
	// hitWidth is the length from which a line is cut.
	hitWidth = rank.LineWidth
)

// grepListing words what a search found within a budget, and records the lines it shows.
type grepListing struct {
	strings.Builder
	w    *Workspace
	room int
	runs []lineRun
}

// lineRun holds lines that were shown whole, and follow one another.
type lineRun struct {
	path  string
	first int
	lines []string
}

func (w *Workspace) newGrepListing() *grepListing {
	return &grepListing{w: w, room: w.Budget() - grepNoteRoom}
}

// add reports whether text fits. The first always does.
func (l *grepListing) add(text string) bool {
	if l.Len() > 0 && l.Len()+len(text) > l.room {
		l.room = 0
		return false
	}
	l.WriteString(text)
	return true
}

func (l *grepListing) files(report search.Report, limit int) {
	shown := 0
	for _, f := range report.Files[:min(len(report.Files), limit)] {
		if !l.add(fmt.Sprintf("%s (%d)\n", l.w.name(f.Path), f.Hits)) {
			break
		}
		shown++
	}
	if shown < len(report.Files) || report.Stopped {
		fmt.Fprintf(l, "[%d of %s%d files; %s]\n", shown, atLeast(report.Stopped), len(report.Files), l.wayOn(limit))
	}
}

func (l *grepListing) hits(report search.Report, withContext bool, limit int) {
	var left []search.FileHits
	shown, namesSize := 0, 0
	for _, f := range report.Files[1:] {
		namesSize += len(l.w.name(f.Path)) + len(" (999), ")
	}
	l.room -= min(namesSize, l.room/3) // so that the files whose lines do not fit can be named
	for _, f := range report.Files {
		n := l.file(f, withContext)
		shown += n
		if n < f.Hits {
			left = append(left, search.FileHits{Path: f.Path, Hits: f.Hits - n})
		}
	}
	if left == nil && !report.Stopped {
		return
	}
	order.Stable(left, func(a, b search.FileHits) int { return cmp.Compare(b.Hits, a.Hits) })
	var names []string
	size := l.Len()
	for _, f := range left {
		name := fmt.Sprintf("%s (%d)", l.w.name(f.Path), f.Hits)
		size += len(name) + len(", ")
		if size > l.w.Budget()-grepNoteRoom/2 {
			names = append(names, fmt.Sprintf("%d more", len(left)-len(names)))
			break
		}
		names = append(names, name)
	}
	fmt.Fprintf(l, "[%d of %s%d hits in %s; %s. %d more in %s]\n",
		shown, atLeast(report.Stopped), report.Hits, words.Count(len(report.Files), "file", "files"), l.wayOn(limit), report.Hits-shown,
		strings.Join(names, ", "))
}

func (l *grepListing) wayOn(limit int) string {
	if limit < maxHits && l.room > 0 {
		return "narrow pattern, path or glob, or raise limit"
	}
	return "narrow pattern, path or glob"
}

// file adds what fits of f's lines, and returns how many of them are hits.
func (l *grepListing) file(f search.FileHits, withContext bool) (hits int) {
	if len(f.Lines) == 0 || l.room == 0 {
		return 0
	}
	previous, labelled := 0, 0
	for i, line := range f.Lines {
		lead := ""
		if i == 0 {
			lead = l.w.name(f.Path) + "\n"
		} else if withContext && line.Number > previous+1 {
			lead = "--\n"
		}
		// A label stands above the context of its hit, as far as that lies in the definition.
		ahead := slices.IndexFunc(f.Lines[i:], func(p search.Placed) bool { return p.Hit })
		if ahead >= 0 && f.Lines[i+ahead].Number == line.Number+ahead {
			if in := f.Lines[i+ahead].In; in.Line != labelled && in.Start <= line.Number && (in.End > in.Line || in.Parent != "") {
				lead += placeOf(in) + "\n"
				labelled = in.Line
			}
		}
		mark := '-'
		if line.Hit {
			mark = ':'
		}
		if !l.line(f.Path, lead, line.Number, mark, strings.TrimSuffix(line.Text, "\r"), line.At) {
			break
		}
		previous = line.Number
		if line.Hit {
			hits++
		}
	}
	return hits
}

// placeOf says what to read for the whole of a definition.
func placeOf(def outline.Def) string {
	return fmt.Sprintf("[in %s %d-%d]", def.FullName(), def.Start, def.End)
}

// line adds a numbered line below its lead, and reports whether they fit.
func (l *grepListing) line(path, lead string, number int, mark rune, text string, at int) bool {
	if !l.add(fmt.Sprintf("%s%d%c%s\n", edit.Display(lead), number, mark, l.w.Excerpt(text, at))) {
		return false
	}
	if len(text) > hitWidth {
		return true // but it is not known whole
	}
	if n := len(l.runs); n == 0 || l.runs[n-1].path != path || l.runs[n-1].first+len(l.runs[n-1].lines) != number {
		l.runs = append(l.runs, lineRun{path: path, first: number})
	}
	run := &l.runs[len(l.runs)-1]
	run.lines = append(run.lines, text)
	return true
}

func (l *grepListing) result(note string) agent.Result {
	detail := Detail{Note: note}
	for _, run := range l.runs {
		detail.Shown = append(detail.Shown, edit.Show(run.path, run.first, run.lines))
	}
	return agent.Result{Text: strings.TrimSuffix(l.String(), "\n"), Detail: detail}
}

// Excerpt returns a line, or of a long one the part around the offset at.
func (w *Workspace) Excerpt(line string, at int) string {
	if len(line) <= hitWidth {
		return edit.Display(line)
	}
	at = min(at, len(line))
	// A secret that is cut in two would no longer be recognised and masked.
	const longestSecret = 4 << 10
	from, to := max(at-longestSecret, 0), min(at+longestSecret, len(line))
	near := w.Guard.Redactor().Redact(line[from:to])
	start := max(min(len(w.Guard.Redactor().Redact(line[from:at])), len(near))-hitWidth/2, 0)
	end := min(start+hitWidth*5/6, len(near))
	for back := 1; back < utf8.UTFMax; back++ {
		if start > 0 && !utf8.RuneStart(near[start]) {
			start--
		}
		if end < len(near) && !utf8.RuneStart(near[end]) {
			end--
		}
	}
	text := edit.Display(near[start:end])
	if start > 0 {
		text = "…" + text
	}
	if end < len(near) {
		text += "…"
	}
	return fmt.Sprintf("%s [cut from a line of %d bytes]", text, len(line))
}
