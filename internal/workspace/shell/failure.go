package shell

import (
	"regexp"
	"sync"
)

// diagnostic matches a compiler's "file.ext:line:" and pytest's "E   reason".
var diagnostic = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\s*\S+\.\w+:\d+(:\d+)?: |E {3})`) })

// ReportsFailure guesses whether a line of a failed command's output says what went wrong.
func ReportsFailure(line string) bool { return errorAt(line) >= 0 || diagnostic().MatchString(line) }
