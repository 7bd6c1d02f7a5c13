package cmdrule

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/textfile"
)

// Rules is the deny list and the high-risk list. The zero value holds the
// built-in rules alone.
type Rules struct {
	// Warnings name the lines that will not do what their author may expect.
	Warnings []string

	patterns []pattern
	softened []*rule
}

// pattern is a line of a bash-deny file.
type pattern struct {
	*regexp.Regexp
	text, place string
}

// Load reads bash-deny files; those that do not exist are passed over. Only
// the user's own may soften a built-in rule. A file that cannot be read or a
// pattern that is not valid is an error, since its author counts on it.
func Load(own string, others ...string) (*Rules, error) {
	rules := &Rules{}
	for _, file := range append([]string{own}, others...) {
		text, err := textfile.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && strings.ContainsRune(text, 0) {
			err = fmt.Errorf("%s is not plain text; save it as UTF-8", file)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the deny rules: %w", err)
		}
		for i, line := range strings.Split(text, "\n") {
			if err := rules.add(strings.TrimSpace(line), fmt.Sprintf("%s:%d", file, i+1), file == own); err != nil {
				return nil, err
			}
		}
	}
	return rules, nil
}

func (r *Rules) add(line, place string, own bool) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if name, ok := strings.CutPrefix(line, "!"); ok {
		switch builtin := named(name); {
		case builtin == nil:
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %s names no built-in rule (%s), so it is taken as a pattern", place, line, names()))
		case own:
			r.softened = append(r.softened, builtin)
			return nil
		default:
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: a project cannot soften a built-in rule; put %s in your own bash-deny", place, line))
			return nil
		}
	}
	// Go would take these word boundaries of grep and Rust for plain text.
	boundaries := strings.NewReplacer(`\\`, `\\`, `\<`, `\b`, `\>`, `\b`, `\b{start}`, `\b`, `\b{end}`, `\b`)
	compiled, err := regexp.Compile(boundaries.Replace(line))
	if err != nil {
		return fmt.Errorf("%s: %w; correct the line or put # before it", place, err)
	}
	r.patterns = append(r.patterns, pattern{compiled, line, place})
	return nil
}

// named finds a built-in rule; "rm -rf" and "rm" are rm-rf too.
func named(name string) *rule {
	name = strings.ToLower(strings.Join(strings.Fields(name), ""))
	for _, builtin := range builtins {
		if program, _, _ := strings.Cut(builtin.name, "-"); name == builtin.name || name == program {
			return builtin
		}
	}
	return nil
}

func names() string {
	var names []string
	for _, builtin := range builtins {
		names = append(names, builtin.name)
	}
	return strings.Join(names, ", ")
}

// Disk answers questions about the paths in a command. A relative path starts
// at the working directory.
type Disk interface {
	Exists(path string) bool
	// Disposable reports whether a build or an install would bring path back.
	Disposable(path string) bool
}

// Verdict is what the rules make of a script.
type Verdict struct {
	// Denied, if not empty, tells the model which rule forbids the script, and
	// what to do instead.
	Denied string
	// Risks says what the script does that is high-risk, as in "deletes a whole tree".
	Risks []string

	script *Script
	risky  map[*command]string
}

// Check judges a script.
func (r *Rules) Check(s *Script, disk Disk) Verdict {
	v := Verdict{script: s}
	for _, p := range r.patterns {
		if p.matches(s) {
			v.Denied = fmt.Sprintf("it matches the deny rule `%s` (%s). %s", p.text, p.place, doNotRetry)
			return v
		}
	}
	if slices.ContainsFunc(s.writes, isDisk) && !slices.Contains(r.softened, &deviceWrite) {
		v.Denied = deviceWrite.explain()
		return v
	}
	exists := func(word string) bool { return slices.ContainsFunc(append(s.places(word), word), disk.Exists) }
	for _, c := range s.all {
		if broken := denial(c); broken != nil && !slices.Contains(r.softened, broken) {
			v.Denied = broken.explain()
			return v
		}
		if harm := harmOf(c, exists); harm != "" && !s.onlyCleans(c, disk) {
			if v.risky == nil {
				v.risky = map[*command]string{}
			}
			v.risky[c] = harm
			if !slices.Contains(v.Risks, harm) {
				v.Risks = append(v.Risks, harm)
			}
		}
	}
	if slices.ContainsFunc(s.writes, isDisk) {
		v.Risks = append(v.Risks, deviceWrite.harm)
	}
	return v
}

func harmOf(c *command, exists func(word string) bool) string {
	if broken := denial(c); broken != nil {
		return broken.harm
	}
	return risk(c, exists)
}

const doNotRetry = "Do not try another spelling: find a different way, or ask the user to run it"

func (r *rule) explain() string {
	advice := doNotRetry
	if r == &forcedDelete {
		advice = "Use `rm -r` without -f: it asks the user, and needs no approval on the project's git-ignored dependency and build folders"
	}
	return fmt.Sprintf("it %s, which the deny rule `%s` forbids. %s", r.harm, r.name, advice)
}

// matches tries each line as it was written, and each command as it would run.
func (p pattern) matches(s *Script) bool {
	for line := range strings.Lines(s.line) {
		if p.MatchString(strings.TrimRight(line, "\r\n")) {
			return true
		}
	}
	return slices.ContainsFunc(s.all, func(c *command) bool { return p.MatchString(strings.Join(c.words, " ")) })
}

// onlyCleans reports whether c is an `rm -r` of disposable folders alone.
func (s *Script) onlyCleans(c *command, disk Disk) bool {
	targets := c.args().operands()
	if c.program() != "rm" || c.guessed || len(targets) == 0 {
		return false
	}
	for _, target := range targets {
		paths := s.places(target)
		if paths == nil || slices.ContainsFunc(paths, func(path string) bool { return !disk.Disposable(path) }) {
			return false
		}
	}
	return true
}
