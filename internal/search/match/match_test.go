package match

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func matchingLines(p *Pattern, text string) (numbers []int) {
	p.NewMatcher().Each([]byte(text), func(l Line) bool {
		numbers = append(numbers, 1+strings.Count(text[:l.Start], "\n"))
		return true
	})
	return numbers
}

func TestLines(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pattern string
		options Options
		text    string
		want    []int
	}{
		{`b`, Options{}, "a\nb\nab", []int{2, 3}},
		{``, Options{}, "a\n\nb\n", []int{1, 2, 3}},
		{`^$`, Options{}, "a\n\nb\n", []int{2}},
		{`^$`, Options{}, "", nil},
		{`a\sb`, Options{}, "a\nb\na b\n", []int{3}},
		{`end$`, Options{}, "end\r\nend \r\nend\rx\n", []int{1}},
		{`\r$`, Options{}, "a\r\nb\n", []int{1}},
		{`café`, Options{}, "caf\xe9\ncafé\ncafe\n", []int{1, 2}},
		{`^ol.$`, Options{}, "ol\xe9\nolé\n", []int{1, 2}},
		{`CAFÉ`, Options{IgnoreCase: true}, "caf\xe9\nCafé\n", []int{1, 2}},
		{`ask`, Options{IgnoreCase: true}, "aſK\nASK\nak\n", []int{1, 2}},
		{`привет`, Options{IgnoreCase: true}, "ПРИВЕТ\nпока\n", []int{1}},
		{`a.b(`, Options{Literal: true}, "axb(\na.b(\n", []int{2}},
		{`id`, Options{Word: true}, "id\nidx\n(id)\néid\n_id\nidx id\n", []int{1, 3, 6}},
		{`-x`, Options{Word: true}, "a -x\na-x\n", []int{1}},
	} {
		p, err := Compile(c.pattern, c.options)
		if err != nil {
			t.Fatal(err)
		}
		if got := matchingLines(p, c.text); !slices.Equal(got, c.want) {
			t.Errorf("%q %+v in %q: lines %v, want %v", c.pattern, c.options, c.text, got, c.want)
		}
	}
}

func TestBadPatternSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{
		`foo(`:     "as a literal",
		`a(?=b)`:   "no lookahead",
		`(?<!a)b`:  "no lookahead",
		`(a)\1`:    "no backreferences",
		`*.go`:     "not a glob",
		`a{2000}`:  "1000 at most",
		`one\ntwo`: "one at a time",
	} {
		if _, err := Compile(pattern, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want advice with %q", pattern, err, want)
		}
	}
}

func TestLiteralsThatPickLines(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{
		`kmalloc`:            "kmalloc",
		`\bfoo\w+_create\(`:  "_create(",
		`read|write`:         "read write",
		`colou?r`:            "colour color",
		`(?i)mutex`:          "mutex",
		`x(abc)+def`:         "abcdef",
		`[A-Z]{5}\d+`:        "",
		`lock|\d`:            "",
		`(get|set)_\w+ = \d`: "get_ set_",
	} {
		p, err := Compile(pattern, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range p.finders {
			got = append(got, string(f.text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: literals %q, want %q", pattern, got, want)
		}
	}
}

func meets(n Need, text string) bool {
	switch {
	case n.Any != nil:
		return slices.ContainsFunc(n.Any, func(n Need) bool { return meets(n, text) })
	case n.All != nil:
		return !slices.ContainsFunc(n.All, func(n Need) bool { return !meets(n, text) })
	case n.Trivial():
		return true
	}
	f := newFinder(n.Literal)
	return f.index([]byte(text)) < len(text)
}

// agreeWithRegexp checks the lines, and that the need is met by each of them.
func agreeWithRegexp(t *testing.T, pattern, text string) {
	t.Helper()
	re, err := regexp.Compile(pattern)
	p, ours := Compile(pattern, Options{})
	if err != nil || ours != nil {
		return
	}
	var want []int
	for i, raw := range slices.Collect(strings.Lines(text)) {
		var decoded []rune
		for rest := raw; rest != ""; {
			r, width := utf8.DecodeRuneInString(rest)
			if width == 1 {
				r = rune(rest[0])
			}
			decoded, rest = append(decoded, r), rest[width:]
		}
		line := string(decoded)
		if re.MatchString(strings.TrimSuffix(line, "\n")) || strings.HasSuffix(line, "\r\n") && re.MatchString(line[:len(line)-2]) {
			want = append(want, i+1)
			if !meets(p.Need, raw) {
				t.Fatalf("%q matches %q, which does not meet %+v", pattern, raw, p.Need)
			}
		}
	}
	if got := matchingLines(p, text); !slices.Equal(got, want) {
		t.Fatalf("%q in %q: lines %v, regexp finds %v", pattern, text, got, want)
	}
}

func randomPattern(r *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "ab", "K", "s", "é", "世", "qz", "_", " ", ".", `\w`, `\s`, `\S`, `\b`, `\B`, "^", "$", "[ab]", "[^a]", `\pL`, "[é世]"}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	forms := []string{"%s%s", "%s%s", "%s%s", "(%s|%s)", "(%s)*%s", "(%s)+%s", "%s(%s)?", "(%s){2,3}%s", "(?i:%s)%s"}
	return fmt.Sprintf(forms[r.IntN(len(forms))], randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1))
}

func TestAgreesWithRegexp(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "a", "b", "ab", "A", "k", "K", "K", "s", "ſ", "é", "É", "\xe9", "世", "qz", "QZ", "_", " ", "\n", "\r\n", "\r"}
	for range 3000 {
		var text strings.Builder
		for range r.IntN(150) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		agreeWithRegexp(t, randomPattern(r, r.IntN(5)), text.String())
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)a+(bc|k)\b`, "AAbc\r\nxak\n")
	f.Add(`^\pL{2}é?$`, "ab\xe9\n")
	f.Fuzz(agreeWithRegexp)
}

func TestPatternWithTooManyStates(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 4))
	text := make([]byte, 150_000)
	for i := range text {
		text[i] = "aeaeaeaeaeaeaeaeaeaeaeaeaeaeaeae"[r.IntN(32)]
		if r.IntN(500) == 0 {
			text[i] = '\n'
		}
	}
	agreeWithRegexp(t, `a[ae]{20}$`, string(text))
}

func TestSkipPassesNoPlaceThatFits(t *testing.T) {
	t.Parallel()
	f := newFinder(Literal{Text: "Needle", Fold: true})
	for name, skip := range map[string]func([]byte, int, *[3]probe) int{"native": skip, "portable": skipWords} {
		for at := range 100 {
			text := slices.Concat(bytes.Repeat([]byte("x"), at), []byte("nEEDLE"), bytes.Repeat([]byte("y"), 40))
			if got := skip(text, len(text)-len(f.text)+1, &f.probes); got != at {
				t.Errorf("%s: stopped at %d, want %d", name, got, at)
			}
		}
	}
}
