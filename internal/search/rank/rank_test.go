package rank

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// texts is a corpus in memory.
type texts map[string]string

func (c texts) Read(path string) ([]byte, error) { return []byte(c[path]), nil }

func (c texts) Match(_ context.Context, q *Query) (m Matches, err error) {
	counter := q.NewCounter()
	m.Holders = make([]int, len(q.Terms))
	for path, text := range c {
		m.Files, m.Bytes = m.Files+1, m.Bytes+int64(len(text))
		if uses := make([]uint8, len(q.Terms)); counter.Estimate(path, []byte(text), uses) {
			m.Add(Doc{Path: path, Size: int64(len(text)), Uses: uses, Rough: true})
		}
	}
	return m, nil
}

func (c texts) search(t *testing.T, query string) []Region {
	t.Helper()
	result, err := Search(t.Context(), c, query, 10, 5000)
	if err != nil {
		t.Fatal(err)
	}
	return result.Regions
}

// Each case has two files. Ties go to the first path, which is never the answer.
func TestWhatRanksFirst(t *testing.T) {
	const retry = "func wait() {\n\t// retry with backoff\n}\n"
	story := strings.Repeat("Hello, I am sorry if this has been asked before, but I could not see it anywhere. ", 5)
	for _, c := range []struct{ rule, query, loser, loserText, winner, winnerText string }{
		{"a definition", "openFile", "a.go", "func f() {\n\topenFile(openFile())\n}\n", "b.go", "func openFile() {}\n"},
		{"a definition, asked in words", "where is spawn defined?", "a.c", "#if defined(spawn)\n#endif\n", "b.c", "void spawn() {}\n"},
		{"code over imports", "retry", "a.go", "import retry\n", "b.go", "x(retry, 1)\n"},
		{"the exact name", "Session", "a.py", "def session():\n  pass\n", "b.py", "def Session():\n  pass\n"},
		{"the named owner", "Pool.Close", "a.go", "func (c Conn) Close(p Pool) {}\n", "b.go", "func (p Pool) Close(c Conn) {}\n"},
		{"words of a name", "how are cookies parsed", "a.js", "// how are you\n", "b.js", "parseCookie()\n"},
		{"words joined", "thread pool", "a.c", "other();\n", "b.c", "threadpool();\n"},
		{"a word cut short", "authentication", "a.c", "author();\n", "b.c", "auth();\n"},
		{"initials", "write ahead log", "a.c", "write();\n", "wal.c", "write();\n"},
		{"a contraction", "context", "a.c", "context();\n", "ctx.c", "context();\n"},
		{"the same form", "timers", "a.c", "time();\n", "b.c", "timer();\n"},
		{"a copied message", "could not open the lock", "a.c", "e(\"the lock could not open\");\n", "b.c", "e(\"could not open the lock\");\n"},
		{"the file's name", "retry", "a.go", retry, "retry.go", retry},
		{"code over tests", "retry", "a_test.go", retry, "b.go", retry},
		{"code over docs", "retry", "a.md", retry, "b.go", retry},
		{"code over vendored code", "retry", "a/vendor/b.go", retry, "b.go", retry},
		{"tests if asked for", "tests of retry", "a.go", retry, "b_test.go", retry},
		{"a port if asked for", "retry on windows", "a.go", retry, "b_windows.go", retry},
		{"code if tests are the subject", "retry hangs when test runs fail", "a_test.go", retry, "b.go", retry},
		{"the newer version", "retry", "v1/a.go", retry, "v2/a.go", retry},
		{"the newer by number", "retry", "a/v10/a.go", retry + "\n", "a/v11/a.go", retry + "\n"},
		{"the code that v1 was left behind by", "retry", "lib/v1/a.go", retry + retry, "lib/a.go", retry},
		{"code over its interface", "retry", "a.java", "interface A {\n  void retry();\n}\n", "b.java", "class B {\n  void retry() {\n    a();\n    b();\n  }\n}\n"},
		{"the file that others serve", "retry", "a_retry.go", retry, "retry.go", retry},
		{"the subject that comes first", "retry of a request", "request.go", "// retry request\n", "retry.go", "// retry request\n"},
		{"the nearer file", "retry", "a/b/c.go", retry, "b.go", retry},
		{"a name that ends as a word might", "readAt", "a.go", "x.read()\n", "b.go", "x.readAt()\n"},
		{"the newer by its minor number", "retry", "v1.1/a.go", retry, "v1.10/a.go", retry},
		{"a release over its beta", "retry", "v1beta1/a.go", retry + retry, "v1/a.go", retry},
		{"an older version that a story names", "retry\n" + story + "\nonly in v2", "v10/a.go", retry, "v2/a.go", retry},
		{"the one path in a story", "retry\n" + story + "\nsee lib/b.go", "retry.go", retry, "lib/b.go", "x()\n"},
		{"the one name in a story", "retry\n" + story + "\nafter isTrusted()", "a.go", retry, "b.go", "func isTrusted() {}\n"},
		{"a path with a blank", "retry at My Lib/x.go:1", "retry.go", retry, "My Lib/x.go", "x()\n"},
		{"a path with brackets", "retry at app/[id]/x.go:1", "app/x.go", retry, "app/[id]/x.go", "x()\n"},
		{"a hidden file", "retry in .lint.js", "retry.go", retry, ".lint.js", "x()\n"},
		{"the innermost frame, whatever the words", "retry\n\tat b.go:1\n\tat retry.go:2", "retry.go", retry, "b.go", "x()\n"},
		{"an older version if asked for", "v2 retry", "v10/v2.go", retry, "v2/v2.go", retry},
		{"a late name", story + "It fails in reconcile_ledger", "a.py", "def sorry():\n  pass\n", "b.py", "def reconcile_ledger():\n  pass\n"},
		{"a late word", "retry\n" + story + "\nledger", "a.go", retry + "// x\n", "b.go", retry + "// ledger\n"},
		{"the first phrasing", "ledger\naccount", "a.c", "account();\n", "b.c", "ledger();\n"},
		{"a second phrasing", "zebra\naccount", "a.c", "other();\n", "b.c", "account();\n"},
		{"a named file", "string index out of range at util/fmt.py:2", "a/index_range.py", "def string_index():\n  raise E('string index out of range')\n", "util/fmt.py", "def f(n):\n  return n[0]\n"},
		{"a named test", "retry in b_test.go", "a.go", retry, "b_test.go", retry},
		{"a path from Windows", `retry at C:\src\b\x.go:2`, "a/b/x/retry.go", retry, "b/x.go", retry},
		{"the innermost frame", "panic: oh\n\t/ci/b.go:2 +0x1\n\t/ci/a.go:2 +0x2", "a.go", retry, "b.go", retry},
		{"Python's innermost frame", "Traceback (most recent call last):\n  File \"/x/aa.py\", line 1, in f\n  File \"/x/bb.py\", line 1, in f\nKeyError", "aa.py", "x = 1\n", "bb.py", "x = 1\n"},
		{"the error after a trace", "Traceback (most recent call last):\n  File \"<stdin>\"\nLedgerError: unbalanced", "a/traceback.py", "def most_recent_call():\n  pass\n", "b.py", "raise LedgerError('unbalanced')\n"},
		{"the line after a banner", "=== test session starts ===\nunbalanced ledger", "a/session.py", "def start_session():\n  pass\n", "b.py", "ledger.unbalanced()\n"},
		{"a message in a story", "it broke\n" + story + "\ncould not open the lock", "a.c", "e(\"the lock could not open\");\n", "b.c", "e(\"could not open the lock\");\n"},
		{"text without spaces", "配置文件", "a.txt", "文章\n", "b.txt", "读取配置文件。\n"},
		{"any letter case", "ÜBER", "a.txt", "uber\n", "b.txt", "“über”\n"},
	} {
		regions := texts{c.loser: c.loserText, c.winner: c.winnerText}.search(t, c.query)
		if len(regions) == 0 || regions[0].Path != c.winner {
			t.Errorf("%s: %q finds %+v", c.rule, c.query, regions)
		}
	}
}

