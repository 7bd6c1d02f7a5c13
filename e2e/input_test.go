package e2e

import (
	"context"
	"errors"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/llm/llmtest"
)

// open starts the app in this process, as a front end would.
func (w *world) open(t testing.TB, options app.Options) *app.App {
	options.Cwd, options.Env, options.Provider.Model = w.dir, w.env, "m"
	a, err := app.Open(options)
	must(t, err)
	a.Start()
	untilIdle(t, a)
	return a
}

// untilIdle refuses each question.
func untilIdle(t testing.TB, a *app.App) {
	t.Helper()
	for event := range a.Events() {
		switch event := event.(type) {
		case app.Asked:
			event.Answer(ask.Answer{})
		case app.Idle:
			if event.Err != nil && !errors.Is(event.Err, context.Canceled) {
				t.Fatal(event.Err)
			}
			return
		}
	}
}

func TestSteeringJoinsTheTurnAndAFollowUpWaits(t *testing.T) {
	w := newSerialWorld(t, llmtest.Options{})
	a := w.open(t, app.Options{})
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if r.Text() != "start\n" {
			return say("answer")
		}
		a.Send(app.Input{Text: "afterwards", FollowUp: true})
		a.Send(app.Input{Text: "meanwhile"})
		if queued := a.Status().Queued; len(queued) != 2 {
			t.Errorf("the queue shows %v", queued)
		}
		return write("f", "")
	})
	a.Send(app.Input{Text: "start"})
	untilIdle(t, a)
	must(t, a.Close())
	if got, want := w.server.Last().Text(), "start\nCreated f, 0 lines.\nmeanwhile\nanswer\nafterwards\n"; got != want {
		t.Errorf("the model got %q, want %q", got, want)
	}
}
