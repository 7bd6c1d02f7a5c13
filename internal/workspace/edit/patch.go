package edit

import (
	"errors"
	"fmt"
	"strings"
)

// PatchGrammar describes a patch in Lark, for servers that hold a model to it.
const PatchGrammar = `start: "*** Begin Patch" LF file+ "*** End Patch" LF?
file: add | delete | update
add: "*** Add File: " NAME LF ("+" /(.*)/ LF)+
delete: "*** Delete File: " NAME LF
update: "*** Update File: " NAME LF ("*** Move to: " NAME LF)? (hunk+ ("*** End of File" LF)?)?
hunk: ("@@" | "@@ " /(.+)/) LF | ("+" | "-" | " ") /(.*)/ LF
NAME: /(.+)/
%import common.LF`

// PatchStart is the first line of a patch.
const PatchStart = "*** Begin Patch"

// FilePatch is what a patch asks of one file.
type FilePatch struct {
	Path string
	// Add gives the file Content. Together with Delete, it replaces the file.
	Add, Delete bool
	Content     string
	MoveTo      string
	Hunks       []Hunk
}

// Hunk replaces a run of lines.
type Hunk struct {
	// After holds lines, such as the head of a class and of a method, that come before it.
	After    []string
	Old, New []string
	// AtEnd says that Old ends the file.
	AtEnd bool
}

// NewText returns all the text that the patch puts in the file.
func (p FilePatch) NewText() string {
	var text strings.Builder
	text.WriteString(p.Content)
	for _, h := range p.Hunks {
		text.WriteString(strings.Join(h.New, "\n") + "\n")
	}
	return text.String()
}

// ParsePatch reads a patch in the format of OpenAI's models. The parts that name
// one file are joined.
func ParsePatch(text string) ([]FilePatch, error) {
	lines := strings.Split(strings.TrimSpace(withLineEnd(text, "\n")), "\n")
	if len(lines) < 2 || strings.TrimSpace(lines[0]) != PatchStart || strings.TrimSpace(lines[len(lines)-1]) != "*** End Patch" {
		return nil, errors.New(`a patch starts with the line "*** Begin Patch" and ends with "*** End Patch"`)
	}
	p := patchParser{places: map[string]int{}}
	for i, line := range lines[1 : len(lines)-1] {
		if err := p.take(line); err != nil {
			return nil, fmt.Errorf("line %d of the patch, %.60q: %w", i+2, line, err)
		}
	}
	p.endPart()
	for _, file := range p.files {
		if !file.Add && !file.Delete && file.MoveTo == "" && file.Hunks == nil {
			return nil, fmt.Errorf("the patch changes nothing in %s", file.Path)
		}
	}
	if p.files == nil {
		return nil, errors.New("the patch names no file")
	}
	return p.files, nil
}

type patchParser struct {
	files  []FilePatch
	places map[string]int // in files, by path
	// The part that is being read: its file, its verb, and what it has so far.
	file    *FilePatch
	verb    string
	hunk    Hunk
	content strings.Builder
	// blanks counts the empty lines in hand. They are lines of the file that lost
	// their mark if more follow, and otherwise only space.
	blanks int
}

func (p *patchParser) take(line string) error {
	if header, ok := strings.CutPrefix(line, "*** "); ok {
		verb, path, _ := strings.Cut(strings.TrimSpace(header), ":")
		return p.takeHeader(verb, strings.TrimSpace(path))
	}
	switch {
	case line == "":
		p.blanks++
	case p.verb == "Add File" && line[0] == '+':
		p.content.WriteString(strings.Repeat("\n", p.blanks) + line[1:] + "\n")
		p.blanks = 0
	case p.verb == "Add File":
		return errors.New(`each line of a new file starts with "+"`)
	case p.verb != "Update File":
		return errors.New(`expected "*** Add File: ", "*** Update File: " or "*** Delete File: " and a path`)
	case strings.HasPrefix(line, "@@"):
		if p.hunk.Old != nil || p.hunk.New != nil {
			p.endHunk()
		}
		// The line numbers of a unified diff are no text to look for.
		if after := strings.TrimSpace(line[2:]); after != "" && (after[0] != '-' || !strings.Contains(after, "@@")) {
			p.hunk.After = append(p.hunk.After, after)
		}
	case strings.IndexByte(" +-", line[0]) >= 0:
		for ; p.blanks > 0 && (p.hunk.Old != nil || p.hunk.New != nil); p.blanks-- {
			p.hunk.Old, p.hunk.New = append(p.hunk.Old, ""), append(p.hunk.New, "")
		}
		p.blanks = 0
		if line[0] != '+' {
			p.hunk.Old = append(p.hunk.Old, line[1:])
		}
		if line[0] != '-' {
			p.hunk.New = append(p.hunk.New, line[1:])
		}
	case line != `\ No newline at end of file`:
		return errors.New(`each line of a change starts with " ", "+", "-" or "@@"`)
	}
	return nil
}

func (p *patchParser) takeHeader(verb, path string) error {
	switch {
	case verb == "End of File" && p.verb == "Update File":
		p.hunk.AtEnd = true
		p.endHunk()
		return nil
	case path == "":
		return errors.New("it names no file")
	case verb == "Move to" && p.verb == "Update File":
		p.file.MoveTo = path
		return nil
	case verb != "Add File" && verb != "Update File" && verb != "Delete File":
		return errors.New("there is no such heading here")
	}
	p.endPart()
	at, again := p.places[path]
	if !again {
		at, p.files = len(p.files), append(p.files, FilePatch{Path: path})
		p.places[path] = at
	}
	p.file, p.verb = &p.files[at], verb
	replaces, goesOn := verb == "Add File" && p.file.Delete, verb == "Update File" && !p.file.Delete
	if again && (p.file.Add || !replaces && !goesOn) {
		return errors.New("the patch has changed this file already; make that one change")
	}
	p.file.Add, p.file.Delete = verb == "Add File", p.file.Delete || verb == "Delete File"
	return nil
}

func (p *patchParser) endHunk() {
	if p.hunk.Old != nil || p.hunk.New != nil {
		p.file.Hunks = append(p.file.Hunks, p.hunk)
	}
	p.hunk, p.blanks = Hunk{}, 0
}

func (p *patchParser) endPart() {
	p.endHunk()
	if p.verb == "Add File" {
		p.file.Content = p.content.String()
		p.content.Reset()
	}
}
