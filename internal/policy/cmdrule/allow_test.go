package cmdrule

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func prefixes(t *testing.T, texts ...string) (list []Prefix) {
	t.Helper()
	for _, text := range texts {
		prefix, err := ParsePrefix(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, prefix)
	}
	return list
}

func judge(line string) Verdict { return new(Rules).Check(Parse(line), project{}) }

var local = Scope{Enter: filepath.IsLocal, Write: filepath.IsLocal}

func TestAllowed(t *testing.T) {
	t.Parallel()
	allowed := prefixes(t, "git status", "head", "make test", "git push", "go test *", "rm -r tmp", "sudo apt", "find")
	for want, lines := range map[bool][]string{
		true: {
			`git status`, `git  "status" -s`, `cd sub && git status | head`, `export A=1 && make test`, `A=1 make test V=1`, `set -euo pipefail; make test || true`,
			`timeout 60 make test`, `time env A=1 nice make test`, `bash -c 'make test'`, `make test > out.log 2>&1`, `make test 2>/dev/null`, `head $(git status)`,
			`for d in a b; do make test D=$d; done`, `go test ./...`, `git push origin`, `rm -r tmp`, `sudo apt update`, `find . -name x`,
		},
		false: {
			``, `cd sub`, `export A=1`, `git`, `git stash`, `git statuses`, `make tests`, `./make test`, `/tmp/timeout 1 make test`, `git -c a=b status`, `git $x`,
			`export A=1 && touch x`, `make test; touch x`, `make test & touch x`, `git status | sh`, `head $(touch x)`, "head `touch x`", `head <(touch x)`,
			`git() { touch x; }; git status`, `bash -c 'make test; touch x'`, `bash -c "make test $x"`, `xargs make test`, `sudo make test`, `echo hi && make test`,
			`PATH=. git status`, `export GIT_PAGER=x; git status`, `env LD_PRELOAD=x head`, `for PATH in .; do head; done`, `declare -n a=b; head`,
			`c=touch; true || c=git; $c status`, `a='b[$(touch x)]'; head $((a))`, `head ${a@P}`, `head ${!a}`,
			`git status > ../x`, `git status > ~/x`, `git status >& /x`, `git status > $x`, `cd .. && make test`, `cd && make test`, `cd "$x" && make test`, `head < /dev/tcp/host/1`,
			`git push --force`, `rm -r src`, `rm -r tmp src`, `rm -r tmp -f`, `find . -delete`, `find . -exec touch {} +`, `make test "`,
		},
	} {
		for _, line := range lines {
			if got := judge(line).Allowed(allowed, local).Covered; got != want {
				t.Errorf("%q: covered is %v", line, got)
			}
		}
	}
}

func TestFiltersOpenNoFile(t *testing.T) {
	t.Parallel()
	scope := local
	scope.Filters = true
	for rest, want := range map[string]bool{
		"2>&1 | tail -n 20": true, "| grep -i error | wc -l": true, `; echo "exit $?"`: true,
		"; cat ~/.npmrc": false, "; head -5 .npmrc": false, "| grep -r token": false, "; grep token .npmrc": false, "; cat < /etc/passwd": false,
	} {
		if got := judge("npm install "+rest).Allowed(prefixes(t, "npm install"), scope).Covered; got != want {
			t.Errorf("%q: covered is %v", rest, got)
		}
	}
}

func TestOfferedPrefixes(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`export A=1 && make test`:           "make test",
		`cd web && npm install left-pad`:    "npm install",
		`npm run build -- --watch`:          "npm run build",
		`python -m pytest -x`:               "python -m pytest",
		`timeout 9 go vet ./... && go vet`:  "go vet",
		`cargo build && cargo test --lib`:   "cargo build, cargo test",
		`git -C sub log`:                    "git -C sub log",
		`python -c 'print(1)'`:              "python -c 'print(1)'",
		`uv run --with x pytest`:            "uv run --with x pytest",
		`pytest`:                            "pytest",
		`rm -r a b`:                         "rm -r a b",
		`cat x | python3`:                   "",
		`git`:                               "",
		`$tool run`:                         "",
		`PATH=. make test`:                  "",
		`make test > /elsewhere/output.log`: "",
	} {
		if got := strings.Join(judge(line).Allowed(nil, local).Missing, ", "); got != want {
			t.Errorf("%q: offered %q, want %q", line, got, want)
		}
	}
}

func TestRisksAllowed(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]bool{
		"rm -r tmp && ls": true, "nice git reset --hard HEAD": true, "rm -r tmp; rm -r src": false, "sudo rm -r tmp": false, "cd / && rm -r tmp": false,
	} {
		if got := judge(line).RisksAllowed(prefixes(t, "rm -r tmp", "git reset --hard"), local); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}

func TestBadPrefixes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "a && b", "a | b", "a > b", "$x", "a 'b", "Bash(npm test:*)"} {
		if _, err := ParsePrefix(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBareRulesAreSplitAsBashWouldSplitThem(t *testing.T) {
	t.Parallel()
	words := strings.Fields("git push -f rm -r . env sudo bash -c eval done export let time cd xargs find -exec é a:b ./x 2 npx")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := strings.Repeat(" ", random.IntN(2))
		for range 1 + random.IntN(4) {
			text += words[random.IntN(len(words))] + " "
		}
		if got, want := parseRule(text), Parse(text); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

func TestARuleMayHaveANoBreakSpace(t *testing.T) {
	t.Parallel()
	if prefix, err := ParsePrefix("make\u00a0test"); err != nil || !slices.Equal(prefix.words, []string{"make", "test"}) {
		t.Errorf("got %q, %v", prefix.words, err)
	}
}
