//go:build unix

package checkpoint_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

const missing = "(no such file)"

// project is a folder with a store. The tests change its files, and look at them.
type project struct {
	*checkpoint.Store
	t *testing.T
	// outside is a folder beside the project, and env is that of its user.
	outside string
	env     environ.Env
}

func newProject(t *testing.T) *project {
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t, outside: filepath.Join(top, "outside"), env: environ.Env{
		"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}}
	p.open(checkpoint.Options{
		Dir: filepath.Join(top, "stores", "project"), Root: filepath.Join(top, "project"), RecoveryDir: filepath.Join(top, "recovery"), Env: p.env,
	})
	must(t, os.Mkdir(p.Root, 0o755))
	must(t, os.Mkdir(p.outside, 0o755))
	return p
}

// open opens the store anew, as another process would.
func (p *project) open(options checkpoint.Options) {
	p.Store = checkpoint.Open(options)
	p.t.Cleanup(p.Close)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.Root, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) want(name, want string) {
	p.t.Helper()
	got := missing
	if text, err := os.ReadFile(p.path(name)); err == nil {
		got = string(text)
	}
	if got != want {
		p.t.Errorf("%s holds %.60q, want %.60q", name, got, want)
	}
}

// sh runs a script in the project, as the user.
func (p *project) sh(script string) {
	p.t.Helper()
	p.output(script)
}

func (p *project) output(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.Root, p.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// commit puts the project in a new repository, after running a script there. The
// files are made older than the index, as git's word counts only for such files.
func (p *project) commit(script string) {
	p.t.Helper()
	p.sh("git init -q --template=\n" + script + "\nfind . -name .git -prune -o -type f -exec touch -t 202001010000 {} +\ngit add -A; git commit -qm first")
}

// turn runs a turn, and returns the id of its record.
func (p *project) turn(work func()) string {
	p.t.Helper()
	p.Begin("turn")
	work()
	id, err := p.End()
	must(p.t, err)
	return id
}

// tool writes a file as a tool does.
func (p *project) tool(name, text string) {
	p.t.Helper()
	must(p.t, p.BeforeChange(p.t.Context(), p.path(name)))
	p.write(name, text)
	p.AfterChange(p.path(name))
}

// command runs a script as the model's command, and returns the files that it changed.
func (p *project) command(script string) []string {
	p.t.Helper()
	after, err := p.BeforeCommand(p.t.Context(), false)
	must(p.t, err)
	p.sh(script)
	return after()
}

func (p *project) toolTurn(name, text string) string { return p.turn(func() { p.tool(name, text) }) }
func (p *project) commandTurn(script string) string  { return p.turn(func() { p.command(script) }) }

func (p *project) plan(id string) *checkpoint.Plan {
	p.t.Helper()
	plan, err := p.Undo(id)
	must(p.t, err)
	return plan
}

// apply agrees to every step, and returns a line for each that failed or was left.
func (p *project) apply(plan *checkpoint.Plan) (failures string) {
	p.t.Helper()
	if err := plan.Apply(); !errors.Is(err, checkpoint.ErrUnfinished) {
		must(p.t, err)
	}
	for _, step := range plan.Steps {
		if step.Err != nil {
			failures += filepath.Base(step.Path) + ": " + step.Err.Error() + "\n"
		} else if step.Left != "" {
			failures += filepath.Base(step.Path) + ": " + step.Left + "\n"
		}
	}
	return failures
}

func (p *project) undo(id string) {
	p.t.Helper()
	if failures := p.apply(p.plan(id)); failures != "" {
		p.t.Errorf("undo failed for\n%s", failures)
	}
}

func (p *project) redo(id string) {
	p.t.Helper()
	plan, err := p.Redo(id)
	must(p.t, err)
	if failures := p.apply(plan); failures != "" {
		p.t.Errorf("redo failed for\n%s", failures)
	}
}

// refuses applies a plan, in which a step must fail for the reason.
func (p *project) refuses(plan *checkpoint.Plan, reason string) {
	p.t.Helper()
	if failures := p.apply(plan); !strings.Contains(failures, reason) {
		p.t.Errorf("the failures are %q, want %q", failures, reason)
	}
}

// copies returns the files of the store that hold the text.
func (p *project) copies(text string) (paths []string) {
	must(p.t, filepath.WalkDir(p.Dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); string(content) == text {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// age makes all that is in a folder older by some days.
func age(t *testing.T, dir string, days int) {
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, info.ModTime().AddDate(0, 0, -days))
	}))
}
