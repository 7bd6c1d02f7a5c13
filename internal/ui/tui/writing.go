package tui

import (
	"regexp"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// headBytes is how much of a call's arguments is searched for its path. A
// shorter call is written too quickly to be worth a row.
const headBytes = 512

var pathArgument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:path"\s*:\s*"|\*\*\* \w+ File: )([^"\\\n]+)`) })

// writing is the call that the model is still writing, if any.
type writing struct {
	call         app.Call
	head         string
	bytes, lines int
	escaped      bool // the last byte was a backslash, which a JSON string's "n" may follow
}

func (w *writing) add(delta app.CallDelta) {
	if delta.ID != w.call.ID {
		*w = writing{}
	}
	w.call.ID, w.call.Tool = delta.ID, delta.Name
	if w.bytes < headBytes {
		w.head += delta.Text[:min(len(delta.Text), headBytes)]
		if match := pathArgument().FindStringSubmatch(w.head); match != nil {
			w.call.Subject = strings.TrimSpace(match[1])
		}
	}
	w.bytes += len(delta.Text)
	for _, b := range []byte(delta.Text) {
		if b == '\n' || w.escaped && b == 'n' {
			w.lines++
		}
		w.escaped = b == '\\' && !w.escaped
	}
}

func (w *writing) rows(mark styled.Line, width int) []styled.Line {
	if w.bytes < headBytes {
		return nil
	}
	return []styled.Line{callRow(mark, w.call, words.Plural(w.lines+1, "line")+" so far", width)}
}
