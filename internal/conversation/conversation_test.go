package conversation

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/tools/mcp"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// scripted is a [Model] that plays a script, and keeps the requests.
type scripted struct {
	llm.Provider
	model    llm.Model
	requests []llmtest.Request
}

func (s *scripted) Model() llm.Model            { return s.model }
func (*scripted) Prepare(context.Context) error { return nil }
func (*scripted) Private() bool                 { return false }
func (*scripted) CallsTools() bool              { return true }

func (s *scripted) last() llmtest.Request { return s.requests[len(s.requests)-1] }

func playing(replies ...llmtest.Reply) *scripted {
	s, script := &scripted{model: llm.Model{ID: "m", ContextWindow: 1_000_000}}, llmtest.Replies(replies...)
	s.Provider = llmtest.Provider(func(r llmtest.Request) llmtest.Reply {
		s.requests = append(s.requests, r)
		return script(r)
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// servicesIn returns the services of a run in an empty home and project.
func servicesIn(t *testing.T, mode guard.Mode) *Services {
	t.Helper()
	env := environ.Env{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	d, err := dirs.Locate(t.TempDir(), env)
	must(t, err)
	settings, _, err := config.Load(d, false)
	must(t, err)
	workspace, err := tools.Open(guard.Config{Dirs: d, Env: env, Settings: settings, Mode: mode}, nil)
	must(t, err)
	t.Cleanup(workspace.Close)
	workspace.MCP = mcp.NewHub(mcp.Options{Dirs: d})
	log, warn := slog.New(slog.DiscardHandler), func(text string) { t.Log(text) }
	library := prompt.Loader{Dirs: d, Private: workspace.Guard.Private, Warn: warn}.Load(func() prompt.Survey { return prompt.Survey{} })
	return &Services{
		Workspace: *workspace, Sessions: session.NewStore(d), Hooks: hooks.NewRunner(workspace.Guard.Environ, log, warn), Meter: new(usage.Meter),
		Log: log, Warn: warn, Settings: func() config.Settings { return settings }, Library: func() *prompt.Library { return library },
	}
}

// converse gives one prompt to a new conversation, and runs it to its end.
func converse(t *testing.T, services *Services, spec Spec) {
	t.Helper()
	c := New(services.Sessions.New(), spec, services, Host{})
	t.Cleanup(func() { must(t, c.Close()) })
	must(t, c.Prepare())
	must(t, c.Say(t.Context(), session.Prompt, Message{Typed: "go", Text: "go"}))
	_, err := c.Run(t.Context())
	must(t, err)
}

func TestASpecsModeHoldsWhateverTheUsersIs(t *testing.T) {
	t.Parallel()
	services := servicesIn(t, guard.Full)
	path := filepath.Join(services.Workspace.Dirs.Project, "a.txt")
	write := llmtest.Call("write", `{"path":"a.txt","content":"a"}`)

	converse(t, services, Spec{Model: playing(write), Mode: guard.Plan})
	if _, err := os.Stat(path); err == nil {
		t.Fatal("a conversation in plan mode wrote a file")
	}
	converse(t, services, Spec{Model: playing(write)})
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("one conversation's mode held for another: %v", err)
	}
}

func TestASpecChoosesThePromptAndTheTools(t *testing.T) {
	t.Parallel()
	model := playing()
	converse(t, servicesIn(t, ""), Spec{Model: model, System: "Review.", Tools: func(s tools.Set) tools.Set { return s.Only("read") }})
	if got := model.last(); got.System != "Review." || len(got.Tools) != 1 || got.Tools[0].Name != "read" {
		t.Errorf("the request has the prompt %q and the tools %v", got.System, got.Tools)
	}
}

func TestOldOutputIsMaskedWhenThatSavesMoney(t *testing.T) {
	t.Parallel()
	services := servicesIn(t, "")
	var reads []llmtest.Reply
	for i := range 60 {
		name := fmt.Sprintf("f%d.txt", i)
		must(t, os.WriteFile(filepath.Join(services.Workspace.Dirs.Project, name), bytes.Repeat([]byte("line of "+name+"\n"), 500), 0o600))
		reads = append(reads, llmtest.Call("read", `{"path":"`+name+`"}`))
	}
	for _, cost := range []*llm.Cost{nil, {Input: 3, CachedRead: 0.3, CachedWrite: 3.75}} {
		model := playing(reads...)
		model.model.Cost = cost
		converse(t, services, Spec{Model: model})
		sent := model.last().Text()
		if masked := !strings.Contains(sent, "line of f0.txt"); masked != (cost != nil) || !strings.Contains(sent, "line of f45.txt") {
			t.Errorf("at a price of %v, the oldest output is masked: %v; or a recent one is", cost, masked)
		}
	}
}
