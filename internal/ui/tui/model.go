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
	effects effects

	width, height int
	profile       colorprofile.Profile
	theme         styled.Theme
	method        ansi.Method // how the terminal measures characters
	focus         focus
	frame         tea.View
	scrollback    scrollback
	resizer       resizer
	// handover takes the terminal (to quit, suspend or edit) once all is printed.
	handover tea.Cmd
	away     bool
	quitting bool

	started bool // the app's start-up, which chooses the model, is over
	status  app.Status
	place   app.Place
	usage   *app.Usage
	work    work
	reply   reply
	pages   pages

	draft    editor.Editor
	history  editor.History
	menu     menu
	question dialog // the app's, if one is open
	search   dialog // of the history
	pager    *pager
	burst    burst
	drops    dropWatcher
	lastKey  time.Time
	typing   time.Time // as lastKey, but sending the draft ends it
	hint     string    // in the footer until the next key
}

func newModel(ctx context.Context, a App, options Options, profile colorprofile.Profile, out *output) *model {
	m := &model{
		ctx: ctx, app: a, options: options,
		width: 80, height: 24, profile: profile, theme: styled.NewTheme(profile, nil),
		scrollback: scrollback{out: out, width: 80, paused: true},
		history:    editor.History{Path: options.HistoryFile},
		lastKey:    time.Now(),
	}
	m.reply.out = &m.scrollback
	m.burst = burst{effects: &m.effects, press: m.press, paste: m.paste}
	m.resizer = resizer{effects: &m.effects, out: &m.scrollback, rewraps: terminalRewraps(options.Env), tmux: tmux{ctx, options.Env, options.Env.Get("TMUX_PANE")}}
	m.menu = menu{effects: &m.effects, draft: &m.draft, ctx: ctx, app: a}
	m.drops = dropWatcher{effects: &m.effects, draft: &m.draft, menu: &m.menu, app: a}
	return m
}

func (m *model) Init() tea.Cmd {
	m.status, m.place, m.scrollback.width = m.app.Status(), m.app.Place(), m.width
	m.resizer.start()
	m.frame = m.compose()
	m.scrollback.begin(m.frame, func(width int) []styled.Line { return banner(m.options, width) })
	m.effects.do(tea.RequestBackgroundColor)
	m.effects.after(themeWait, func() { m.scrollback.paused = false })
	m.listen()
	m.app.Start()
	if m.options.First != "" {
		m.app.Send(app.Input{Text: m.options.First})
	}
	return m.effects.take()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case action:
		msg()
	case tea.KeyPressMsg:
		if msg.Code == tea.KeyF3 {
			return m, nil // a report of the cursor on the first row is also read as this key
		}
		m.lastKey = time.Now()
		m.burst.gather(inLatin(msg))
		if len(m.burst.keys) > 0 {
			return m, m.effects.take() // a long paste must not draw a frame for each character
		}
	case tea.PasteMsg:
		m.lastKey = time.Now()
		m.burst.end()
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		// A taller window may bring back from scrollback what was set for another width.
		if msg.Width != m.width || msg.Height > m.height && m.scrollback.hasOtherWidth() {
			m.resizer.widthChanged()
		}
		m.width, m.height, m.scrollback.width = msg.Width, msg.Height, msg.Width
	case tea.CursorPositionMsg:
		m.resizer.cursorAt(msg.Y, msg.X)
	case tea.BackgroundColorMsg:
		m.theme, m.scrollback.paused = styled.NewTheme(m.profile, msg.Color), false
	case tea.FocusMsg:
		m.focus, m.place = focused, m.app.Place()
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
	return m, m.effects.take()
}

func (m *model) View() tea.View { return m.frame }

// refresh draws the live rows, and then prints what there is room for above them.
func (m *model) refresh() {
	if m.scrollback.busy {
		return // the frame must keep the height that the print was sized for
	}
	m.frame = m.compose()
	m.scrollback.out.expect(picture{frame: m.frame, width: m.width, lines: m.scrollback.lines})
	switch {
	case m.away, m.pager != nil, m.resizer.holding, m.resizer.probing:
	case m.scrollback.ready():
		m.effects.do(m.scrollback.print(m.frame, m.height, &m.theme))
	case m.handover != nil:
		m.effects.do(m.handover)
		m.scrollback.forget()
		m.handover, m.away = nil, true
	}
}

// leave clears the live rows and gives the terminal to cmd until that ends.
func (m *model) leave(cmd tea.Cmd) {
	m.pager, m.scrollback.paused = nil, false
	m.handover = tea.Sequence(cmd, func() tea.Msg { return action(func() { m.away = false }) })
}

func (m *model) quit() {
	m.reply.end()
	m.quitting = true
	m.leave(tea.Quit)
}
