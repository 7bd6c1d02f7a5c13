// Package pdftext gets the text of a PDF.
package pdftext

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/ledongthuc/pdf"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// Signature is how a PDF starts.
const Signature = "%PDF-"

// A damaged file can lead the parser in circles, reading all the while. These
// bound one page's work, and that of all pages.
const (
	readsAPage = 50_000
	patience   = 20 * time.Second
)

// ErrUnreadable is the error for a file that yields no text. It reads on from the file's name.
var ErrUnreadable = errors.New("is a PDF whose text cannot be read: it may be a scan, locked or damaged")

// Lines returns the text's lines, with a heading for each page. It stops after
// the page that brings it to enough of them, and says whether there are more.
func Lines(ctx context.Context, file io.ReaderAt, size int64, enough int) (lines []string, more bool, _ error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	source := &boundedReader{ReaderAt: file, ctx: limited}
	hasText, known := false, fonts{}
	// The parser panics at what it cannot read.
	_ = parallel.Catch(func() error {
		document, err := pdf.NewReader(source, size)
		for n := 1; err == nil && n <= document.NumPage() && limited.Err() == nil; n++ {
			more = hasText && len(lines) >= enough
			if more {
				break
			}
			source.reads = 0
			page := []string{"[its text cannot be read]"}
			_ = parallel.Catch(func() error {
				page = linesOf(charactersOf(document.Page(n), known))
				hasText = hasText || page != nil
				return nil
			})
			lines = append(append(lines, fmt.Sprintf("[page %d of %d]", n, document.NumPage())), page...)
		}
		return err
	})
	if ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	if !hasText {
		return nil, false, ErrUnreadable
	}
	if limited.Err() != nil {
		lines = append(lines, "[the other pages took too long to read]")
	}
	return lines, more, nil
}

// linesOf joins characters, in the order in which they are drawn. A PDF has
// neither lines nor spaces, only places.
func linesOf(characters []pdf.Text) (lines []string) {
	var line strings.Builder
	end := func() {
		if text := strings.TrimSpace(line.String()); text != "" {
			lines = append(lines, text)
		}
		line.Reset()
	}
	var last pdf.Text
	for _, c := range characters {
		em := max(math.Abs(c.FontSize), 1)
		if math.Abs(c.Y-last.Y) > em/2 {
			end()
		} else if math.Abs(c.X-last.X-last.W) > em/7 && c.S != " " && last.S != " " {
			line.WriteByte(' ')
		}
		line.WriteString(c.S)
		last = c
	}
	end()
	return lines
}

type boundedReader struct {
	io.ReaderAt
	ctx   context.Context
	reads int
}

func (b *boundedReader) ReadAt(p []byte, offset int64) (int, error) {
	b.reads++
	if b.reads > readsAPage || b.ctx.Err() != nil {
		return 0, ErrUnreadable
	}
	return b.ReaderAt.ReadAt(p, offset)
}
