package e2e

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/llm/llmtest"
)

// issuer plays the sign-in services of OpenAI and OpenRouter in front of the
// world's model, and fails the test if their documented flows are not kept.
type issuer struct {
	*httptest.Server
	t testing.TB

	mu sync.Mutex
	// asked is the query of the latest visit, and host the first one's host ID.
	asked url.Values
	host  string
	// access and refresh are the only tokens that work.
	access, refresh          string
	clients, issued, revoked int
	lifetime                 int
	scope, nonce             string
}

const (
	planScopes = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct"
	resource   = "https://api.openai.com/v1"
)

func (w *world) issuer() *issuer {
	s := &issuer{t: w.t, lifetime: 3600, scope: planScopes}
	target, _ := url.Parse(w.server.URL)
	model := httputil.NewSingleHostReverseProxy(target)
	routes := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /api/accounts/authorize": s.authorize, "POST /api/accounts/oauth/token": s.token, "POST /api/accounts/oauth/revoke": s.revoke,
		"GET /auth": s.authorizeKey, "POST /api/v1/auth/keys": s.key,
	} {
		routes.HandleFunc(pattern, func(out http.ResponseWriter, r *http.Request) { s.locked(func() { handler(out, r) }) })
	}
	routes.HandleFunc("/v1/", func(out http.ResponseWriter, r *http.Request) {
		var good bool
		s.locked(func() {
			good = s.access != "" && strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+r.Header.Get("X-Api-Key") == s.access
		})
		if good {
			model.ServeHTTP(out, r)
		} else {
			http.Error(out, `{"error": {"code": "subscription_sharing_invalid_user"}}`, http.StatusUnauthorized)
		}
	})
	s.Server = httptest.NewServer(routes)
	w.t.Cleanup(s.Close)
	w.unconfigured().write("~/.assay/settings.json", fmt.Sprintf(`{"providers": {"chatgpt": {"base": %q}, "openrouter": {"base": %[1]q}}}`, s.URL+"/v1"))
	w.env = append(w.env, "SSH_CONNECTION=made up") // No browser is to open.
	return s
}

func (s *issuer) locked(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

func (s *issuer) demand(kept bool, rule string) {
	if !kept {
		s.t.Errorf("the sign-in broke a rule: %s", rule)
	}
}

func (s *issuer) client() string { return fmt.Sprint("oaiapp_", s.clients) }

func (s *issuer) authorize(out http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if s.host == "" {
		s.host = q.Get("ext_agent_host_id")
	}
	isNew := q.Get("client_id") == "dynamic_agent_client"
	s.demand(isNew && q.Get("agent_name_hint") == "assay" || q.Get("client_id") == s.client() && !q.Has("agent_name_hint"), "a client is new and named, or issued")
	s.demand(q.Get("ext_agent_host_id") == s.host && regexp.MustCompile(`^urn:uuid:\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$`).MatchString(s.host), "the host ID is one UUID")
	s.demand(regexp.MustCompile(`^http://127\.0\.0\.1:\d+/auth/callback$`).MatchString(q.Get("redirect_uri")), "only the redirect's port may vary")
	s.demand(q.Get("response_type") == "code" && q.Get("scope") == planScopes && q.Get("resource") == resource, "type, scope and resource")
	s.demand(q.Get("state") != s.asked.Get("state") && q.Get("nonce") != s.asked.Get("nonce"), "state and nonce are fresh")
	back := url.Values{"code": {"one-time"}, "state": {q.Get("state")}}
	if isNew {
		s.clients++
		back.Set("client_id", s.client())
	}
	s.asked = q
	fmt.Fprint(out, q.Get("redirect_uri")+"?"+back.Encode())
}

func (s *issuer) verifies(verifier string) bool {
	sum := sha256.Sum256([]byte(verifier))
	return s.asked.Get("code_challenge_method") == "S256" && base64.RawURLEncoding.EncodeToString(sum[:]) == s.asked.Get("code_challenge")
}

func (s *issuer) token(out http.ResponseWriter, r *http.Request) {
	s.demand(r.FormValue("client_id") == s.client() && r.FormValue("resource") == resource, "a token is for the issued client and the resource")
	switch {
	case r.FormValue("grant_type") == "authorization_code":
		s.demand(s.verifies(r.FormValue("code_verifier")) && r.FormValue("redirect_uri") == s.asked.Get("redirect_uri"), "the code comes with its verifier and redirect")
	case r.FormValue("refresh_token") != s.refresh:
		s.demand(s.refresh == "", "a refresh token works once")
		http.Error(out, `{"error": {"code": "refresh_token_invalidated"}}`, http.StatusUnauthorized)
		return
	default:
		time.Sleep(100 * time.Millisecond) // This gives another assay time to try the same.
	}
	s.issued++
	s.access, s.refresh = fmt.Sprint("SECRET-access-", s.issued), fmt.Sprint("SECRET-refresh-", s.issued)
	claims := jsonOf(args{"iss": s.URL, "aud": []string{s.client()}, "nonce": s.asked.Get("nonce") + s.nonce, "email": "user@example.test"})
	fmt.Fprint(out, jsonOf(args{"access_token": s.access, "refresh_token": s.refresh, "expires_in": s.lifetime, "scope": s.scope,
		"id_token": "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"}))
}

func (s *issuer) revoke(_ http.ResponseWriter, r *http.Request) {
	s.demand(r.FormValue("token") == s.refresh && r.FormValue("client_id") == s.client(), "the latest refresh token is revoked")
	s.access, s.refresh, s.revoked = "", "", s.revoked+1
}

func (s *issuer) authorizeKey(out http.ResponseWriter, r *http.Request) {
	s.asked = r.URL.Query()
	fmt.Fprint(out, s.asked.Get("callback_url")+"?code=one-time")
}

func (s *issuer) key(out http.ResponseWriter, r *http.Request) {
	var body map[string]string
	_ = json.NewDecoder(r.Body).Decode(&body)
	s.demand(body["code"] == "one-time" && s.verifies(body["code_verifier"]), "the code comes with its verifier")
	s.access = "SECRET-key"
	fmt.Fprint(out, jsonOf(args{"key": s.access}))
}

func visit(t testing.TB, address string) (status int, body string) {
	res, err := http.Get(address)
	must(t, err)
	defer res.Body.Close()
	data, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(data)
}

// login runs the command, and returns all that it printed. arrive is given the
// address to which the service sends the browser back.
func (w *world) login(name string, arrive func(address string, stdin io.Writer)) (string, error) {
	cmd := w.command("login", name)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, nil, nil
	stdin, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	must(w.t, cmd.Start())
	var shown strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); shown.WriteString(lines.Text() + "\n") {
		if strings.HasPrefix(lines.Text(), "http://") {
			_, back := visit(w.t, lines.Text())
			arrive(back, stdin)
		}
	}
	return shown.String(), cmd.Wait()
}

