package shell

import (
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

func TestDataIsNeverFolded(t *testing.T) {
	for line, want := range map[string]bool{
		"go test ./...": true, "cd x && pytest -v 2>&1 | tail -200": true, "go test $(cat list)": true, "env A=1 npm test": true,
		"git stash && sed -i s/a/b/ x && python3 -m pytest": true, `while read l; do echo "$l"; done < log`: false, `python3 -c "print(log)"`: false,
		"cat test.log": false, "cd x && /bin/cat test.log | head": false, "pytest -v | grep PASSED": false, "git show": false,
		"go test; tail log": false, "sudo cat log": false, `bash -c "cat log"`: false, "docker logs ci": false, "if (": false,
	} {
		if _, got := workOf(line); got != want {
			t.Errorf("%s: foldable is %v", line, got)
		}
	}
}

func TestFailuresInsidePipes(t *testing.T) {
	t.Parallel()
	box := sandbox.New(func() sandbox.Policy { return sandbox.Policy{Env: os.Environ()} })
	defer box.Close()
	runner := NewRunner(Options{Sandbox: box, Env: os.Environ(), OutputDir: t.TempDir()})
	defer runner.Close()
	if runner.Name() != "bash" {
		t.Skip("it needs bash")
	}
	for _, c := range []struct {
		line, output, piped string
		code                int
	}{
		{"false test | cat", "", "false test: 1", 0},
		{"(printf x; exit 3) 2>&1 | cat >&2 && echo y; echo $?", "xy\n0\n", "(…): 3", 0},
		{"yes | head -1 # enough", "y\n", "", 0},
		{"true | false || exit 7", "", "", 7},
		{"cat <<E | cat\na\nE", "a\n", "", 0},
		{"false | true; echo ${PIPESTATUS[0]}", "1\n", "", 0},
	} {
		r, err := runner.Run(t.Context(), Command{Line: c.line, Dir: t.TempDir(), Env: os.Environ(), Profile: sandbox.Unconfined})
		if err != nil || r.Output != c.output || strings.Join(r.Piped, ", ") != c.piped || r.Code != c.code {
			t.Errorf("%s: got %+v, %v", c.line, r, err)
		}
	}
}