func TestFormsOfAWordShareARoot(t *testing.T) {
	var roots []string
	for _, forms := range []string{
		"route routes routed routing router", "retry retries retried retrying", "serialize serializer serialization serializable",
		"register registered registration registry", "validate validation validator valid", "config configure configuration",
		"cookie cookies", "class classes", "map mapped mapping", "key keys", "status statuses", "process processes processing",
	} {
		words := strings.Fields(forms)
		want := string(root([]byte(words[0])))
		for _, word := range words {
			if got := string(root([]byte(word))); got != want || slices.Contains(roots, got) {
				t.Errorf("the root of %s is %s, and that of %s is %s", word, got, words[0], want)
			}
		}
		roots = append(roots, want)
	}
}

func TestSplit(t *testing.T) {
	var s splitter
	for id, want := range map[string]string{
		"HTTPServer": "[http server]", "uv__fs_open": "[uv fs open]", "parseURLs": "[parse urls]", "Utf8Reader": "[utf8 reader]", "MAX_SIZE": "[max size]", "__": "[]",
	} {
		if words, _ := s.split([]byte(id)); fmt.Sprintf("%s", words) != want {
			t.Errorf("%s has the words %s, want %s", id, words, want)
		}
	}
}

func TestSmallDefinitionIsShownWhole(t *testing.T) {
	r := texts{"a.go": "package a\r\n\r\n// Sum adds.\r\nfunc Sum() {\r\n\tx++\r\n}\r\n\r\nfunc other() {}\r\n"}.search(t, "Sum")[0]
	if r.Start != 3 || r.End() != 6 || r.In.Name != "Sum" || r.Lines[0].Text != "// Sum adds." {
		t.Errorf("got %+v", r)
	}
}

