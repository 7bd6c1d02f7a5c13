package search

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assay-agent/assay/internal/search/searchtest"
)

func TestEncodingsAndLineEnds(t *testing.T) {
	const text = "first\ncafé needle\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	files := searchtest.New(t, map[string]string{
		"16be": big, "16le": little, "bom": "\ufeffcafé needle", "crlf": "first\r\ncafé needle\r\n", "latin1": "caf\xe9 needle\n",
		"binary": "\x00\ncafé needle\n", "empty": "",
	})
	eachMode(t, Options{Root: files.Root}, func(t *testing.T, e *Engine) {
		for _, pattern := range []string{"needle", "café", "(?i)CAFÉ", "^caf. needle$", "é"} {
			wantHits(t, e, pattern, "16be:2:café needle", "16le:2:café needle", "bom:1:café needle", "crlf:2:café needle\r", "latin1:1:caf\xe9 needle")
		}
		if regions := ranked(t, e, "needle"); len(regions) != 5 {
			t.Errorf("got the regions %v, want one in each text", regions)
		}
	})
}

func TestLongLineHidesNothing(t *testing.T) {
	half := strings.Repeat("x = 1; ", 1<<20*3/2/7+1)
	files := searchtest.New(t, map[string]string{"a.js": "top\n" + half + "needle " + half + "\nneedle below\n"})
	eachMode(t, Options{Root: files.Root}, func(t *testing.T, e *Engine) {
		wantHits(t, e, "needle", "a.js:2:"+half+"needle "+half, "a.js:3:needle below")
		if regions := ranked(t, e, "below"); len(regions) != 1 {
			t.Errorf("got the regions %v, want one", regions)
		}
	})
}

func TestContextCrossesBlocks(t *testing.T) {
	const line = "0123456\n"
	for shift := -2; shift <= 2; shift++ {
		files := searchtest.New(t, map[string]string{"a": strings.Repeat(line, scanBlock/len(line)+shift) + "before_\nneedle_\nafter__\n" + line})
		got := strings.Join(hits(t, open(t, Options{Root: files.Root}), Query{Pattern: "needle", Context: Context{Before: 1, After: 1}}), " ")
		if n := scanBlock/len(line) + shift; got != fmt.Sprintf("a:%d:before_ a:%d:needle_ a:%d:after__", n+1, n+2, n+3) {
			t.Errorf("after %d lines: %s", n, got)
		}
	}
}
