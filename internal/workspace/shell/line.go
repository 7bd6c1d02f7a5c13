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
	works, printsData := false, false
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
			if len(words) == 0 || onlyPrepares(words) || fed[node] && among(relays, words[0]) {
				break
			}
			works, printsData = true, printsData || mayPrintData(words)
			run.Tests = run.Tests || strings.HasSuffix(words[0], "test")
			for _, word := range words {
				name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), ":")
				run.Tests = run.Tests || among("test pytest unittest", name)
				run.Builds = run.Builds || among(buildWords, name)
			}
		}
		return true
	})
	return run, works && !printsData
}

// onlyPrepares reports whether a command says little, and nothing about what sort of work the line does.
func onlyPrepares(words []string) bool {
	second := words[min(1, len(words)-1)]
	return among("cd pushd echo printf read true export source mkdir rm", words[0]) || words[0] == "sed" && second == "-i" ||
		words[0] == "git" && among("add stash checkout switch restore mv rm", second) && !slices.Contains(words, "show")
}

func mayPrintData(words []string) bool {
	isPrinter := func(word string) bool { return among(printers, word) }
	wraps := among("sudo env time timeout nice xargs command", words[0]) && slices.ContainsFunc(words, isPrinter)
	// A script that is given in the line itself is there to find something out.
	inline := among("sh bash zsh python python3 node perl ruby", words[0]) && (len(words) == 1 || among("- -c -lc -e -p -ne -pe", words[1]))
	return isPrinter(words[0]) || wraps || inline || slices.Contains(words, "logs")
}
