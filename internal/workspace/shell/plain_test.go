//go:build unix

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

func TestOnlyAProgramWithFixedWordsIsPlain(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`cat a.go`: "cat|a.go",
		`  grep -rn 'a b*' "c [d]" x''y "" # why`: "grep|-rn|a b*|c [d]|xy|",
		"git log --format=%h a!b;\n":              "git|log|--format=%h|a!b",
	} {
		if got := strings.Join(plainWords(line, nil), "|"); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for _, line := range []string{
		"", "# a", "ls *.go", "ls a?", "ls [a]", "ls {a,b}", "ls ~", "ls a=~/b", `ls a\ b`, "ls $A", `ls "$A"`, "ls `a`", "ls $'a'", `ls $"a"`, "ls <(a)", "ls @(a)",
		"ls > a", "ls | cat", "ls; ls", "ls &", "! ls", "A=b ls", "A=b", "time ls", "(ls)", "./a", "%1", "echo a", "cd a", "kill 1", "export A", "ls 'a", "ls a\r\n",
	} {
		if words := plainWords(line, nil); words != nil {
			t.Errorf("%q is taken for %q", line, words)
		}
	}
	for _, variable := range []string{"BASH_ENV=a", "BASH_FUNC_ls%%=() { :; }", "SHELLOPTS=xtrace"} {
		if plainWords("ls", []string{variable}) != nil {
			t.Errorf("with %s, ls is plain", variable)
		}
	}
}

func TestAPlainCommandEndsAsItDoesInTheShell(t *testing.T) {
	t.Parallel()
	box := sandbox.New(func() sandbox.Policy { return sandbox.Policy{Env: os.Environ()} })
	defer box.Close()
	runner := NewRunner(Options{Sandbox: box, Env: os.Environ(), OutputDir: t.TempDir()})
	defer runner.Close()
	dir := t.TempDir()
	for name, file := range map[string]struct {
		text string
		mode os.FileMode
	}{
		"bin/show":      {"#!/bin/sh\necho \"$0\" \"$@\"; exit 3", 0o755},
		"bin/headless":  {"echo run by the shell", 0o755},
		"bin/cat":       {"not a program", 0o644},
		"bin/closed":    {"", 0o644},
		"relative/show": {"#!/bin/sh\necho relative", 0o755},
	} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(file.text), file.mode) != nil {
			t.Fatal("cannot write", name)
		}
	}
	for _, first := range []string{"", "relative:"} {
		env := []string{"PATH=" + first + dir + "/bin:" + os.Getenv("PATH")}
		for _, line := range []string{"show 'a  b' c", "headless", "cat bin/cat", "closed", "absent", "printenv _"} {
			reference := exec.Command(runner.interpreter().path, "-c", line)
			reference.Dir, reference.Env = dir, env
			want, _ := reference.CombinedOutput()
			got, err := runner.Run(t.Context(), Command{Line: line, Dir: dir, Env: env, Profile: sandbox.Unconfined})
			if err != nil || strings.TrimSpace(got.Output) != strings.TrimSpace(string(want)) || got.Code != reference.ProcessState.ExitCode() {
				t.Errorf("%s%s: got %q and %d (%v), want %q and %d", first, line, got.Output, got.Code, err, want, reference.ProcessState.ExitCode())
			}
		}
	}
}