func TestLongDefinitionsAreTrimmedToTheirHitsAndTheBudget(t *testing.T) {
	filler := strings.Repeat("\tunrelated(work, goes, on, and, on, for, a, long, while)\n", 100)
	corpus := texts{}
	for i := range 20 {
		corpus[fmt.Sprintf("f%d.go", i)] = "func f() {\n" + filler + "\tevictOldest()\n" + filler + "}\n"
	}
	regions, size := corpus.search(t, "evict the oldest"), 0
	for _, r := range regions {
		if r.Start > 102 || r.End() < 102 || r.In.Name != "f" {
			t.Errorf("lines %d-%d of %s lack the hit on line 102", r.Start, r.End(), r.In.Name)
		}
		for _, line := range r.Lines {
			size += len(line.Text)
		}
	}
	if len(regions) != 10 || size > 5000 {
		t.Errorf("got %d regions of %d bytes", len(regions), size)
	}
}

// function returns a Python function of so many lines of code, which no other has.
func function(name, docstring string, lines int) string {
	text := "def " + name + "():\n" + docstring
	for i := range lines {
		text += fmt.Sprintf("    step%d = run(%q, %d)\n", i, strings.ToUpper(name[:1])+name[len(name)-1:], i)
	}
	return text
}

func TestBestDefinitionsAreWholeAndTheRestPointers(t *testing.T) {
	corpus := texts{}
	for i := range 10 {
		corpus[fmt.Sprintf("f%d.py", i)] = function(fmt.Sprint("evict_", i), "", 50)
	}
	regions := corpus.search(t, "evict")
	for _, r := range regions[:2] {
		if r.Pointer || r.Start != 1 || r.End() != 51 {
			t.Errorf("%s has lines %d-%d, want all 51", r.Path, r.Start, r.End())
		}
	}
	if last := regions[9]; !last.Pointer || len(last.Lines) != 1 || last.Lines[0].Text != "def evict_9():" {
		t.Errorf("the last region is %+v", last)
	}
}

