package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A pipe's exit code is that of its last stage, which hides a failure before
// it. pipefail would change what the line does. So each pipe is followed by a
// call that keeps its exit code, and reports those of all stages in an escape
// sequence, which is taken out of the output again.
const (
	reportOpen, reportClose = "\x1b]assay;", "\a"
	reporter                = `__assay_pipe() { [[ ${*:3} != *[1-9]* ]] || printf '\033]assay;%s\a' "${*:2}"; return $1; }; `
)

// pipes holds, for each pipe of a line, the names of its stages.
type pipes [][]string

// watchPipes returns line, for bash, with a report after each of its outermost pipes.
func watchPipes(line string) (string, pipes) {
	// Such a line looks after its own pipes, or would show or misdirect the report.
	unfit := []string{"PIPESTATUS", "pipefail", "exec ", "set -", "trap "}
	if !strings.Contains(line, "|") || slices.ContainsFunc(unfit, func(word string) bool { return strings.Contains(line, word) }) {
		return line, nil
	}
	file, err := parse(line)
	if err != nil {
		return line, nil
	}
	var found pipes
	watched, done := reporter, 0
	var visit func(*syntax.Stmt)
	visit = func(s *syntax.Stmt) {
		chain, isPipe := asPipe(s.Cmd)
		switch {
		case chain == nil || s.Background || s.Negated:
		case !isPipe:
			visit(chain.X)
			visit(chain.Y)
		case !strings.Contains(line[chain.Pos().Offset():], "<<"): // a here-document ends beyond its command
			start, end := int(chain.Pos().Offset()), int(chain.End().Offset())
			watched += fmt.Sprintf(`%s{ %s; __assay_pipe $? %d "${PIPESTATUS[@]}"; }`, line[done:start], line[start:end], len(found))
			found, done = append(found, stagesOf(s)), end
		}
	}
	for _, s := range file.Stmts {
		visit(s)
	}
	if found == nil || len(watched)+len(line)-done > maxLine {
		return line, nil
	}
	return watched + line[done:], found
}

// stagesOf names each stage of a pipe by its program, and its subcommand if it has one.
func stagesOf(s *syntax.Stmt) []string {
	if pipe, ok := asPipe(s.Cmd); ok {
		return append(stagesOf(pipe.X), stagesOf(pipe.Y)...)
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return []string{"(…)"}
	}
	words := wordsOf(call)
	if len(words) > 1 && !among(printers, words[0]) && strings.Trim(words[1], "abcdefghijklmnopqrstuvwxyz") == "" {
		return []string{strings.TrimSpace(words[0] + " " + words[1])}
	}
	return words[:1]
}

// extract returns text without the reports in it, and the failures that they
// tell of, as in "go test: 1".
func (p pipes) extract(text string) (rest string, failures []string) {
	for p != nil {
		before, after, _ := strings.Cut(text, reportOpen)
		report, after, ok := strings.Cut(after, reportClose)
		if !ok {
			break
		}
		rest, text = rest+before, after
		number, codes, _ := strings.Cut(report, " ")
		if n, err := strconv.Atoi(number); err == nil && n >= 0 && n < len(p) {
			failures = append(failures, failuresOf(p[n], strings.Fields(codes))...)
		}
	}
	return rest + text, failures
}

func failuresOf(stages, codes []string) (failures []string) {
	const killedByPipe, couldNotFlush = "141", "120"
	for i, code := range codes[:min(len(codes), len(stages)-1)] {
		closed := code == killedByPipe || code == couldNotFlush && slices.Contains(stages[i+1:], "head")
		if _, err := strconv.Atoi(code); err == nil && code != "0" && !closed {
			failures = append(failures, stages[i]+": "+code)
		}
	}
	return failures
}
