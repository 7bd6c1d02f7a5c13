package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const poolSource = `package pool

// Evict drops the idle connections.
func Evict(p *Pool) {
	p.idle = nil
}
`

func newSearchWorld(t *testing.T) *world {
	w := newWorld(t)
	w.write(".gitignore", "out/\n")
	w.write("main.go", "package main\n\nfunc main() {\n\tpool.Evict(p)\n}\n")
	w.write("pool/pool.go", poolSource)
	w.write("out/built.js", "onlyBuilt()\n")
	w.write(".env", "Evict=private-value\n")
	w.write("deploy.txt", "-----BEGIN RSA PRIVATE"+" KEY-----\nEvict\n")
	return w
}

func TestSearchCommand(t *testing.T) {
	w := newSearchWorld(t)
	w.flags = nil
	const want = `{"path":"pool/pool.go","start":3,"end":6,"text":"// Evict drops the idle connections.\nfunc Evict(p *Pool) {\n\tp.idle = nil\n}"}` + "\n"
	if o := w.run("search", "--json", "--limit", "1", "where are idle connections dropped").exits(0); o.stdout != want {
		t.Errorf("got %s", o.stdout)
	}
	lacks(t, w.run("search", "Evict").exits(0).says("pool/pool.go:3-6 [in Evict 3-6]\n3:// Evict", "Also:\nmain.go:4 [in main 3-5] pool.Evict(p)").stdout, ".env", "deploy.txt")
	w.run("search", "--json", "Evict").exits(0).says(`{"path":"main.go","start":4,"end":4,"text":"\tpool.Evict(p)","pointer":true}`)
	w.run("search", "zebra\nidle connections").exits(0).says("pool/pool.go:3-6")
	w.run("search", "zebra").exits(0).says("No hits.")
	w.run("search").exits(1).says("no words")
	w.run("search", "--path", "nowhere", "x").exits(1).says("nowhere does not exist")

	below := w.bare("search", "--json", "Evict")
	below.Dir = w.path("pool")
	lacks(t, w.start(below).wait().exits(0).says(`"path":"pool.go"`).stdout, "main.go")
}

func TestGrepCommand(t *testing.T) {
	w := newSearchWorld(t)
	w.flags = nil
	for _, c := range []struct {
		args, stdout string
		code         int
	}{
		{`-n Evict\(`, "main.go:4:\tpool.Evict(p)\npool/pool.go:4:func Evict(p *Pool) {\n", 0},
		{`-F Evict(p) .`, "./main.go:\tpool.Evict(p)\n", 0},
		{"-n nil pool/pool.go", "pool/pool.go:5:\tp.idle = nil\n", 0},
		{"-il EVICT", "main.go\npool/pool.go\n", 0},
		{"-c Evict pool", "pool/pool.go:2\n", 0},
		{"-l -g !pool Evict", "main.go\n", 0},
		{"-c -e nil -e idle", "pool/pool.go:2\n", 0},
		{"-n -C1 ^package", "main.go:1:package main\nmain.go-2-\n--\npool/pool.go:1:package pool\npool/pool.go-2-\n", 0},
		{"onlyBuilt out", "out/built.js:onlyBuilt()\n", 0},
		{"--files -g *.go", "main.go\npool/pool.go\n", 0},
		{"-q Evict", "", 0},
		{"-w Evic", "", 1},
		{"onlyBuilt", "", 1},
		{"-l nil nowhere pool", "pool/pool.go\n", 2},
		{"(", "", 2},
		{"--nonsense x", "", 2},
		{"-C -1 x", "", 2},
		{"", "", 2},
	} {
		o := w.run(append([]string{"grep"}, strings.Fields(c.args)...)...)
		if o.stdout != c.stdout || o.code != c.code || (o.stderr != "") != (c.code == 2) {
			t.Errorf("grep %s: exit code %d, stdout %q, stderr %q", c.args, o.code, o.stdout, o.stderr)
		}
	}
}

func TestLinesThatSearchesShowCanBeEdited(t *testing.T) {
	w := newSearchWorld(t)
	results := w.task(
		call("search", args{"query": "drop idle connections", "limit": 1}), edit("pool/pool.go", "p.idle = nil", "clear(p.idle)"),
		call("grep", args{"pattern": `pool\.Evict`}), edit("main.go", "Evict(p)", "Evict(nil)"),
		call("grep", args{"pattern": `clear\(`}),
	)
	w.wantFile("pool/pool.go", strings.Replace(poolSource, "p.idle = nil", "clear(p.idle)", 1))
	contains(t, w.read("main.go"), "Evict(nil)")
	contains(t, results[4], "5:\tclear(p.idle)")
}

func TestGrepToolPutsDefinitionsFirstAndSaysWhatIsLeftOut(t *testing.T) {
	results := newSearchWorld(t).task(call("grep", args{"pattern": `Evict\(`}), call("grep", args{"pattern": "Evict", "glob": "*.go", "limit": 1}))
	if want := "pool/pool.go\n[in Evict 3-6]\n4:func Evict(p *Pool) {\nmain.go\n[in main 3-5]\n4:\tpool.Evict(p)"; results[0] != want {
		t.Errorf("got:\n%s", results[0])
	}
	contains(t, results[1], "4:func Evict", "[1 of 3 hits in 2 files")
}

func TestMissesSayWhatWouldHaveMatched(t *testing.T) {
	results := newSearchWorld(t).task(together(
		call("grep", args{"pattern": "IDLE"}), call("grep", args{"pattern": "main() {"}), call("grep", args{"pattern": "onlyBuilt"}),
		call("grep", args{"pattern": "x(?=y)"}), call("find", args{"pattern": "POOL.go"}), call("search", args{"query": "=>"}),
	))
	for i, want := range []string{"ignore_case=true: 2 hits", "literal=true: 1 hit", "out/built.js", "no lookahead", "pool/pool.go", "with grep"} {
		contains(t, results[i], want)
	}
}

func TestHitInAHugeLineIsCut(t *testing.T) {
	w := newSearchWorld(t)
	half := strings.Repeat("x=1;", 3<<17)
	w.write("bundle.js", half+"needle();"+half+"\nneedle(2)\n")
	results := w.task(together(call("grep", args{"pattern": "needle"}), call("search", args{"query": "needle"})))
	for _, result := range results {
		if contains(t, result, "x=1;needle();x=1", fmt.Sprintf("cut from a line of %d bytes", 2*len(half)+9)); len(result) > 1000 {
			t.Errorf("the result has %d bytes", len(result))
		}
	}
	contains(t, results[0], "2:needle(2)")
}