func (w *world) byBrowser(address string, _ io.Writer) {
	forged := strings.NewReplacer("state=", "state=x", "/callback/", "/callback/x").Replace(address)
	if status, _ := visit(w.t, forged); status != http.StatusNotFound {
		w.t.Errorf("another sign-in's return got %d", status)
	}
	visit(w.t, address)
}

func byPaste(address string, stdin io.Writer) {
	fmt.Fprintf(stdin, "not the address\r\n %s\r\n", address)
}

func TestSigningInWithChatGPT(t *testing.T) {
	w := newWorld(t)
	s := w.issuer()
	w.flags = nil
	shown, err := w.login("chatgpt", w.byBrowser)
	must(t, err)
	contains(t, shown, "as user@example.test", "from chatgpt")
	hi := func() []string {
		return []string{"--trace", w.path("~/trace"), "--no-stream", "--max-cost", "1", "-p", "hi"}
	}
	w.play(llmtest.Reply{Reasoning: "hm"}.And("ls", "{}"))
	shown += w.run(hi()...).exits(0).all()
	contains(t, string(w.server.Last().Body), `"type":"namespace"`, `"stream":true`)

	// A token that is refused is refreshed. The next one expires after a second.
	s.locked(func() { s.access, s.lifetime = "", 1 })
	shown += w.run(hi()...).exits(0).all()
	s.locked(func() { s.lifetime = 3600 })
	time.Sleep(time.Second)
	first, second := w.start(w.command(hi()...)), w.start(w.command(hi()...))
	shown += first.wait().exits(0).all() + second.wait().exits(0).all()
	contains(t, w.sentKey(), "SECRET-access-3")

	// The user disconnects assay, and signs in again over SSH with the same client.
	s.locked(func() { s.access, s.refresh = "", "" })
	w.run(hi()...).exits(1).says("sign-in has ended", "assay login chatgpt")
	pasted, err := w.login("chatgpt", byPaste)
	must(t, err)
	contains(t, pasted, "not the address of this sign-in")
	w.run(hi()...).exits(0)

	w.run("logout").exits(0).says("signed out of chatgpt")
	w.run(hi()...).exits(1).says("assay login chatgpt")
	s.locked(func() { s.demand(s.clients == 1 && s.revoked == 1, "one client is registered, and revoked") })
	lacks(t, shown+pasted+w.read("~/trace")+w.read("~/.assay/vault.json"), "SECRET")
}

func TestASignInThatFallsShortIsNotKept(t *testing.T) {
	w := newWorld(t)
	s := w.issuer()
	denied := func(address string, _ io.Writer) {
		visit(t, strings.Replace(address, "code=one-time", "error=access_denied", 1))
	}
	for _, c := range []struct {
		scope, nonce, want string
		arrive             func(string, io.Writer)
	}{
		{"openid", "", "did not let assay use its plan", byPaste},
		{planScopes, "stale", "not for this sign-in", byPaste},
		{planScopes, "", "access_denied", denied},
	} {
		s.locked(func() { s.scope, s.nonce = c.scope, c.nonce })
		if shown, err := w.login("chatgpt", c.arrive); err == nil || !strings.Contains(shown, c.want) {
			t.Errorf("want %q, got %v after: %s", c.want, err, shown)
		}
		w.wantFile("~/.assay/vault.json", missing)
	}
}

func TestSigningInWithOpenRouterOrAKey(t *testing.T) {
	w := newWorld(t)
	s := w.issuer()
	for _, arrive := range []func(string, io.Writer){w.byBrowser, byPaste} {
		_, err := w.login("OpenRouter", arrive)
		must(t, err)
		w.run("-p", "hi").exits(0)
		w.plain("/logout\n").says("removed the key for openrouter")
	}
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+s.URL)
	o := w.plain("/login anthropic\nSECRET-wrong\nSECRET-key\nhi\n").says("Claude subscription", "That key is wrong", "from anthropic", "done")
	lacks(t, o.all(), "SECRET")
}
