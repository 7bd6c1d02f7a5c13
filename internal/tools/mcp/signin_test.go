package mcp_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// service is an MCP server that wants a sign-in, and its authorization server.
type service struct {
	*httptest.Server

	mu sync.Mutex
	// lifetime is that of the next token, in seconds.
	lifetime                   int
	challenge, access, refresh string
	// strange holds the tokens that came, and that the service never gave.
	strange []string
}

func newService(t *testing.T) *service {
	s := &service{lifetime: 3600}
	tools := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "whoami"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "a member"}}}, nil, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if s.admits(r.Header.Get("Authorization")) {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.URL+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/resource", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, `{"resource": "%[1]s/mcp", "authorization_servers": ["%[1]s"]}`, s.URL)
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token",
			"registration_endpoint": "%[1]s/register", "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`, s.URL)
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusCreated, `{"client_id": %q, "token_endpoint_auth_method": "none"}`, "client")
	})
	mux.HandleFunc("/authorize", s.authorize)
	mux.HandleFunc("/token", s.token)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func reply(w http.ResponseWriter, status int, format string, values ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, values...)
}

func (s *service) admits(header string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if header != "" && s.access == "" {
		s.strange = append(s.strange, header)
	}
	return s.access != "" && header == "Bearer "+s.access
}

func (s *service) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.challenge = r.FormValue("code_challenge")
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
}

// token takes each refresh token only once, and must always be told the resource.
func (s *service) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signsIn := r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.challenge
	if renews := s.refresh != "" && r.FormValue("refresh_token") == s.refresh; !signsIn && !renews || r.FormValue("resource") != s.URL+"/mcp" {
		reply(w, http.StatusBadRequest, `{"error": %q}`, "invalid_grant")
		return
	}
	s.access, s.refresh = rand.Text(), rand.Text()
	reply(w, http.StatusOK, `{"token_type": "Bearer", "access_token": %q, "refresh_token": %q, "expires_in": %d}`, s.access, s.refresh, s.lifetime)
	s.lifetime = 3600
}

// user has a vault, and follows the link to a sign-in page as a browser would.
type user struct {
	t     *testing.T
	vault vault.Vault
	// answer replies to the offer to sign in.
	answer func() (ask.Answer, error)

	mu             sync.Mutex
	asked, visited int
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{t: t, vault: vault.Vault{Home: t.TempDir(), NoKeyring: true}, answer: func() (ask.Answer, error) { return ask.Answer{Yes: true}, nil }}
}

// start returns a new hub, as a new run of assay would have.
func (u *user) start(s *service) *mcp.Hub {
	hub := mcp.NewHub(mcp.Options{
		Env:     environ.Env{"BROWSER=" + filepath.Join(u.vault.Home, "no-browser"), "SERVICE=" + s.URL},
		Environ: func() []string { return nil },
		Vault:   u.vault,
		Notify: func(_ bool, text string) {
			if _, page, found := strings.Cut(text, "sign in at\n"); found {
				u.visit(page)
			}
		},
		Ask: func(context.Context, ask.Question) (ask.Answer, error) {
			u.mu.Lock()
			defer u.mu.Unlock()
			u.asked++
			return u.answer()
		},
	})
	hub.Configure(map[string]config.MCPServer{"s": {URL: "${SERVICE}/mcp"}})
	u.t.Cleanup(hub.Close)
	return hub
}

// visit first comes back from another sign-in, which must count for nothing.
func (u *user) visit(page string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.visited++
	address, _ := url.Parse(page)
	for _, link := range []string{address.Query().Get("redirect_uri") + "?code=stale&state=stale", page} {
		response, err := http.Get(link)
		if err != nil {
			u.t.Error(err)
			return
		}
		response.Body.Close()
	}
}

func (u *user) use(hub *mcp.Hub) error {
	tool, err := hub.Tool(u.t.Context(), "s__whoami")
	if err != nil {
		return err
	}
	content, err := tool.Call(u.t.Context(), json.RawMessage("{}"), nil)
	if err == nil && content.Text != "a member" {
		u.t.Errorf("the tool said %q", content.Text)
	}
	return err
}

// wantSoFar checks how often the user was asked, and sent to a sign-in page.
func (u *user) wantSoFar(asked, visited int) {
	u.t.Helper()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.asked != asked || u.visited != visited {
		u.t.Errorf("asked %d times and sent to %d pages, want %d and %d", u.asked, u.visited, asked, visited)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want %q", err, part)
	}
}

func TestASignInLastsUntilTheUserSignsOut(t *testing.T) {
	u, s := newUser(t), newService(t)
	must(t, u.use(u.start(s)))
	u.wantSoFar(1, 1)
	stored, err := os.ReadFile(filepath.Join(u.vault.Home, "vault.json"))
	must(t, err)
	if strings.Contains(string(stored), s.access) {
		t.Error("the token is stored in the clear")
	}

	hub := u.start(s)
	must(t, u.use(hub))
	u.wantSoFar(1, 1)

	must(t, hub.SignOut("s"))
	must(t, hub.Restart(t.Context(), "s")) // this is /mcp login, which need not ask
	u.wantSoFar(1, 2)
}

func TestAnExpiredTokenIsRenewedAndStored(t *testing.T) {
	u, s := newUser(t), newService(t)
	s.lifetime = 1 // within the margin in which a token counts as expired
	must(t, u.use(u.start(s)))
	must(t, u.use(u.start(s)))
	u.wantSoFar(1, 1)
	grant, err := u.vault.Get(vault.Entry{Name: "mcp:s", Host: s.URL + "/mcp"})
	must(t, err)
	if !strings.Contains(grant, s.refresh) {
		t.Error("the vault lacks the newest refresh token")
	}
}

func TestNoSignInStartsWithoutTheUsersWord(t *testing.T) {
	u, s := newUser(t), newService(t)
	u.answer = func() (ask.Answer, error) { return ask.Answer{}, nil }
	hub := u.start(s)
	if status := hub.Status(t.Context()); status[0].State != mcp.NeedsSignIn {
		t.Errorf("the status is %v", status)
	}
	u.wantSoFar(0, 0)
	wantError(t, u.use(hub), "run /mcp login s")
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.asked == 0 || u.visited > 0 {
		t.Errorf("asked %d times and sent to %d pages", u.asked, u.visited)
	}
}

func TestATokenDoesNotFollowItsNameToAnotherServer(t *testing.T) {
	u, first, second := newUser(t), newService(t), newService(t)
	must(t, u.use(u.start(first)))
	must(t, u.use(u.start(second)))
	u.wantSoFar(2, 2)
	if second.strange != nil {
		t.Errorf("the second server got %v", second.strange)
	}
}

func TestAPanicFailsOnlyItsConnection(t *testing.T) {
	u, s := newUser(t), newService(t)
	u.answer = func() (ask.Answer, error) { panic("planted") }
	hub := u.start(s)
	wantError(t, u.use(hub), "internal error: planted")
	must(t, hub.Restart(t.Context(), "s"))
}
