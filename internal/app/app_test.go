package app

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// start runs an app in an empty home and project, on a scripted model.
func start(t *testing.T, options Options, script llmtest.Script) *App {
	t.Helper()
	server := llmtest.NewServer(llmtest.Options{}, script)
	t.Cleanup(server.Close)
	options.Cwd = t.TempDir()
	options.Env = environ.Env{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "ASSAY_NO_KEYRING=1", "OLLAMA_HOST=" + server.URL}
	options.Provider = provider.Flags{Provider: "openai", Base: server.URL + "/v1", Model: "m"}
	a, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	a.Start()
	await[Idle](a)
	return a
}

// await returns the next event of type E, and the notices before it.
func await[E Event](a *App) (wanted E, notices string) {
	for event := range a.Events() {
		if found, ok := event.(E); ok {
			return found, notices
		}
		if notice, ok := event.(Notice); ok {
			notices += notice.Text + "\n"
		}
	}
	return wanted, notices
}

// held returns a script whose replies wait for release, and a channel that
// says when one has begun to wait.
func held(t *testing.T) (script llmtest.Script, asked <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}, 8), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	context.AfterFunc(t.Context(), release)
	return func(llmtest.Request) llmtest.Reply {
		arrived <- struct{}{}
		<-released
		return llmtest.Say("done")
	}, arrived, release
}

func TestCommandsSentDuringATurnKeepTheirOrder(t *testing.T) {
	t.Parallel()
	script, asked, _ := held(t)
	a := start(t, Options{}, script)
	a.Send(Input{Text: "work"})
	<-asked
	for range 100 {
		a.Send(Input{Text: "/mode full"})
		a.Send(Input{Text: "/mode plan"})
		a.Send(Input{Text: "/help"})
		await[Output](a)
		if mode := a.Status().Mode; mode != "plan" {
			t.Fatalf("the mode is %s, though plan was sent last", mode)
		}
	}
}

func TestCommandsSentBetweenTurnsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	a := start(t, Options{}, llmtest.Replies())
	for range 100 {
		a.Send(Input{Text: "/mode full"})
		runtime.Gosched()
		a.Send(Input{Text: "/mode ask"})
		a.Send(Input{Text: "/help"})
		await[Output](a)
		await[Idle](a)
		if mode := a.Status().Mode; mode != "ask" {
			t.Fatalf("the mode is %s, though ask was sent last", mode)
		}
	}
}

func TestAPanicIsReportedAndWorkGoesOn(t *testing.T) {
	t.Parallel()
	script, asked, release := held(t)
	a := start(t, Options{}, script)
	a.commands.builtin = append(a.commands.builtin, command{name: "crash", anytime: true, run: func(context.Context, string) error { panic("boom") }})

	a.Send(Input{Text: "/crash"})
	if _, notices := await[Idle](a); !strings.Contains(notices, "internal error: boom") {
		t.Errorf("after a panic of the worker's: %q", notices)
	}
	a.Send(Input{Text: "work"})
	<-asked
	a.Send(Input{Text: "/crash"})
	release()
	if idle, notices := await[Idle](a); !strings.Contains(notices, "internal error: boom") || idle.Text != "done" {
		t.Errorf("after a panic beside a turn: %q, %+v", notices, idle)
	}
}

func TestAFailureToSaveIsToldWhenTheTurnStoppedToo(t *testing.T) {
	t.Parallel()

	a := start(t, Options{Headless: true, MaxRounds: 1}, llmtest.Replies(llmtest.Call("write", `{"path":"a.txt","content":"a"}`)))
	// Its transcript fails once the reply and the result are in it, so only the
	// record of the checkpoint is lost.
	a.sessions.host.GoOn = func(context.Context) bool { return a.sessions.current.Session.Close() != nil }
	a.Send(Input{Text: "/new"})
	await[Idle](a)

	a.Send(Input{Text: "work"})
	idle, notices := await[Idle](a)
	if _, limited := errors.AsType[*LimitError](idle.Err); !limited || !strings.Contains(notices, "closed") {
		t.Errorf("the turn ended with %v, and said %q", idle.Err, notices)
	}
}

func TestAnInterruptionGivesBackWhatWasWaiting(t *testing.T) {
	t.Parallel()
	script, asked, _ := held(t)
	a := start(t, Options{}, script)
	a.Send(Input{Text: "work"})
	<-asked
	a.Send(Input{Text: "and then this"})
	if back := a.Interrupt(); len(back) != 1 || back[0].Text != "and then this" {
		t.Errorf("got back %+v", back)
	}
	if idle, notices := await[Idle](a); !errors.Is(idle.Err, context.Canceled) || strings.Contains(notices, "canceled") {
		t.Errorf("the turn ended with %v, and said %q", idle.Err, notices)
	}
}
