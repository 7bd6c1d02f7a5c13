package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// themeWait is how long output waits for the terminal to tell its background.
// The prompt does not wait.
const themeWait = 60 * time.Millisecond

// model is the whole state of the interface. Only Update's goroutine touches it.
type model struct {
	ctx     context.Context
	app     App
	options Options
	cmds    []tea.Cmd // to be returned by this Update

	width, height int
	profile       colorprofile.Profile
	theme         styled.Theme
	method        ansi.Method // how the terminal measures characters
	focus         focus
	frame         tea.View
	scrollback    scrollback
	// handover takes the terminal (to quit, suspend or edit) once all is printed.
	handover tea.Cmd
	away     bool
	quitting bool

	started bool // the app's start-up, which chooses the model, is over
	status  app.Status
	usage   *app.Usage
	work    work
	reply   reply
	pages   []page

	draft    editor.Editor
	history  editor.History
	menu     menu
	question dialog // the app's, if one is open
	search   dialog // of the history
	pager    *pager
	burst    burst
	lastKey  time.Time
	typing   time.Time // as lastKey, but sending the draft ends it
	hint     string    // in the footer until the next key
}

// action is a message that is its own handler: the result of slow work, or of a wait.
type action func()

func newModel(ctx context.Context, a App, options Options, profile colorprofile.Profile, out *output) *model {
	return &model{
		ctx: ctx, app: a, options: options,
		width: 80, height: 24, profile: profile, theme: styled.NewTheme(profile, nil),
		scrollback: scrollback{out: out, paused: true},
		history:    editor.History{Path: options.HistoryFile},
		lastKey:    time.Now(),
	}
}

func (m *model) Init() tea.Cmd {
	m.status = m.app.Status()
	m.frame = m.compose()
	// Printing draws the first frame at once; otherwise it would wait for a tick.
	m.do(tea.Sequence(tea.Println(ansi.ResetStyle), func() tea.Msg { return action(m.start) }))
	m.do(tea.RequestBackgroundColor)
	m.after(themeWait, func() { m.scrollback.paused = false })
	m.scrollback.busy = true
	return m.commands()
}

func (m *model) start() {
	m.scrollback.printed()
	m.scrollback.queue = m.banner() // under the blank line that Init printed
	m.listen()
	m.app.Start()
	if m.options.First != "" {
		m.app.Send(app.Input{Text: m.options.First})
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case action:
		msg()
	case tea.KeyPressMsg:
		m.lastKey = time.Now()
		if m.gather(msg); len(m.burst.keys) > 0 {
			return m, m.commands() // a long paste must not draw a frame for each character
		}
	case tea.PasteMsg:
		m.lastKey = time.Now()
		m.endBurst()
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.theme, m.scrollback.paused = styled.NewTheme(m.profile, msg.Color), false
	case tea.FocusMsg:
		m.focus = focused
	case tea.BlurMsg:
		m.focus = blurred
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			m.method = ansi.GraphemeWidth // as Bubble Tea decides it
		}
	default:
		return m, nil
	}
	m.refresh()
	return m, m.commands()
}

func (m *model) View() tea.View { return m.frame }

// refresh draws the live rows, and then prints what there is room for above them.
func (m *model) refresh() {
	if m.scrollback.busy {
		return // the frame must keep the height that the print was sized for
	}
	m.frame = m.compose()
	switch {
	case m.away, m.pager != nil:
	case m.scrollback.ready():
		m.do(m.scrollback.print(m.frame, m.width, m.height, &m.theme))
	case m.handover != nil:
		m.do(m.handover)
		m.handover, m.away = nil, true
	}
}

// leave clears the live rows and gives the terminal to cmd until that ends.
func (m *model) leave(cmd tea.Cmd) {
	m.pager, m.scrollback.paused = nil, false
	m.handover = tea.Sequence(cmd, func() tea.Msg { return action(func() { m.away = false }) })
}

func (m *model) quit() {
	m.endReply()
	m.quitting = true
	m.leave(tea.Quit)
}

func (m *model) do(cmd tea.Cmd) { m.cmds = append(m.cmds, cmd) }

// after calls f from Update, once d has passed.
func (m *model) after(d time.Duration, f func()) {
	m.do(tea.Tick(d, func(time.Time) tea.Msg { return action(f) }))
}

// aside runs slow work on another goroutine, and what that returns from Update.
func (m *model) aside(slow func() action) { m.do(func() tea.Msg { return slow() }) }

func (m *model) commands() tea.Cmd {
	cmd := tea.Batch(m.cmds...)
	m.cmds = nil
	return cmd
}
