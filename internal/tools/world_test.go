package tools

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

const madeUpKey = "sk-made-up-0123456789abcdef"

// world is a project with a user, who refuses unless told otherwise.
type world struct {
	*Workspace
	t            *testing.T
	agrees       bool
	whileAsked   func()
	asked        []ask.Question
	checkpointed []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	user := fspath.Resolve(t.TempDir())
	project := filepath.Join(user, "project")
	d := dirs.Dirs{Cwd: project, Project: project, User: user, Home: filepath.Join(user, ".assay"), Cache: filepath.Join(user, "cache")}
	w := &world{t: t, whileAsked: func() {}}
	w.must(os.Mkdir(project, 0o700))
	redactor := new(secrets.Redactor)
	redactor.Add(madeUpKey)
	g, err := guard.New(guard.Config{Dirs: d, Settings: config.Defaults(), Redactor: redactor, Ask: w.answer})
	w.must(err)
	w.Workspace = &Workspace{
		Dirs: d, Guard: g, Seen: new(edit.Ledger), Model: func() llm.Model { return llm.Model{} },
		BeforeChange: func(_ context.Context, path string) error {
			w.checkpointed = append(w.checkpointed, filepath.ToSlash(strings.TrimPrefix(path, project)))
			return nil
		},
		BeforeCommand: func(context.Context, bool) (func() []string, error) {
			w.checkpointed = append(w.checkpointed, "")
			return func() []string { return nil }, nil
		},
	}
	Builtin(w.Workspace)
	return w
}

func (w *world) answer(_ context.Context, q ask.Question) (ask.Answer, error) {
	w.asked = append(w.asked, q)
	w.whileAsked()
	return ask.Answer{Yes: w.agrees}, nil
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) confirmEdits() {
	settings := config.Defaults()
	settings.ConfirmEdits = true
	w.must(w.Guard.Reload(settings))
}

func (w *world) put(path, text string) {
	w.t.Helper()
	path = w.Dirs.Abs(path)
	w.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (w *world) link(name, target string) {
	if err := os.Symlink(w.Dirs.Abs(target), w.Dirs.Abs(name)); err != nil {
		w.t.Skip("cannot make links here:", err)
	}
}

// files describes all that is in the project, as in "a=one dir dir/b=two".
func (w *world) files() string {
	var all []string
	project := os.DirFS(w.Dirs.Project)
	w.must(fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var text []byte
			text, err = fs.ReadFile(project, path)
			path += "=" + strings.TrimSpace(string(text))
		}
		all = append(all, path)
		return err
	}))
	return strings.Join(all[1:], " ")
}

// run calls a tool as the loop does, with an error as a failed result.
func (w *world) run(tool Tool, arguments string) agent.Result {
	result, err := Set{tool}.Guarded()[0].Run(w.t.Context(), llm.ToolCall{Name: tool.Name, Arguments: arguments})
	if err != nil {
		return agent.Result{Text: err.Error(), IsError: true}
	}
	if detail, ok := result.Detail.(Detail); ok {
		w.Seen.Add(detail.Shown...)
	}
	return result
}

func (w *world) call(name, arguments string) agent.Result {
	return w.run(Builtin(w.Workspace).Only(name)[0], arguments)
}

// perform runs a tool of the given kind that has nothing but the effect.
func (w *world) perform(kind Kind, e effect) agent.Result {
	return w.run(declare(w.Workspace, spec[struct{}]{
		name: "new", kind: kind, effect: func(context.Context, struct{}) (effect, error) { return e, nil },
	}), "")
}

func (w *world) fails(result agent.Result, words string) {
	w.t.Helper()
	if !result.IsError || !strings.Contains(result.Text, words) {
		w.t.Errorf("got %+v, want a failure with %q", result, words)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
