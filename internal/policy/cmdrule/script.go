// Package cmdrule judges a shell command by what it would run, not by how it is
// spelt: `sudo rm -r --force x` is a forced delete and `echo "rm -rf"` is not.
//
// These rules catch slips. They see only the command line, so a script or a
// build tool can do what they forbid; confining that is the sandbox's job.
package cmdrule

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These limits keep the work on a line in proportion to its length.
const (
	maxLine    = 256 << 10
	maxParens  = 1000
	maxWords   = 1 << 18
	maxNesting = 16
	maxDirs    = 8
)

// Script is a command line, taken apart.
type Script struct {
	// Err says why the line could not be understood. What can be made out of it
	// is still checked against the rules.
	Err error

	line     string
	commands []*command // those that the line's own shell would start
	all      []*command // with those that they start in turn
	writes   []string   // targets of redirections
	// dirs holds each folder that a command may run in, relative to the first;
	// it is nil when there is no telling.
	dirs []string
	// opaque is set by whatever can make a familiar command do something else,
	// such as a new PATH.
	opaque bool
}

// command is a program with its arguments.
type command struct {
	words []string
	// guessed is set when a word came from a variable that the line assigns,
	// perhaps on a branch that is not taken.
	guessed bool
	// inner holds the commands that this one starts.
	inner []*command
	// transparent commands do nothing but start their inner ones.
	transparent bool
}

// program returns the name that rules know the command by.
func (c *command) program() string {
	name := strings.ToLower(c.words[0][strings.LastIndexAny(c.words[0], `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".com")
}

func (c *command) args() args { return c.words[1:] }

// parser holds what is known while a script is being read.
type parser struct {
	*Script
	variables map[string]string
	piped     map[*syntax.Stmt]*syntax.Stmt // each statement's source of input
	words     int
	depth     int
	loops     bool
}

func newParser(line string) parser { return parser{Script: &Script{line: line, dirs: []string{"."}}} }

// Parse takes a line apart as bash would. It runs nothing and reads no file.
func Parse(line string) *Script {
	p := newParser(line)
	p.commands = p.script(line)
	if p.loops && len(p.dirs) > 1 {
		p.dirs = nil
	}
	if runtime.GOOS == "windows" && strings.ContainsAny(line, "\\`‘’‚‛“”„\r") {
		p.opaque = true // PowerShell may be the shell, and it quotes by other rules
	}
	return p.Script
}

func (p *parser) fail(err error) {
	if p.Err == nil {
		p.Err = err
	}
}

func (p *parser) script(text string) (found []*command) {
	if len(text) > maxLine || tooDeep(text) {
		p.fail(fmt.Errorf("it is over %d KiB long or %d brackets deep", maxLine>>10, maxParens))
		return p.rough(text)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		p.fail(err)
		return p.rough(text)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok {
			if c := p.statement(stmt); c != nil {
				found = append(found, c)
			}
		}
		p.note(node)
		return true
	})
	return found
}

// tooDeep spares the parser, which takes kilobytes of stack for each bracket.
func tooDeep(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxParens; i++ {
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth = max(depth-1, 0)
		}
	}
	return depth > maxParens
}