func TestLongCommentsGiveWayToCode(t *testing.T) {
	docstring := "    \"\"\"Evicts.\n" + strings.Repeat("    This goes on at length about one thing and another.\n", 150) + "    \"\"\"\n"
	if r := (texts{"a.py": function("evict", docstring, 20)}).search(t, "evict")[0]; r.Start != 154 || r.End() != 173 {
		t.Errorf("got lines %d-%d, want the code, 154-173", r.Start, r.End())
	}
}

func TestNearCopiesAreShownOnce(t *testing.T) {
	body := function("evict", "", 10)
	regions := texts{"a.py": body, "b.py": strings.Replace(body, "step3", "other", 1)}.search(t, "evict")
	if len(regions) != 2 || regions[0].Pointer || !regions[1].Pointer || regions[1].Like != (Place{"a.py", 1}) {
		t.Errorf("got %+v", regions)
	}
}

func TestNamedLineIsShown(t *testing.T) {
	r := texts{"a.py": function("evict", "", 5) + function("other", "", 400)}.search(t, "evict fails at a.py:300")[0]
	if r.Start > 300 || r.End() < 300 {
		t.Errorf("got lines %d-%d", r.Start, r.End())
	}
}

func TestRegionsDoNotOverlap(t *testing.T) {
	text := "def evict():\n    evict_one()\n    def evict_inner():\n        evict()\n    evict_two()\nclass Evict:\n    def evict(self):\n        pass\n    evict_all = 1\n"
	shown := map[int]bool{}
	for _, r := range (texts{"a.py": text}).search(t, "evict") {
		for n := r.Start; n <= r.End(); n++ {
			if shown[n] {
				t.Errorf("line %d is shown twice", n)
			}
			shown[n] = true
		}
	}
}

func TestDefinitionIsFoundAmongMoreUsersThanAreRead(t *testing.T) {
	corpus := texts{"z.go": "func Evict() {}\n"}
	for i := range 5 * shortlistFiles {
		corpus[fmt.Sprintf("f%d.go", i)] = "Evict(Evict)\n"
	}
	if r := corpus.search(t, "Evict")[0]; r.Path != "z.go" {
		t.Errorf("got %s", r.Path)
	}
}

