package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/workspace/shell/fold"
)

const (
	// printers show data or pick lines. Whoever runs one wants what it prints.
	printers = "cat tac nl less more bat zcat head tail sed awk gawk grep egrep fgrep zgrep rg ag cut sort uniq tr column paste comm diff cmp " +
		"jq yq xxd od strings base64 ls find fd tree git gh curl wget sqlite3 psql mysql journalctl dmesg kubectl"
	// relays pass on, in a pipe, what the program before them printed.
	relays = "cat head tail tee"
	// buildWords name work that reports each of its steps.
	buildWords = "build install compile check lint vet verify package ci add sync update upgrade restore download tidy clippy " +
		"make gmake cmake ninja configure cc c++ gcc g++ clang clang++"
)

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func parse(line string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

// wordsOf returns a command's words, with its program's base name first. A word
// that is not plain text is empty.
func wordsOf(call *syntax.CallExpr) []string {
	var words []string
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	if len(words) > 0 {
		words[0] = path.Base(words[0])
	}
	return words
}

func asPipe(command syntax.Command) (*syntax.BinaryCmd, bool) {
	pipe, ok := command.(*syntax.BinaryCmd)
	return pipe, ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll)
}

// workOf says what a command line does. It returns false if any of its output may be data.
func workOf(line string) (run fold.Run, foldable bool) {
	file, err := parse(line)
	if err != nil {
		return run, false
	}
	foldable = true
	fed := map[syntax.Command]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false // what it prints is not shown
		case *syntax.BinaryCmd:
			if _, ok := asPipe(node); ok {
				fed[node.Y.Cmd] = true
			}
		case *syntax.CallExpr:
			words := wordsOf(node)
			if len(words) == 0 || among("cd pushd echo export source mkdir rm", words[0]) || fed[node] && among(relays, words[0]) {
				break
			}
			// A printer may stand behind sudo, xargs or the like, and a quoted script may hold one.
			wrapped := among("sudo env time timeout nice xargs command", words[0])
			foldable = foldable && !among(printers, words[0]) && !slices.Contains(words, "logs") &&
				(!among("sh bash zsh", words[0]) || !slices.Contains(words, "")) &&
				(!wrapped || !slices.ContainsFunc(words, func(word string) bool { return among(printers, word) }))
			run.Tests = run.Tests || strings.HasSuffix(words[0], "test")
			for _, word := range words {
				name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), ":")
				run.Tests = run.Tests || among("test pytest unittest", name)
				run.Builds = run.Builds || among(buildWords, name)
			}
		}
		return true
	})
	return run, foldable
}
