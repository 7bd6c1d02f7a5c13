package guard

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/web"
)

// saved returns the settings that the next run would start with.
func (w *world) saved() config.Settings {
	w.t.Helper()
	settings, _, err := config.Load(w.Dirs, false)
	if err != nil {
		w.t.Fatal(err)
	}
	return settings
}

func TestMCPCallsAskUnlessAllowed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mode  Mode
		allow string
		asks  bool
	}{
		{Auto, "make", true},
		{Auto, "mcp__db", false},
		{Auto, "mcp__db__query", false},
		{Auto, "mcp__db__drop", true},
		{Auto, "mcp__d", true},
		{Plan, "mcp__db", true},
		{Full, "make", false},
	} {
		w := newWorld(t)
		w.Mode, w.Allow, w.answer = c.mode, []string{c.allow}, ask.Answer{}
		if err := w.guard().MCP(t.Context(), "db", "db__query", "{}"); (err != nil) != c.asks || (len(w.asked) == 1) != c.asks {
			t.Errorf("%+v: got %v after %q", c, err, w.reasons())
		}
	}
}

func TestOnlyAlwaysRemembersAnMCPTool(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mode             Mode
		always           bool
		questions, rules int
	}{{Auto, false, 2, 0}, {Auto, true, 1, 1}, {Plan, true, 2, 0}} {
		w := newWorld(t)
		w.Mode, w.answer.Always = c.mode, c.always
		g := w.guard()
		for range 2 {
			w.must(g.MCP(t.Context(), "db", "db__query", "{}"))
		}
		if rules := w.saved().Allow; len(w.asked) != c.questions || len(rules) != c.rules {
			t.Errorf("%+v: %d questions, and the rules %v", c, len(w.asked), rules)
		}
	}
}

// visit describes a request to the guard, which makes none. private may be empty.
func visit(host, path, private string) web.Visit {
	address, _ := netip.ParseAddr(private)
	return web.Visit{URL: &url.URL{Scheme: "https", Host: host, Path: path}, Site: host, Private: address}
}

func TestAURLThatHoldsASecretIsRefusedInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range Modes() {
		w := newWorld(t)
		w.Mode = mode
		w.Redactor.Add("provider-key")
		w.write(".env", "API_KEY=abcdef0123456789\n")
		for _, secret := range []string{"provider-key", "abcdef0123456789"} {
			if err := w.guard().Visit(t.Context(), visit("a.test", "/"+secret, "")); err == nil || w.asked != nil {
				t.Errorf("%s, %s: got %v after %q", mode, secret, err, w.reasons())
			}
		}
	}
}

func TestEachSiteAsksOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Settings.Hosts, w.Allow = []string{"saved.test", "localhost", "127.0.0.1"}, []string{"fetch:allowed.test"}
	g := w.guard()
	for _, step := range []struct{ host, private, reason string }{
		{"a.test", "", "this is the first request to a.test"},
		{"a.test", "", ""},
		{"b.test", "", "this is the first request to b.test"},
		{"saved.test", "", ""},
		{"allowed.test", "", ""},
		{"saved.test", "127.0.0.1", "127.0.0.1 is not a public address"},
		{"saved.test", "127.0.0.1", ""},
		{"localhost", "127.0.0.1", ""},
		{"127.0.0.1", "127.0.0.1", ""},
	} {
		w.must(g.Visit(t.Context(), visit(step.host, "/", step.private)))
		if got := w.reasons(); got != step.reason {
			t.Errorf("%+v: asked %q", step, got)
		}
	}
	if hosts := w.saved().Hosts; hosts != nil {
		t.Errorf("a plain yes saved %q", hosts)
	}
	g.SetMode(Full)
	if err := g.Visit(t.Context(), visit("c.test", "/", "")); err != nil || w.asked != nil {
		t.Errorf("full: got %v after %q", err, w.reasons())
	}
}

func TestARefusedSiteAsksAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	w.answer = ask.Answer{}
	if g.Visit(t.Context(), visit("a.test", "/", "")) == nil {
		t.Error("a no let the request through")
	}
	w.answer = ask.Answer{Yes: true, Always: true}
	redirect := visit("a.test", "/", "")
	redirect.Redirected = true
	w.must(g.Visit(t.Context(), redirect))
	if len(w.asked) != 2 || strings.Contains(w.asked[0].Title, "redirect") || !strings.Contains(w.asked[1].Title, "redirect") {
		t.Errorf("asked %+v", w.asked)
	}
	if hosts := w.saved().Hosts; !slices.Equal(hosts, []string{"a.test"}) {
		t.Errorf("always saved %q", hosts)
	}
}

func TestOnlyAYesOpensAService(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	socket := w.Dirs.Abs("db.sock")
	w.must(g.Service(t.Context(), sandbox.Service{Port: 5432}))
	w.must(g.Service(t.Context(), sandbox.Service{Socket: socket}))
	w.answer = ask.Answer{}
	err := g.Service(t.Context(), sandbox.Service{Port: 6379})
	if got := w.saved().Sandbox; err == nil || !slices.Equal(got.Ports, []int{5432}) || !slices.Equal(got.Sockets, []string{socket}) {
		t.Errorf("saved %+v (%v)", got, err)
	}
}