func TestHugeQueryKeepsItsNamesAndCountsWhatItDrops(t *testing.T) {
	query := "a log\n"
	for i := range 2 * maxTerms {
		query += fmt.Sprintf("word%dx ", i)
	}
	result, err := Search(t.Context(), texts{"a.go": "evictOldest()\n"}, query+"evictOldest", 10, 5000)
	if err != nil || len(result.Regions) != 1 || result.UnusedWords < maxTerms {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestQueryWithoutWords(t *testing.T) {
	for _, query := range []string{"", " ", "=> *", "___"} {
		if _, err := Search(t.Context(), texts{"a": "x"}, query, 1, 100); !errors.Is(err, ErrNoWords) {
			t.Errorf("%q: %v", query, err)
		}
	}
}

// The scanner must find what splitting each identifier finds, wherever its blocks end.
func TestScannerAgreesWithSplitting(t *testing.T) {
	q := parseQuery("x io readAt HTTPServer parse URLs utf8 über write ahead log")
	pieces := strings.Fields("x X io IO read Read reading At at HTTP http Server SERVER URLs URL s parsers utf8 Utf8 wal w a l 0 7 _ __ über “ 配")
	pieces = append(pieces, " ", " ", " ", "\n", ".", "@[`{/:", strings.Repeat("ab_", 18))
	random, quick, slow := rand.New(rand.NewPCG(1, 2)), q.NewCounter(), &scanner{query: q}
	found := func(hits []hit) (places []string) {
		for _, h := range hits {
			places = append(places, fmt.Sprint(h.term, h.at, h.whole))
		}
		slices.Sort(places)
		return places
	}
	for i := range 2000 {
		var text []byte
		for range random.IntN(80) {
			if piece := pieces[random.IntN(len(pieces))]; i%4 == 0 || piece[0] < utf8.RuneSelf {
				text = append(text, piece...)
			}
		}
		slow.hits = nil
		slow.scanSlowly(text, 0)
		if got, want := found(quick.scan(text)), found(slow.hits); !slices.Equal(got, want) {
			t.Fatalf("in %q it finds %v, want %v", text, got, want)
		}
	}
}

func TestEveryProcessorClassifiesAlike(t *testing.T) {
	q, random := parseQuery("a be see Delta x9"), rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var b block
		for i := range b {
			b[i] = byte(random.IntN(256))
		}
		copy(b[random.IntN(blockSize):], " be_seeDELTAs a")
		var got, want classes
		classify(&b, &q.sieve, &got)
		classifyBytes(&b, &q.sieve, &want)
		inWords := want.upper | want.lower | want.digit
		for i := range want.pass { // only where a word starts, and the next bytes are ASCII
			starts := b.wordStarts(&want, inWords, inWords|want.underscore) &^ (want.wide>>1 | want.wide>>2 | 3<<62)
			got.pass[i], want.pass[i] = got.pass[i]&starts, want.pass[i]&starts
		}
		if got != want {
			t.Fatalf("%q has the classes %x, want %x", b, got, want)
		}
	}
}

// FuzzSearch checks that a scan learns of a file what an index would have
// stored, and that regions are what the file has under their numbers.
func FuzzSearch(f *testing.F) {
	f.Add("parse HTTPHeaders", "src/http/headers.rs", "/// Parses.\npub struct HTTPHeaders {}\nfn parse_header() {}\n")
	f.Add("the index", "index/mod.py", "class Index:\n  def x(self): pass")
	f.Add("write ahead log, x", "a", "w_a_l wa_l WAL myWal awal éwal wal_é __wal x")
	f.Add("go\nsee a/b_c.go:1 and readAll()", "a/b_c.go", "func go() { read_all(GO) }")
	f.Add("a b c d", "x.c", "/* a */ struct a {\n};\nstruct b *c(void) {\n}\n// d\nint d = 1;\n")
	f.Add("a", "x.c", "struct a\nb *c")
	f.Add("a", "x.js", "class B {\n  * a() {}\n}\n")
	f.Add("notes", "notes.md", "\n")
	f.Add("é 配置", "a", "caf\xe9 é\r\n配置")
	f.Fuzz(func(t *testing.T, query, path, text string) {
		q := parseQuery(query)
		scanned, stored := make([]uint8, len(q.Terms)), make([]uint8, len(q.Terms))
		q.NewCounter().Estimate(path, []byte(text), scanned)
		q.NewCounter().refine(path, []byte(text), scanned)
		NewTermer().Terms(path, []byte(text), func(term Term, use uint8) {
			if i, ok := q.index[term]; ok {
				stored[i] = use
			}
		})
		if !slices.Equal(scanned, stored) {
			t.Errorf("a scan finds %v, and an index has %v", scanned, stored)
		}
		q.NewCounter().Estimate(path, []byte(text), scanned)
		for i := range stored {
			if stored[i]&^scanned[i] != 0 {
				t.Errorf("the estimate %v is below %v", scanned, stored)
			}
		}
		result, _ := Search(t.Context(), texts{path: text}, query, 10, 500)
		lines := strings.Split(text, "\n")
		for _, r := range result.Regions {
			for i, line := range r.Lines {
				if want := strings.TrimSuffix(lines[r.Start+i-1], "\r"); line.Text != want || line.At > len(want) {
					t.Errorf("line %d is %+v, want %q", r.Start+i, line, want)
				}
			}
		}
	})
}
