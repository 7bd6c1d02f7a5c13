package cmdrule

import (
	"path/filepath"
	"slices"
	"strings"
)

// An install runs code that the project chooses, whichever way it is spelt. So
// where the sandbox confines it, a rule for one spelling covers them all.

// install returns the plain spelling of a command that installs dependencies, and
// its further arguments. For any other command it returns nothing.
func install(c *command) (plain []string, rest args) {
	if c.guessed || !known(c.words[0]) {
		return nil, nil
	}
	program, a := strings.TrimRight(c.program(), "0123456789."), c.args()
	if program == "python" && a.first() == "-m" && a.rest().first() == "pip" || program == "uv" && a.first() == "pip" {
		program, a = "pip", a.after("pip")
	}
	a = a.afterOptions("C", "prefix", "dir", "cwd", "filter")
	switch program {
	case "mvn", "mvnw", "gradle", "gradlew":
		return []string{strings.TrimSuffix(program, "w")}, c.args()
	case "npx", "bunx", "uvx":
		if name := a.first(); name != "" && known(name) && !c.args()[:len(c.args())-len(a)].flag("cp", "call", "package", "from") {
			return []string{program, name}, a.rest()
		}
	case "pip", "npm", "pnpm", "yarn", "bun", "poetry":
		if slices.Contains([]string{"install", "i", "ci", "add"}, a.first()) || program == "yarn" && len(a) == 0 {
			return []string{program, "install"}, a.rest()
		}
	case "uv":
		if slices.Contains([]string{"sync", "add", "lock"}, a.first()) {
			return []string{program, "sync"}, a.rest()
		}
	}
	return nil, nil
}

func installs(c *command) bool {
	plain, _ := install(c)
	return plain != nil
}

// coversInstall reports whether a prefix is some spelling of c's install, and no more.
func (v Verdict) coversInstall(prefixes []Prefix, c *command) bool {
	plain, _ := install(c)
	return plain != nil && v.within(nil, c) && slices.ContainsFunc(prefixes, func(p Prefix) bool {
		allowed, rest := install(&command{words: p.words})
		return len(rest) == 0 && slices.Equal(allowed, plain)
	})
}

// preparesInstall reports whether c makes or enters a Python environment.
func preparesInstall(c *command) bool {
	switch a := c.args(); strings.TrimRight(c.program(), "0123456789") {
	case "source", ".":
		return len(a) == 1 && filepath.IsLocal(a[0]) && known(a[0]) && strings.HasSuffix(a[0], "/activate")
	case "python", "python3.":
		return a.first() == "-m" && a.rest().first() == "venv"
	case "uv":
		return a.first() == "venv"
	}
	return false
}
