package tools

import (
	"encoding/json"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/agent"
)

// Models bring the habits of the agents that they were trained in. A name that
// only differs is an alias tag on its argument; what is said another way is here.

// take removes an argument and returns its value, if it has one of that type.
func take[T string | int | bool | []string](given agent.Arguments, name string) (value T, ok bool) {
	if json.Unmarshal(given[name], &value) != nil {
		return value, false
	}
	delete(given, name)
	return value, true
}

func put[T string | int | bool | float64](given agent.Arguments, name string, value T) {
	given[name], _ = json.Marshal(value) // none of the types can fail
}

// Repair implements [agent.Repairer].
func (bashArgs) Repair(given agent.Arguments) {
	if words, ok := take[[]string](given, "command"); ok {
		put(given, "command", commandLine(words))
	}
	if given["timeout"] == nil {
		if ms, ok := take[int](given, "timeout_ms"); ok {
			put(given, "timeout", float64(ms)/1000)
		}
	}
	for _, name := range []string{"workdir", "cwd"} {
		var line string
		if json.Unmarshal(given["command"], &line) != nil {
			return
		}
		if dir, _ := take[string](given, name); dir != "" && dir != "." {
			put(given, "command", commandLine([]string{"cd", dir})+" || exit\n"+line)
		}
	}
}

// commandLine returns the line that runs a program with these arguments.
func commandLine(words []string) string {
	if len(words) == 3 && words[0] == "bash" && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil { // else it holds a NUL, which is refused later
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

// Repair implements [agent.Repairer].
func (readArgs) Repair(given agent.Arguments) {
	first, _ := strconv.Atoi(string(given["offset"]))
	last, _ := strconv.Atoi(string(given["end_line"]))
	first = max(first, 1)
	if last >= first && given["limit"] == nil {
		delete(given, "end_line")
		put(given, "limit", last-first+1)
	}
}

// Repair implements [agent.Repairer].
func (grepArgs) Repair(given agent.Arguments) {
	delete(given, "-n") // lines always have their numbers
	if mode, ok := take[string](given, "output_mode"); ok && mode != "content" {
		put(given, "files_only", true)
	}
	for _, side := range []string{"-A", "-B"} {
		if lines, ok := take[int](given, side); ok {
			around, _ := take[int](given, "context")
			put(given, "context", max(lines, around))
		}
	}
}

// Repair implements [agent.Repairer].
func (fetchArgs) Repair(given agent.Arguments) {
	delete(given, "prompt") // it asks for a summary, and the page holds the answer too
}
