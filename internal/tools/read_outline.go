package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/search/outline"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// maxOutlined is the size past which a source file is generated, and its outline of no use.
const maxOutlined = 4 << 20

func definitions(l *listing) []outline.Def { return outline.Parse(l.path, []byte(l.text.String())) }

// outlineOf returns the outline of a long file in at most a third of the
// budget, or "".
func outlineOf(l *listing) string {
	if len(l.text.String()) > maxOutlined {
		return ""
	}
	return formatOutline(definitions(l), l.budget/3)
}

// formatOutline gives up signatures, and then inner definitions, to fit.
func formatOutline(defs []outline.Def, room int) string {
	if len(defs) == 0 {
		return ""
	}
	const heading = "[Outline; read one with symbol or offset]\n"
	format := func(label func(outline.Def) string) string {
		var text strings.Builder
		for _, d := range defs {
			fmt.Fprintf(&text, "%d-%d %s\n", d.Start, d.End, edit.Display(label(d)))
		}
		return heading + text.String()
	}
	if text := format(func(d outline.Def) string { return strings.Repeat(" ", d.Depth) + d.Signature }); len(text) <= room {
		return text
	}
	text := format(outline.Def.FullName)
	for depth := 2; depth > 0 && len(text) > room; depth-- {
		defs = slices.DeleteFunc(slices.Clone(defs), func(d outline.Def) bool { return d.Depth >= depth })
		text = format(outline.Def.FullName)
	}
	if len(text) > room {
		text = text[:strings.LastIndexByte(text[:room], '\n')+1] + "[and more]\n"
	}
	return text
}

func readSymbol(w *Workspace, out *listing, symbol string) (agent.Result, error) {
	defs := definitions(out)
	found := outline.Find(defs, symbol)
	if len(found) == 0 {
		return agent.Result{}, fmt.Errorf("%s has no definition of %q; try grep\n%s", w.Dirs.Show(out.path), symbol, formatOutline(defs, min(out.budget, 4<<10)))
	}
	var spans []edit.Span
	for _, d := range found {
		// A constructor lies within the class of its name.
		if len(spans) == 0 || d.Start > spans[len(spans)-1].Last {
			spans = append(spans, out.text.Around(edit.Span{First: d.Start, Last: d.End}, 0))
		}
	}
	out.excerpts(spans)
	if dropRepeated(w, out) {
		out.printf("[Unchanged: you were shown %s above]", spans[0])
	}
	return out.result(Detail{Note: fmt.Sprintf("%s, %s", symbol, spans[0]), Line: found[0].Line}), nil
}
