package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/browser"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/vault"
)

const (
	// maxSignIns ends the loop with a server that is never satisfied.
	maxSignIns   = 2
	signInTime   = 5 * time.Minute
	tokenTimeout = 30 * time.Second
	grantVersion = 1
)

var errSignIn = errors.New("needs sign-in")

func vaultName(server string) string { return "mcp:" + server }

// grant is what the vault keeps: a token, and what it takes to renew it.
type grant struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Token        *oauth2.Token    `json:"token"`
	// Resource is the server that the token is for, which each renewal must name.
	Resource string `json:"resource,omitempty"`
}

// signIn is OAuth for one connection. The SDK speaks the protocol; this asks
// the user, catches the browser's return, and keeps the tokens.
type signIn struct {
	server *server
	tasks  *parallel.Group // the connection's
	oauth  config.MCPOAuth
	entry  vault.Entry
	client *http.Client

	mu    sync.Mutex // guards grant
	grant *grant

	flow     sync.Mutex // one sign-in at a time; guards the rest
	handler  *auth.AuthorizationCodeHandler
	listener net.Listener
	resource string
}

func (s *server) newSignIn(c *connection, entry config.MCPServer) *signIn {
	address, _, _ := strings.Cut(entry.URL, "?")
	in := &signIn{
		server: s, tasks: &c.tasks, oauth: entry.OAuth,
		entry: vault.Entry{Name: vaultName(s.name), Host: address}, client: &http.Client{Timeout: tokenTimeout},
	}
	in.load()
	return in
}

// load takes the stored grant, if there is one for this very URL.
func (in *signIn) load() {
	store := in.server.hub.options.Vault
	if entries, _ := store.Entries(); !slices.Contains(entries, in.entry) {
		return
	}
	var stored grant
	if text, err := store.Get(in.entry); err == nil && json.Unmarshal([]byte(text), &stored) == nil && stored.Version == grantVersion && stored.Token != nil {
		in.grant = &stored
	}
}

func (in *signIn) save(g *grant) {
	in.grant = g
	text, _ := json.Marshal(g) // holds only strings, numbers and a time
	if err := in.server.hub.options.Vault.Put(in.entry, string(text)); err != nil {
		in.server.hub.options.Notify(true, fmt.Sprintf("the sign-in to %s lasts only until assay exits: %v", in.server.name, err))
	}
}

// TokenSource implements [auth.OAuthHandler].
func (in *signIn) TokenSource(context.Context) (oauth2.TokenSource, error) { return in, nil }

// Token returns the token, renewed if need be, or nil if the user must sign in.
func (in *signIn) Token() (*oauth2.Token, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.grant != nil && !in.grant.Token.Valid() {
		in.load() // another assay may have renewed it, and so used up our refresh token
	}
	switch {
	case in.grant == nil:
		return nil, nil
	case in.grant.Token.Valid(), in.grant.Token.RefreshToken == "":
		return in.grant.Token, nil
	}
	g := *in.grant
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}}
	if g.Resource != "" {
		form.Set("resource", g.Resource)
	}
	// Only this kind of client lets a request for a token have parameters of ours.
	client := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle, EndpointParams: form}
	var err error
	g.Token, err = client.Token(context.WithValue(context.Background(), oauth2.HTTPClient, in.client))
	if _, revoked := errors.AsType[*oauth2.RetrieveError](err); revoked {
		in.grant = nil
		return nil, nil
	}
	if err == nil {
		in.save(&g)
	}
	return g.Token, err
}

// Authorize implements [auth.OAuthHandler]. It opens a browser only for a user
// who is waiting on this server and agrees.
func (in *signIn) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusForbidden && !strings.Contains(response.Header.Get("WWW-Authenticate"), "insufficient_scope") {
		return errors.New(response.Status)
	}
	s := in.server
	who := s.caller.Load()
	if who == nil || who.signIns.Add(1) > maxSignIns {
		return errSignIn
	}
	in.flow.Lock()
	defer in.flow.Unlock()
	defer s.withUser()()
	if !who.consented {
		q := ask.Question{Kind: ask.Confirm, Title: "Sign in to MCP server " + s.name + " in your browser?", Body: s.target()}
		if answer, err := s.hub.options.Ask(who.ctx, q); err != nil || !answer.Yes {
			return errSignIn
		}
	}
	ctx, cancel := context.WithTimeout(ctx, signInTime)
	defer cancel()
	defer context.AfterFunc(who.ctx, cancel)()

	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(in.oauth.CallbackPort))
	if err != nil {
		return err
	}
	in.oauth.CallbackPort = listener.Addr().(*net.TCPAddr).Port // a second sign-in keeps the address
	in.listener = listener
	defer listener.Close()
	if in.handler == nil {
		if in.handler, err = auth.NewAuthorizationCodeHandler(in.settings()); err != nil {
			return err
		}
	}
	return in.handler.Authorize(ctx, request, response)
}

func (in *signIn) settings() *auth.AuthorizationCodeHandlerConfig {
	redirect := fmt.Sprintf("http://localhost:%d/callback", in.oauth.CallbackPort)
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              redirect,
		AuthorizationCodeFetcher: in.visit,
		RequestRefreshToken:      true,
		Client:                   in.client,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "assay", RedirectURIs: []string{redirect}, GrantTypes: []string{"authorization_code", "refresh_token"},
		}},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			in.mu.Lock()
			defer in.mu.Unlock()
			in.save(&grant{grantVersion, client.ClientID, client.ClientSecret, client.Endpoint.TokenURL, client.Endpoint.AuthStyle, token, in.resource})
			return oauth2.StaticTokenSource(token), nil
		},
	}
	switch id := in.oauth.ClientID; {
	case strings.HasPrefix(id, "https://"):
		settings.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	case id != "":
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
		if secret := in.oauth.ClientSecret; secret != "" {
			settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
	}
	return settings
}

// visit sends the user to the sign-in page, and waits for the browser to come back.
func (in *signIn) visit(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, fmt.Errorf("its sign-in page %q is not a web page", args.URL)
	}
	in.resource = page.Query().Get("resource")
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: tokenTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != page.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Connection", "close")
		_, _ = io.WriteString(w, "You can close this page and go back to assay.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	listener := in.listener
	in.tasks.Run(func() { _ = callback.Serve(listener) }) // until Authorize closes the listener
	in.server.hub.options.Notify(false, "If no browser opens, sign in at\n"+args.URL)
	in.openBrowser(args.URL)
	select {
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the sign-in failed: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, errSignIn
	}
}

// openBrowser does its best; the user has been shown the address too.
func (in *signIn) openBrowser(address string) {
	options := in.server.hub.options
	cmd := browser.Command(options.Env, address)
	cmd.Env = options.Environ()
	in.tasks.Run(func() { _ = cmd.Run() })
}
