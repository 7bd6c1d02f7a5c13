package cmdrule

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unwrap finds the commands that c starts. stmt, which may be nil, is where it
// gets its input from.
func (p *parser) unwrap(c *command, stmt *syntax.Stmt) {
	a := c.args()
	run := func(words args) { c.inner = append(c.inner, p.start(words, stmt)...) }
	interpret := func(words ...string) {
		text := strings.Join(words, " ")
		p.opaque = p.opaque || !known(text)
		c.inner = append(c.inner, p.script(text)...)
	}
	// A path could lead to any program that has a familiar name.
	bare := c.words[0] == c.program()

	switch c.program() {
	case "cd", "pushd":
		p.changeDir(a.operands())
	case "command":
		if rest := a.afterOptions(""); !a[:len(a)-len(rest)].flag("vV") {
			run(rest)
			c.transparent = bare
		}
	case "nice":
		run(a.afterOptions("n", "adjustment"))
		c.transparent = bare
	case "timeout":
		run(a.afterOptions("sk", "signal", "kill-after").rest())
		c.transparent = bare
	case "stdbuf":
		run(a.afterOptions("ioe", "input", "output", "error"))
		c.transparent = bare
	case "env":
		if split := a.after("-S", "--split-string"); a.first() == "-S" || a.first() == "--split-string" {
			interpret(split...)
			break
		}
		run(p.afterAssignments(a.afterOptions("uCPa", "unset", "chdir", "argv0")))
		c.transparent = bare && !strings.HasPrefix(a.first(), "-")
	case "sudo", "doas", "pkexec", "run0":
		run(p.afterAssignments(a.afterOptions("ugCDhpRrTtU", "user", "group", "chdir", "host", "prompt", "chroot", "role", "type")))
	case "builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "caffeinate", "npx", "bunx":
		run(a.afterOptions(""))
	case "exec":
		run(a.afterOptions("a"))
	case "time":
		run(a.afterOptions("fo", "format", "output"))
	case "ionice":
		run(a.afterOptions("cn", "class", "classdata"))
	case "strace", "ltrace":
		run(a.afterOptions("eopsu"))
	case "wsl":
		run(a.afterOptions("du", "distribution", "user", "cd"))
	case "chrt", "taskset", "chroot":
		run(a.afterOptions("").rest())
	case "flock":
		if rest := a.afterOptions("wE", "timeout").rest(); rest.first() == "-c" {
			interpret(rest.rest()...)
		} else {
			run(rest)
		}
	case "xargs", "parallel":
		if rest := a.afterOptions("adEIjLnPs", "arg-file", "delimiter", "max-args", "max-procs", "max-chars", "jobs"); len(rest) > 0 {
			run(append(slices.Clip(rest), unknown))
		}
	case "find", "fd", "fdfind":
		execs := []string{"-exec", "-execdir", "-ok", "-okdir", "-x", "--exec", "--exec-batch"}
		for rest := a.after(execs...); rest != nil; rest = rest.after(execs...) {
			end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(rest)
			}
			run(append(slices.Clip(rest[:end]), unknown))
			rest = rest[end:]
		}
	case "git":
		if name, rest := gitCommand(a); name == "submodule" {
			interpret(rest.after("foreach").afterOptions("")...)
		}
	case "eval":
		interpret(a...)
	case "alias":
		for _, definition := range a {
			_, text, _ := strings.Cut(definition, "=")
			interpret(text)
		}
	case "watch":
		interpret(a.afterOptions("n", "interval")...)
	case "trap":
		interpret(a.afterOptions("").first())
	case "su", "runuser":
		interpret(a.after("-c", "-lc", "--command").first())
	case "cmd":
		interpret(a.after("/c", "//c", "/k", "//k")...)
	case "powershell", "pwsh":
		interpret(a.after("-c", "-command")...)
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish":
		rest := a.afterOptions("oO", "rcfile", "init-file")
		if options := a[:len(a)-len(rest)]; options.flag("c") {
			interpret(rest.first())
			c.transparent = len(a) == 2 && a[0] == "-c" && (c.words[0] == "sh" || c.words[0] == "bash")
		} else if len(rest) == 0 || options.flag("s") {
			interpret(p.input(stmt))
		}
	}
	if !c.transparent && c.inner != nil {
		p.dirs = nil // as with `env -C`, `sudo -i` and `find -execdir`
	}
}

func (p *parser) afterAssignments(a args) args {
	for ; strings.Contains(a.first(), "="); a = a[1:] {
		name, _, _ := strings.Cut(a[0], "=")
		p.opaque = p.opaque || steers(name) || !known(name)
	}
	return a
}

// input returns the text that the line itself feeds to a statement.
func (p *parser) input(stmt *syntax.Stmt) string {
	if stmt == nil {
		return ""
	}
	for _, r := range stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			return p.text(r.Hdoc)
		case syntax.WordHdoc:
			return p.text(r.Word)
		}
	}
	source := p.piped[stmt]
	if source == nil {
		return ""
	}
	if call, ok := source.Cmd.(*syntax.CallExpr); ok {
		switch words, _ := p.fields(call.Args); args(words).first() {
		case "echo", "printf":
			return strings.ReplaceAll(strings.Join(args(words[1:]).afterOptions(""), " "), `\n`, "\n")
		case "cat":
			return p.input(source)
		}
	}
	return ""
}
