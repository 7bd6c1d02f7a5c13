package edit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/charmbracelet/x/ansi"
	"github.com/tailscale/hujson"
)

// A notebook is read and edited as plain text: each cell is a heading, its
// source, and a summary of its outputs.
const (
	cellOpen, cellClose = "#%% [", " cell]"
	outputMark          = "#[out] "
	// Of a cell's outputs, so many lines are shown from each end, each up to so many bytes.
	outputLines, outputWidth = 8, 300
)

// notebook is a Jupyter file, with the place of each cell in it.
type notebook struct {
	json  string
	list  match // the array of cells
	cells []cell
	ids   bool // its format gives each cell an id
}

type cell struct {
	kind, source, outputs string
	json                  string
}

// AsCells has a notebook's Text be its cells, and reports whether f is one. A
// text that is saved to it may then be cells or JSON.
func (f *File) AsCells() bool {
	if !strings.EqualFold(filepath.Ext(f.Path), ".ipynb") {
		return false
	}
	n, err := parseNotebook(f.Text.content)
	if err != nil {
		return false
	}
	// A cell whose source holds the marks could not be told from two.
	text := n.text()
	if cells, err := parseCells(text); err != nil || !slices.EqualFunc(cells, n.cells, cell.looksLike) {
		return false
	}
	f.notebook, f.Text = n, NewText(text)
	return true
}

// InCells reports whether Text is a notebook's cells, and not what is on disk.
func (f *File) InCells() bool { return f.notebook != nil }

func (c cell) looksLike(other cell) bool {
	return c.kind == other.kind && c.source == other.source && c.outputs == other.outputs
}

// joined is a text that a notebook holds whole, or as a list of lines.
type joined string

func (j *joined) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		_ = json.Unmarshal(data, (*string)(j)) // other data, such as a chart's JSON, is not shown
		return nil
	}
	*j = joined(strings.Join(lines, ""))
	return nil
}

type cellOutput struct {
	Text          joined
	Data          map[string]joined
	Ename, Evalue string
}

func parseNotebook(text string) (*notebook, error) {
	var file struct {
		Minor int `json:"nbformat_minor"`
		Cells []struct {
			Kind    string `json:"cell_type"`
			Source  joined
			Outputs []cellOutput
		}
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	tree, err := hujson.Parse([]byte(text))
	list := tree.Find("/cells")
	if err != nil || list == nil || len(file.Cells) == 0 {
		return nil, errors.New("there are no cells")
	}
	array, ok := list.Value.(*hujson.Array)
	if !ok || len(array.Elements) != len(file.Cells) {
		return nil, errors.New("the cells are listed twice")
	}
	const firstWithIDs = 5
	n := &notebook{json: text, list: match{list.StartOffset, list.EndOffset}, ids: file.Minor >= firstWithIDs}
	for i, c := range file.Cells {
		element := array.Elements[i]
		n.cells = append(n.cells, cell{c.Kind, withLineEnd(string(c.Source), "\n"), summarise(c.Outputs), text[element.StartOffset:element.EndOffset]})
	}
	return n, nil
}

func summarise(outputs []cellOutput) string {
	var lines []string
	for _, o := range outputs {
		text := string(cmp.Or(o.Text, o.Data["text/plain"]))
		if o.Ename != "" {
			text = o.Ename + ": " + o.Evalue
		}
		for line := range strings.Lines(ansi.Strip(text)) {
			line = TrimEnd(line)
			lines = append(lines, fmt.Sprintf("%.*s", outputWidth, line[strings.LastIndexByte(line, '\r')+1:]))
		}
		for _, kind := range slices.Sorted(maps.Keys(o.Data)) {
			if kind != "text/plain" && (text == "" || strings.HasPrefix(kind, "image/")) {
				lines = append(lines, fmt.Sprintf("[%q left out]", kind))
			}
		}
	}
	if more := len(lines) - 2*outputLines; more > 1 {
		lines = slices.Replace(lines, outputLines, outputLines+more, fmt.Sprintf("[%d lines left out]", more))
	}
	var summary strings.Builder
	for _, line := range lines {
		summary.WriteString(outputMark + line + "\n")
	}
	return summary.String()
}

func (n *notebook) text() string {
	var text strings.Builder
	for _, c := range n.cells {
		text.WriteString(cellOpen + c.kind + cellClose + "\n" + c.source + "\n" + c.outputs)
	}
	return text.String()
}

var errNoHeading = errors.New(`each cell starts with a line "#%% [code cell]", "#%% [markdown cell]" or "#%% [raw cell]"`)

func parseCells(text string) (cells []cell, _ error) {
	var source strings.Builder
	end := func() {
		if cells != nil {
			cells[len(cells)-1].source = strings.TrimSuffix(source.String(), "\n")
		}
		source.Reset()
	}
	for line := range strings.Lines(text) {
		kind, opens := strings.CutPrefix(TrimEnd(line), cellOpen)
		kind, closes := strings.CutSuffix(kind, cellClose)
		switch {
		case opens && closes && slices.Contains([]string{"code", "markdown", "raw"}, kind):
			end()
			cells = append(cells, cell{kind: kind})
		case cells == nil || opens && closes:
			return nil, errNoHeading
		case strings.HasPrefix(line, outputMark):
			cells[len(cells)-1].outputs += line
		default:
			source.WriteString(line)
		}
	}
	end()
	return cells, nil
}

// store returns the JSON for text. Cells that did not change keep their bytes, and
// those that did keep all but their source, as they do in Jupyter.
func (n *notebook) store(text string) (string, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return text, nil
	}
	cells, err := parseCells(text)
	if err != nil {
		return "", err
	}
	// The layout is that of the file: what stands before its first cell, and after its last.
	list := n.json[n.list.start+1 : n.list.end-1]
	lead, trail := list[:len(list)-len(strings.TrimLeft(list, " \t\r\n"))], list[len(strings.TrimRight(list, " \t\r\n")):]
	stored := make([]string, len(cells))
	for i, old := range n.origins(cells) {
		stored[i], err = n.storeCell(cells[i], old, lead)
		if err != nil {
			return "", err
		}
	}
	return n.json[:n.list.start] + "[" + lead + strings.Join(stored, ","+lead) + trail + "]" + n.json[n.list.end:], nil
}