// rough splits text that has no proper parse. A shell runs the lines before a
// syntax error, so a mistake further on must not hide them from the rules.
func (p *parser) rough(text string) (found []*command) {
	separator := func(r rune) bool { return strings.ContainsRune("\n;&|(){}`", r) }
	unquote := strings.NewReplacer(`"`, "", `'`, "", `\`, "")
	for piece := range strings.FieldsFuncSeq(text, separator) {
		words := strings.Fields(unquote.Replace(piece))
		for len(words) > 0 && (syntax.IsKeyword(words[0]) || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
		found = append(found, p.start(words, nil)...)
	}
	return found
}

func (p *parser) statement(stmt *syntax.Stmt) *command {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	words, guessed := p.fields(call.Args)
	first := len(p.all)
	started := p.start(words, stmt)
	for _, c := range p.all[first:] {
		c.guessed = c.guessed || guessed
	}
	if started == nil {
		return nil
	}
	return started[0]
}

// start records the command that words make, if any, and those inside it.
func (p *parser) start(words []string, stmt *syntax.Stmt) []*command {
	if len(words) == 0 {
		return nil
	}
	p.words += len(words)
	if p.words > maxWords || p.depth == maxNesting {
		p.fail(errors.New("it is nested too deeply or has too many words"))
		return nil
	}
	c := &command{words: words}
	p.all = append(p.all, c)
	p.depth++
	p.unwrap(c, stmt)
	p.depth--
	return []*command{c}
}

// note records what a node means for the script as a whole.
func (p *parser) note(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Assign:
		p.assign(n)
	case *syntax.Redirect:
		p.redirect(n)
	case *syntax.BinaryCmd:
		if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
			if p.piped == nil {
				p.piped = map[*syntax.Stmt]*syntax.Stmt{}
			}
			p.piped[n.Y] = n.X
		}
	case *syntax.WordIter:
		p.opaque = p.opaque || steers(n.Name.Value)
		delete(p.variables, n.Name.Value)
	case *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
		p.loops = true
	case *syntax.DeclClause:
		p.opaque = p.opaque || n.Variant.Value != "export"
	// Bash evaluates a variable's text as code in all of the following.
	case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause:
		p.opaque = true
	case *syntax.ParamExp:
		index, _ := n.Index.(*syntax.Word)
		p.opaque = p.opaque || n.Excl || n.Slice != nil ||
			n.Index != nil && (index == nil || !isNumber(index.Lit())) ||
			n.Exp != nil && n.Exp.Op != syntax.DefaultUnset && n.Exp.Op != syntax.DefaultUnsetOrNull
	}
}

func (p *parser) redirect(r *syntax.Redirect) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
		return
	}
	words, guessed := p.fields([]*syntax.Word{r.Word})
	target := strings.Join(words, " ")
	p.opaque = p.opaque || guessed
	switch {
	case r.Op == syntax.RdrIn:
		// Bash makes a network connection of /dev/tcp/HOST/PORT.
		p.opaque = p.opaque || !known(target) || isDevice(target) || !isSink(target) && !filepath.IsLocal(target)
	case r.Op == syntax.DplOut && (target == "-" || isNumber(target)), isSink(target):
	default:
		p.writes = append(p.writes, target)
	}
}

// changeDir adds the folders that a cd may lead to. The old ones stay, since
// the cd may fail or be in a subshell.
func (p *parser) changeDir(operands []string) {
	if len(operands) != 1 || operands[0] == "-" || !plain(operands[0]) || len(p.dirs) > maxDirs {
		p.dirs = nil
		return
	}
	p.dirs = append(p.dirs, p.places(operands[0])...)
}

// Dirs returns the folders, besides the first, that the script may run commands in.
func (s *Script) Dirs() []string { return args(s.dirs).rest() }

// Paths returns each path that an argument accepted by want may name.
func (s *Script) Paths(want func(word string) bool) (paths []string) {
	for _, c := range s.all {
		for _, word := range c.args() {
			if want(word) {
				paths = append(paths, s.places(word)...)
			}
		}
	}
	return paths
}

// places returns each path that the word may name, or nil if there is no telling.
func (s *Script) places(word string) []string {
	switch {
	case !known(word), s.dirs == nil:
		return nil
	case filepath.IsAbs(word):
		return []string{word}
	case strings.HasPrefix(word, "/"), slices.Contains(strings.Split(word, "/"), "..") && !climbsOnlyFirst(word):
		return nil // only the shell knows its root on Windows, and where link/.. leads
	}
	paths := make([]string, len(s.dirs))
	for i, dir := range s.dirs {
		paths[i] = filepath.Join(dir, word)
	}
	return paths
}

// climbsOnlyFirst reports whether each ".." in path comes before all its names.
func climbsOnlyFirst(path string) bool {
	names := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "." })
	for len(names) > 0 && names[0] == ".." {
		names = names[1:]
	}
	return !slices.Contains(names, "..")
}
