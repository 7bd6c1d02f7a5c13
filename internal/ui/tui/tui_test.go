package tui

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/termtest"
)

// The tests with a real app are in e2e. These need what no real one will do.

// brokenApp says nothing, and panics when it is asked for more than its status.
type brokenApp struct{ App }

func (brokenApp) Start()                      {}
func (brokenApp) Typing()                     {}
func (brokenApp) Events() iter.Seq[app.Event] { return func(func(app.Event) bool) { select {} } }
func (brokenApp) Status() app.Status          { return app.Status{Mode: "auto", SessionID: "id"} }
func (brokenApp) Place() app.Place {
	return app.Place{Folder: "~/some/folder", Branch: "main", Jobs: 1}
}
func (brokenApp) Redact(line string) string { return line }

const childVariable = "ASSAY_TEST_BROKEN_APP"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		fmt.Println(Run(context.Background(), brokenApp{}, Options{}))
		return
	}
	m.Run()
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	for name, key := range map[string]string{"in Update": "\x1b[Z", "on another goroutine": "@"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0])
			cmd.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
			term := termtest.Start(t, cmd, termtest.Options{})
			term.Wait("Ask anything")
			term.Type(key)
			term.ExitCode()
			term.CheckRestored()
			if !strings.Contains(term.All(), tea.ErrProgramPanic.Error()) {
				t.Errorf("the panic is not reported:\n%s", term.All())
			}
		})
	}
}

// A frame that outgrew the screen would push copies of itself into scrollback.
func TestFramesFitEveryScreen(t *testing.T) {
	long := strings.Repeat("日本語 🙂 some words ", 12) + "\n"
	text, call := strings.Repeat(long, 8), app.Call{ID: "1", Tool: "bash", Subject: long}
	question := func(kind ask.Kind) []app.Event {
		return []app.Event{app.Asked{Question: ask.Question{
			Kind: kind, Title: long, Body: text, Reason: long, Always: long, Options: []ask.Option{{Value: long, Description: long, Current: true}},
		}}}
	}
	for name, events := range map[string][]app.Event{
		"working": {
			app.Busy{}, app.TextDelta{Text: "a|b\n-|-\n" + strings.Repeat("日本|🙂\n", 30)}, app.ToolStarted{Call: call}, app.ToolProgress{ID: "1", Text: text},
			app.Usage{}, app.StatusChanged{Status: app.Status{Mode: "auto", Model: long, Window: 1000, Queued: make([]app.Input, 5)}},
		},
		"approval": question(ask.Approval),
		"choice":   question(ask.Choice),
		"secret":   question(ask.Secret),
	} {
		m := newModel(t.Context(), brokenApp{}, Options{}, colorprofile.TrueColor, nil)
		m.draft.Insert(text)
		for _, event := range events {
			m.show(event)
		}
		for _, m.width = range []int{1, 2, 3, 7, 20, 40, 80} {
			for _, m.height = range []int{1, 2, 4, 9, 24} {
				frame := m.compose()
				rows := strings.Split(frame.Content, "\n")
				if len(rows) > max(m.height-1, 1) || frame.Cursor.Y >= len(rows) || frame.Cursor.X >= m.width {
					t.Errorf("%s at %dx%d: %d rows, the cursor at %v", name, m.width, m.height, len(rows), frame.Cursor.Position)
				}
				for _, row := range rows {
					if max(ansi.StringWidth(row), ansi.StringWidthWc(row)) > m.width {
						t.Errorf("%s at %dx%d: too wide: %q", name, m.width, m.height, row)
					}
				}
			}
		}
	}
}

func TestTablesWrapByColumn(t *testing.T) {
	for width, want := range map[int]string{
		40: "/new [ID]   Start a new session",
		24: "/new [ID]   Start a new\n            session",
		20: "/new [ID]\n    Start a new\n    session",
	} {
		var rows []string
		for _, row := range bodyRows("/new [ID]   Start a new session", ask.Plain, false, width) {
			rows = append(rows, row.String())
		}
		if got := strings.Join(rows, "\n"); got != want {
			t.Errorf("in %d columns:\n%s\nwant:\n%s", width, got, want)
		}
	}
}

func TestAnAddressOnItsOwnLineIsLeftWhole(t *testing.T) {
	address := "https://example.com/authorize?state=" + strings.Repeat("a", 300)
	if rows := noticeRows(app.Warning, "Sign in at\n"+address, 80); len(rows) != 2 || rows[1].String() != address {
		t.Errorf("the rows are %v", rows)
	}
}
