package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// world is a home, a project and one scripted server. Every request goes to
// that server, whichever host it names, so no test reaches the network.
type world struct {
	t       *testing.T
	dirs    dirs.Dirs
	env     environ.Env
	server  *llmtest.Server
	trusted bool
	// agree is the user's answer to any question.
	agree bool
	// typed holds the texts with which the user answers, in turn.
	typed []string
	// others answers the requests that the scripted server is not to see.
	others map[string]http.HandlerFunc
	// redactor is that of the registry which was opened last.
	redactor *secrets.Redactor

	mu        sync.Mutex
	questions []string
	notices   []string
	sent      []*http.Request
	trace     bytes.Buffer
}

func newWorld(t *testing.T, env ...string) *world {
	project := t.TempDir()
	w := &world{t: t, env: env, dirs: dirs.Dirs{Cwd: project, Project: project, Home: t.TempDir(), Cache: t.TempDir()}}
	w.env = append(w.env, "ASSAY_NO_KEYRING=1", "AWS_EC2_METADATA_DISABLED=true")
	w.server = llmtest.NewServer(llmtest.Options{}, llmtest.Replies())
	t.Cleanup(w.server.Close)
	return w
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.sent = append(w.sent, req)
	w.mu.Unlock()
	if handler := w.others[req.URL.Path]; handler != nil {
		answer := httptest.NewRecorder()
		handler(answer, req)
		return answer.Result(), nil
	}
	local := req.Clone(req.Context())
	local.URL.Scheme, local.URL.Host = "http", w.server.Listener.Addr().String()
	if at := strings.Index(local.URL.Path, "/v1/"); at > 0 {
		local.URL.Path = local.URL.Path[at:]
	}
	return w.server.Client().Transport.RoundTrip(local)
}

// Write takes the trace.
func (w *world) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trace.Write(data)
}

func (w *world) ask(_ context.Context, q ask.Question) (ask.Answer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.questions = append(w.questions, q.Title)
	answer := ask.Answer{Yes: w.agree}
	if q.Kind != ask.Confirm && len(w.typed) > 0 {
		answer.Text, w.typed = w.typed[0], w.typed[1:]
	}
	return answer, nil
}

func (w *world) notify(_ bool, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notices = append(w.notices, text)
}

func (w *world) settings() config.Settings {
	settings, _, err := config.Load(w.dirs, w.trusted)
	must(w.t, err)
	return settings
}

// registry opens one as a new run of assay would.
func (w *world) registry() *Registry {
	w.redactor = new(secrets.Redactor)
	reg := NewRegistry(Options{
		Dirs: w.dirs, Env: w.env, Settings: w.settings(), Trusted: w.trusted,
		Redactor: w.redactor, Trace: w, Ask: w.ask, Notify: w.notify,
	})
	reg.clients[""] = &http.Client{Transport: w}
	w.t.Cleanup(reg.Close)
	return reg
}

// start returns a chooser that has settled its model.
func (w *world) start(start Start) *Chooser {
	w.t.Helper()
	chooser := NewChooser(w.registry(), start)
	must(w.t, chooser.Ready(w.t.Context()))
	return chooser
}

func (w *world) open(reg *Registry, name string) *Connection {
	w.t.Helper()
	connection, err := reg.Open(w.t.Context(), name, "")
	must(w.t, err)
	return connection
}

var readTool = llm.Tool{Name: "read", Schema: []byte(`{"type": "object"}`)}

func (w *world) send(p llm.Provider, tools ...llm.Tool) error {
	_, err := llm.Complete(w.t.Context(), p, llm.Request{Messages: []*llm.Message{llm.UserText("hello")}, Tools: tools})
	return err
}

// keySent sends a request, and returns the key that came with it. If there was
// none to send, it returns "refused".
func (w *world) keySent(p llm.Provider) string {
	w.t.Helper()
	err := w.send(p)
	if errors.Is(err, errNoKey) {
		return "refused"
	}
	must(w.t, err)
	header := w.server.Last().Header
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ") + header.Get("X-Api-Key")
}

// takesOnly makes the server refuse any other key, for its list too.
func (w *world) takesOnly(key string) {
	const refusal = `{"error": {"message": "invalid key"}}`
	good := func(h http.Header) bool { return h.Get("Authorization") == "Bearer "+key || h.Get("X-Api-Key") == key }
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if !good(r.Header) {
			return llmtest.Reply{Status: http.StatusUnauthorized, Body: refusal}
		}
		return llmtest.Say("done")
	})
	list := func(out http.ResponseWriter, r *http.Request) {
		if !good(r.Header) {
			http.Error(out, refusal, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(out, `{"data": [{"id": "m"}]}`)
	}
	w.others = map[string]http.HandlerFunc{"/v1/models": list, "/api/v1/key": list}
}

// told reports whether a notice holds the text.
func (w *world) told(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Contains(strings.Join(w.notices, "\n"), text)
}

func (w *world) vault() vault.Vault { return vault.Vault{Home: w.dirs.Home, NoKeyring: true} }

func (w *world) store(name, host, key string) {
	must(w.t, w.vault().Put(vault.Entry{Name: name, Host: host}, key))
}

func (w *world) write(name, text string) {
	must(w.t, os.WriteFile(filepath.Join(w.dirs.Home, name), []byte(text), 0o600))
}

// gateway sets up a provider of that name.
func (w *world) gateway(base string) {
	w.write("settings.json", `{"providers": {"gateway": {"style": "openai", "base": "`+base+`"}}}`)
}

func (w *world) has(name string) bool {
	_, err := os.Stat(filepath.Join(w.dirs.Home, name))
	return !errors.Is(err, fs.ErrNotExist)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