// origins returns for each of the cells the one that it was, or the zero cell if it is new.
func (n *notebook) origins(cells []cell) []cell {
	keys := func(cells []cell) (keys []string) {
		for _, c := range cells {
			keys = append(keys, c.kind+"\x00"+c.source+"\x00"+c.outputs)
		}
		return keys
	}
	origins := make([]cell, len(cells))
	var spare []cell
	from, to := 0, 0
	for _, d := range lcs.DiffLines(keys(n.cells), keys(cells)) {
		copy(origins[to:d.ReplStart], n.cells[from:d.Start])
		spare, from, to = append(spare, n.cells[d.Start:d.End]...), d.End, d.ReplEnd
	}
	copy(origins[to:], n.cells[from:])
	// The others were moved or edited. They pair up by the best evidence first.
	for _, same := range []func(a, b cell) bool{
		cell.looksLike,
		func(a, b cell) bool { return a.source == b.source },
		func(a, b cell) bool { return a.outputs != "" && a.outputs == b.outputs },
		func(a, b cell) bool {
			return a.kind == b.kind && (len(cells) == len(n.cells) || sharesALine(a.source, b.source))
		},
	} {
		for i, c := range cells {
			if at := slices.IndexFunc(spare, func(old cell) bool { return same(c, old) }); at >= 0 && origins[i].json == "" {
				origins[i] = spare[at]
				spare = slices.Delete(spare, at, at+1)
			}
		}
	}
	return origins
}

func sharesALine(a, b string) bool {
	return slices.ContainsFunc(strings.Split(a, "\n"), func(line string) bool { return line != "" && strings.Contains(b, line) })
}

func (n *notebook) storeCell(c, old cell, lead string) (string, error) {
	if c.looksLike(old) {
		return old.json, nil
	}
	if c.outputs != "" && (c.outputs != old.outputs || c.kind != "code") {
		return "", errors.New("the lines that start with " + outputMark + "are outputs: keep all of a cell's below its source, or remove them all")
	}
	members := map[string]json.RawMessage{"metadata": []byte("{}")}
	if old.json != "" {
		_ = json.Unmarshal([]byte(old.json), &members) // it was read before
	} else if n.ids {
		members["id"] = fmt.Appendf(nil, "%q", strings.ToLower(rand.Text()[:8]))
	}
	members["cell_type"] = fmt.Appendf(nil, "%q", c.kind)
	members["source"] = encodeJSON(slices.AppendSeq([]string{}, strings.Lines(c.source)))
	switch {
	case c.kind != "code":
		delete(members, "outputs")
		delete(members, "execution_count")
	case c.outputs == "" && old.outputs != "" || members["outputs"] == nil:
		members["outputs"], members["execution_count"] = []byte("[]"), []byte("null")
		delete(members, "attachments")
	}
	stored := encodeJSON(members)
	if at := strings.LastIndexByte(lead, '\n'); at >= 0 {
		var indented bytes.Buffer
		indent := lead[at+1:]
		_ = json.Indent(&indented, stored, indent, indent[:len(indent)/2]) // cells stand two levels deep
		return strings.ReplaceAll(indented.String(), "\n", lead[:at+1]), nil
	}
	return string(stored), nil
}

// encodeJSON leaves < and > as they are, as Jupyter does.
func encodeJSON[T []string | map[string]json.RawMessage](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // neither type can fail
	return bytes.TrimSpace(out.Bytes())
}
