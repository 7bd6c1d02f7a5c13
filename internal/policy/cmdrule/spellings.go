package cmdrule

import (
	"iter"
	"slices"
	"strings"
)

// Spellings yields the words of each command that the script would start, in each of
// the forms that a rule could be written for: as it stands, with the program's bare
// name, and for git without the options that come before its command.
func (s *Script) Spellings() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for _, c := range s.all {
			forms := [][]string{c.words}
			if c.program() != c.words[0] {
				forms = append(forms, append([]string{c.program()}, c.args()...))
			}
			if name, rest := gitCommand(c.args()); c.program() == "git" && name != c.args().first() {
				forms = append(forms, append([]string{"git", name}, rest...))
			}
			for _, words := range forms {
				if !yield(words) {
					return
				}
			}
		}
	}
}

// String returns the script as it was written.
func (s *Script) String() string { return strings.TrimSpace(s.line) }

// Reads returns the paths that the script may give to programs that print files.
func (s *Script) Reads() (paths []string) {
	for _, c := range s.all {
		operands := c.args().operands()
		switch c.program() {
		case "grep", "rg", "sed", "awk", "jq", "yq":
			operands = args(operands).rest() // the first is a pattern or a program
		case "git":
			operands = gitReads(c.args())
		case "cat", "head", "tail", "less", "more", "nl", "tac", "sort", "cut", "diff", "strings", "base64", "xxd", "od":
		default:
			continue
		}
		for _, operand := range operands {
			paths = append(paths, s.places(operand)...)
		}
	}
	return paths
}

// gitReads returns the files that git would print from its history, where no sandbox
// can hide them.
func gitReads(all args) (files []string) {
	name, a := gitCommand(all)
	if !slices.Contains([]string{"show", "cat-file", "blame", "diff"}, name) && (name != "log" || !a.flag("p", "patch")) {
		return nil
	}
	for _, operand := range a.operands() {
		files = append(files, operand[strings.IndexByte(operand, ':')+1:])
	}
	return files
}

// Writes returns the paths that the script may send output to.
func (s *Script) Writes() (paths []string) {
	targets := slices.Clone(s.writes)
	for _, c := range s.all {
		if c.program() == "tee" {
			targets = append(targets, c.args().operands()...)
		}
	}
	for _, target := range targets {
		paths = append(paths, s.places(target)...)
	}
	return paths
}

// Line is a rule in force, and the place where it is written.
type Line struct{ Text, Place string }

// Denials lists the built-in rules that have not been softened, and then the patterns.
func (r *Rules) Denials() []Line {
	var names []string
	for _, builtin := range builtins {
		if !slices.Contains(r.softened, builtin) {
			names = append(names, builtin.name)
		}
	}
	lines := []Line{{strings.Join(names, ", "), "built in"}}
	for _, p := range r.patterns {
		lines = append(lines, Line{p.text, p.place})
	}
	return slices.DeleteFunc(lines, func(line Line) bool { return line.Text == "" })
}
