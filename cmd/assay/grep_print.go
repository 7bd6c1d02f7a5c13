package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools"
)

// grepPrinter writes hits in ripgrep's form.
type grepPrinter struct {
	*grepFlags
	w        *tools.Workspace
	out      *bufio.Writer // it keeps the first error for Flush
	terminal bool
	// given is the path being searched as the user wrote it, and resolved is where that leads.
	given, resolved string

	found, failed bool
}

func newGrepPrinter(f *grepFlags, w *tools.Workspace) *grepPrinter {
	return &grepPrinter{grepFlags: f, w: w, out: bufio.NewWriterSize(os.Stdout, 64<<10), terminal: isTerminal(os.Stdout)}
}

// begin turns to another path, and returns its absolute form.
func (p *grepPrinter) begin(given string) string {
	p.given, p.resolved = given, fspath.Resolve(p.w.Dirs.Abs(given))
	return p.resolved
}

// name returns an absolute path as it continues the one that the user wrote.
func (p *grepPrinter) name(path string) string {
	const separator = string(filepath.Separator)
	rest := strings.TrimPrefix(strings.TrimPrefix(path, p.resolved), separator)
	if p.given == "" || rest == "" || os.IsPathSeparator(p.given[len(p.given)-1]) {
		return p.given + rest
	}
	return p.given + separator + rest
}

func (p *grepPrinter) line(text string) {
	if p.terminal {
		text = termtext.Clean(text)
	}
	_, _ = p.out.WriteString(text)
	_ = p.out.WriteByte('\n')
}

// print reports whether more files are wanted.
func (p *grepPrinter) print(file search.Scanned, want search.Want) bool {
	if file.Err != nil {
		p.fail(file.Err)
	}
	if file.Hits == 0 {
		return true
	}
	switch name := p.name(file.Path); {
	case p.quiet:
	case want == search.Paths:
		p.line(name)
	case want == search.Counts:
		p.line(name + ":" + strconv.Itoa(file.Hits))
	default:
		p.lines(name, file.Lines)
	}
	p.found = true
	return !p.quiet
}

func (p *grepPrinter) lines(name string, lines []search.Line) {
	for i, line := range lines {
		b := p.out.AvailableBuffer()
		if apart := i == 0 && p.found || i > 0 && line.Number > lines[i-1].Number+1; apart && p.query.Context != (search.Context{}) {
			b = append(b, "--\n"...)
		}
		mark := byte('-')
		if line.Hit {
			mark = ':'
		}
		if b = append(append(b, name...), mark); p.numbers {
			b = append(strconv.AppendInt(b, int64(line.Number), 10), mark)
		}
		_, _ = p.out.Write(append(append(b, line.Text...), '\n'))
	}
}

func (p *grepPrinter) fail(err error) { p.failed = trouble(err) != nil }

func (p *grepPrinter) finish() error {
	switch err := p.out.Flush(); {
	case err != nil:
		return err
	case p.failed && (!p.quiet || !p.found):
		return exitTrouble
	case !p.found:
		return exitNoHits
	}
	return nil
}
