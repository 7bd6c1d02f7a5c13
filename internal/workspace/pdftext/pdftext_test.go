package pdftext

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// document returns a PDF of one page. Its font F is object 5, and more objects may follow.
func document(content string, font ...string) *strings.Reader {
	objects := append([]string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>", stream(content)}, font...)
	text, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(text))
		text += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return strings.NewReader(fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", text, table, len(objects)+1, len(text)))
}

func stream(content string) string {
	return fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content)
}

type countingReader struct {
	io.ReaderAt
	reads int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.reads++
	return c.ReaderAt.ReadAt(p, offset)
}

// TeX writes gaps for spaces, and has a letter where ASCII has its line feed.
func TestAFontIsReadOnce(t *testing.T) {
	const rows = 200
	file := document("BT"+strings.Repeat(" /F 10 Tf 0 -12 Td [(a)20(b)-300(a)]TJ", rows)+" ET",
		"<</FirstChar 97/LastChar 98/Widths 6 0 R/Encoding<</Differences[10/Omega]>>>>", "[500 500]")
	source := &countingReader{ReaderAt: file}
	lines, _, err := Lines(t.Context(), source, file.Size(), rows)
	if err != nil || !slices.Equal(lines[1:], slices.Repeat([]string{"ab a"}, rows)) || source.reads > rows/2 {
		t.Errorf("%d reads gave %q (%v)", source.reads, lines, err)
	}
}

// Browsers place each character by itself, so only its width tells where words end.
func TestCodesOfTwoBytesHaveWidths(t *testing.T) {
	file := document("BT /F 10 Tf <0001> Tj 5 0 Td <0002> Tj 7 0 Td <0001> Tj 9 0 Td <0002> Tj ET",
		"<</Encoding/Identity-H/ToUnicode 6 0 R/DescendantFonts[<</W[1[500]2 3 700]>>]>>",
		stream("1 begincodespacerange <0000> <FFFF> endcodespacerange 2 beginbfchar <0001> <0061> <0002> <00E9> endbfchar"))
	if lines, _, err := Lines(t.Context(), file, file.Size(), 9); err != nil || lines[1] != "aéa é" {
		t.Errorf("got %q (%v)", lines, err)
	}
}
