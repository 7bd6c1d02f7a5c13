package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// ChatGPTIssuer is the address of OpenAI's own sign-in service.
const ChatGPTIssuer = "https://auth.openai.com"

const (
	// newClient asks for a client of the user's own to be registered.
	newClient = "dynamic_agent_client"
	resource  = "https://api.openai.com/v1"
	planScope = "chatgpt.tokens.use.direct"
	scopes    = "openid profile email offline_access resource.invoke " + planScope
	formType  = "application/x-www-form-urlencoded"
)

// ErrEnded says that a grant cannot be refreshed any more.
var ErrEnded = errors.New("the sign-in has ended")

// ChatGPT is "Sign in with ChatGPT" for open-source apps, as documented at
// https://developers.openai.com/siwc/token-sharing-open-source.
type ChatGPT struct {
	Issuer string
	Client *http.Client
}

// Grant is a user's leave to use their plan. It is stored as JSON.
type Grant struct {
	// ClientID was issued to this installation, for this account.
	ClientID string `json:"clientId"`
	Email    string `json:"email,omitempty"`
	Access   string `json:"access,omitempty"`
	// Refresh works once. To send it twice ends the sign-in.
	Refresh string `json:"refresh,omitempty"`
	// RefreshAt comes a little before the access token Expires.
	RefreshAt time.Time `json:"refreshAt,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
}

// NewHostID returns a name for this installation, which the caller must keep.
func NewHostID() string {
	id := make([]byte, 16)
	rand.Read(id)
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // a UUID of version 4
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// SignIn gets a grant. It registers a client unless an earlier grant's is given.
func (c ChatGPT) SignIn(ctx context.Context, user User, hostID, clientID string) (Grant, error) {
	verifier, state, nonce := oauth2.GenerateVerifier(), rand.Text(), rand.Text()
	redirect, query, err := user.take(ctx, visit{path: "/auth/callback", state: state, page: func(redirect string) string {
		query := url.Values{
			"client_id": {cmp.Or(clientID, newClient)}, "ext_agent_host_id": {hostID}, "response_type": {"code"}, "redirect_uri": {redirect},
			"scope": {scopes}, "resource": {resource}, "state": {state}, "nonce": {nonce},
			"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
		}
		if clientID == "" {
			query.Set("agent_name_hint", "assay")
		}
		return c.Issuer + "/api/accounts/authorize?" + query.Encode()
	}})
	if err != nil {
		return Grant{}, err
	}
	g := Grant{ClientID: cmp.Or(clientID, query.Get("client_id"))}
	if g.ClientID == "" || g.ClientID == newClient {
		return Grant{}, errors.New("the sign-in failed: no client was registered")
	}
	t, err := c.exchange(ctx, g, url.Values{"grant_type": {"authorization_code"}, "code": {query.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {redirect}})
	if err == nil {
		g.Email, err = c.identify(t.ID, g.ClientID, nonce)
	}
	if err != nil {
		return Grant{}, fmt.Errorf("the sign-in failed: %w", err)
	}
	if !slices.Contains(strings.Fields(cmp.Or(t.Scope, query.Get("scope"))), planScope) {
		return Grant{}, errors.New("the account did not let assay use its plan; sign in again and allow that, which takes a paid plan")
	}
	return g.with(t), nil
}

// Refresh uses up the grant's refresh token, and returns the grant that replaces it.
func (c ChatGPT) Refresh(ctx context.Context, g Grant) (Grant, error) {
	t, err := c.exchange(ctx, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	if r, refused := errors.AsType[*refusal](err); refused && slices.Contains([]string{
		"invalid_grant", "invalid_client", "invalid_refresh_token", "refresh_token_expired", "refresh_token_invalidated", "refresh_token_reused", "token_expired",
	}, r.code) {
		// The client is good for the next sign-in, unless it was what was refused.
		if r.code == "invalid_client" {
			g.ClientID = ""
		}
		return Grant{ClientID: g.ClientID}, ErrEnded
	}
	if err != nil {
		return g, err
	}
	return g.with(t), nil
}

// Revoke ends a grant at the service.
func (c ChatGPT) Revoke(ctx context.Context, g Grant) error {
	form := url.Values{"token": {g.Refresh}, "token_type_hint": {"refresh_token"}, "client_id": {g.ClientID}}
	return post[struct{}](ctx, c.Client, c.Issuer+"/api/accounts/oauth/revoke", formType, form.Encode(), nil)
}

type tokens struct {
	Access   string `json:"access_token"`
	Refresh  string `json:"refresh_token"`
	ID       string `json:"id_token"`
	Lifetime int    `json:"expires_in"`
	Scope    string
}

func (c ChatGPT) exchange(ctx context.Context, g Grant, form url.Values) (t tokens, err error) {
	form.Set("client_id", g.ClientID)
	form.Set("resource", resource)
	err = post(ctx, c.Client, c.Issuer+"/api/accounts/oauth/token", formType, form.Encode(), &t)
	if err == nil && t.Access == "" {
		err = errors.New("no token came back")
	}
	return t, err
}

func (g Grant) with(t tokens) Grant {
	now, lifetime := time.Now().Round(0), cmp.Or(time.Duration(t.Lifetime)*time.Second, time.Hour)
	g.Access, g.Refresh = t.Access, cmp.Or(t.Refresh, g.Refresh)
	g.RefreshAt, g.Expires = now.Add(lifetime-lifetime/20), now.Add(lifetime)
	return g
}

// identify checks that an ID token is for this sign-in, and returns its email. It
// came straight from the issuer over TLS, which stands in for its signature
// (OpenID Connect Core, 3.1.3.7).
func (c ChatGPT) identify(token, clientID, nonce string) (string, error) {
	var claims struct {
		Iss, Nonce, Email string
		Aud               json.RawMessage // a string, or a list of them
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		data, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(data, &claims) // Claims that cannot be read fail below.
	}
	if strings.TrimSuffix(claims.Iss, "/") != c.Issuer || claims.Nonce != nonce || !strings.Contains(string(claims.Aud), `"`+clientID+`"`) {
		return "", errors.New("the ID token is not for this sign-in")
	}
	return claims.Email, nil
}
