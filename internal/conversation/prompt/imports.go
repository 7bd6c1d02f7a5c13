package prompt

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
)

// maxImportDepth is how long a chain of imports may be, as in Claude Code.
const maxImportDepth = 5

// addImports adds the files that a section's text names with @. Any other @word,
// such as a person or a package, is just a word.
func (g *gathering) addImports(section Section, text string, usersOwn bool, depth int) {
	names, d := importsIn(text), g.Dirs
	if names != nil {
		d.Cwd = filepath.Dir(fspath.Resolve(section.Path))
	}
	for _, name := range names {
		path := firstFile(d.Abs(name), d.Abs(strings.TrimRight(name, ".,;:!?)*_")))
		// A CLAUDE.md is often nothing but an import of the AGENTS.md that is there already.
		if path == "" || slices.ContainsFunc(g.sections, func(s Section) bool { return s.Path == path && s.Paths == nil }) {
			continue
		}
		// The user's own file may import their notes from anywhere. What comes with
		// a clone gets only what the model could read unasked.
		target := fspath.Resolve(path)
		if !g.Readable(path) && (!usersOwn || !isMarkdown(target) && g.Private(target)) {
			g.Warn(fmt.Sprintf("left out: %s imports %s, which is private or outside the project; --add-dir opens a folder", g.Dirs.Show(section.Path), path))
			continue
		}
		imported, err := textfile.Read(path)
		if err != nil {
			g.Warn("left out: " + err.Error())
		}
		if err == nil && !strings.ContainsRune(imported, 0) {
			next := section
			next.Path = path
			g.addText(next, imported, usersOwn && (d.Broad() || !fspath.Within(d.Project, target)), depth)
		}
	}
}

func firstFile(paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// importsIn returns what follows each @ that starts a word outside code.
func importsIn(text string) (names []string) {
	const escapedSpace = "\x00"
	for line, fenced := range markdownLines(text) {
		if fenced || !strings.Contains(line, "@") {
			continue
		}
		for i, span := range strings.Split(strings.ReplaceAll(line, `\ `, escapedSpace), "`") {
			for word := range strings.FieldsSeq(span) {
				word, _, _ = strings.Cut(strings.TrimLeft(word, "*_"), "#")
				if name, ok := strings.CutPrefix(word, "@"); ok && i%2 == 0 {
					names = append(names, strings.ReplaceAll(name, escapedSpace, " "))
				}
			}
		}
	}
	return names
}

// withoutComments drops the HTML comments that stand on lines of their own, in
// which people leave notes that are not for the model.
func withoutComments(text string) string {
	if !strings.Contains(text, "<!--") {
		return text
	}
	var kept, comment strings.Builder
	for line, fenced := range markdownLines(text) {
		if comment.Len() == 0 && (fenced || !strings.HasPrefix(line, "<!--")) {
			kept.WriteString(line)
			continue
		}
		comment.WriteString(line)
		if _, rest, closed := strings.Cut(line, "-->"); closed {
			kept.WriteString(strings.TrimLeft(rest, " \n"))
			comment.Reset()
		}
	}
	return kept.String() + comment.String() // one that is never closed is text
}

// markdownLines yields each line, and whether it is part of a fenced block.
func markdownLines(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		fence := ""
		for line := range strings.Lines(text) {
			bare := strings.TrimSpace(line)
			marks := bare[:len(bare)-len(strings.TrimLeft(bare, "`~"))]
			fenced := fence != ""
			switch {
			case fenced && bare == marks && strings.HasPrefix(marks, fence):
				fence = ""
			case !fenced && len(marks) >= 3 && !strings.Contains(bare[len(marks):], "`"):
				fence, fenced = marks, true
			}
			if !yield(line, fenced) {
				return
			}
		}
	}
}
