package cmdrule

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Verifies reports whether a command line tests or builds the project, in such
// a way that its failure would show. In `make test; echo done` it would not.
func Verifies(line string) bool {
	if len(line) > maxLine || strings.Count(line, "(") > maxParens {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	return err == nil && len(file.Stmts) > 0 && verifies(file.Stmts[len(file.Stmts)-1], line)
}

func verifies(stmt *syntax.Stmt, line string) bool {
	if stmt.Background || stmt.Negated {
		return false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return cmd.Op != syntax.OrStmt && (verifies(cmd.X, line) || verifies(cmd.Y, line))
	case *syntax.Subshell:
		return len(cmd.Stmts) > 0 && verifies(cmd.Stmts[len(cmd.Stmts)-1], line)
	case *syntax.TimeClause:
		return cmd.Stmt != nil && verifies(cmd.Stmt, line)
	case *syntax.CallExpr:
		return slices.ContainsFunc(Parse(line[cmd.Pos().Offset():cmd.End().Offset()]).all, (*command).verifies)
	}
	return false
}

func (c *command) verifies() bool {
	if slices.ContainsFunc(c.args(), func(word string) bool { return word == "--help" || word == "--version" }) {
		return false
	}
	operands := slices.DeleteFunc(slices.Clone(c.args()), func(word string) bool { return strings.HasPrefix(word, "-") })
	program := strings.TrimRight(c.program(), "0123456789.")
	switch program {
	case "make", "ninja", "cmake":
		if len(operands) == 0 && program != "cmake" || slices.Contains(c.args(), "--build") {
			return true
		}
	case "node":
		return slices.Contains(c.args(), "--test")
	case "go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "npx", "bunx", "python", "uv", "uvx", "poetry", "hatch", "pdm",
		"mvn", "mvnw", "gradle", "gradlew", "sbt", "dotnet", "swift", "zig", "mix", "stack", "cabal", "dune", "dart", "flutter",
		"bundle", "rake", "rails", "composer", "just", "task", "bazel", "meson", "sh", "bash":
	default:
		// A program of the project's own, such as ./run-tests.sh, is known by its name.
		return isRunner(program) || strings.Contains(c.words[0], "/") && namesCheck(program)
	}
	for _, word := range operands[:min(len(operands), 3)] {
		if word == "install" || word == "add" || word == "get" || word == "remove" || word == "pip" {
			return false // what follows names packages
		}
		if isRunner(word) || namesCheck(path.Base(word)) {
			return true
		}
	}
	return false
}

func isRunner(name string) bool {
	switch name {
	case "pytest", "unittest", "tox", "nox", "mypy", "pyright", "jest", "vitest", "mocha", "tsc", "eslint",
		"ctest", "rspec", "phpunit", "gotestsum", "golangci-lint", "staticcheck", "nextest", "clippy":
		return true
	}
	return false
}

// namesCheck reports whether a task or a script is named after testing or building.
func namesCheck(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch word {
		case "test", "tests", "runtests", "build", "compile", "check", "typecheck", "verify", "vet", "lint":
			return true
		}
	}
	return false
}
