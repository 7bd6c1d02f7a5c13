// Package signin gets credentials from a provider through the user's browser, by
// OAuth with PKCE and a redirect to loopback. It stores nothing.
package signin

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
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/browser"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
)

const (
	// patience is how long the user has in the browser.
	patience = 10 * time.Minute
	// callTime is less than another assay will wait for its turn to refresh.
	callTime = 20 * time.Second
)

// User is the person who signs in.
type User struct {
	// Env is that of the browser.
	Env  environ.Env
	Ask  ask.Func
	Tell func(text string)
}

// visit is one trip of the browser to a sign-in page and back.
type visit struct {
	// path is where the browser comes back to, and state what it must bring along.
	path, state string
	// page returns the address to open, given the one to come back to.
	page func(redirect string) string
}

// take sends the user on the visit, and returns the query that the browser came
// back with. A browser on another machine cannot come back, so the user may paste
// the address at which it got stuck.
func (u User) take(ctx context.Context, v visit) (redirect string, query url.Values, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	redirect = "http://" + listener.Addr().String() + v.path
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the sign-in was not finished in %s", patience))
	defer cancel()

	returned := make(chan url.Values, 1)
	accept := func(address *url.URL) bool {
		if address.Path != v.path || address.Query().Get("state") != v.state {
			return false
		}
		select {
		case returned <- address.Query():
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: callTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !accept(r.URL) {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "You can close this page and go back to assay.\n")
	})}
	u.open(v.page(redirect))
	var work parallel.Group
	work.Run(func() { _ = server.Serve(listener) })
	work.Run(func() {
		if !u.awaitPaste(ctx, accept) {
			cancel()
		}
	})
	select {
	case query = <-returned:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	cancel()
	// The page is given a moment to reach the browser.
	closing, closed := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
	defer closed()
	_, _ = server.Shutdown(closing), server.Close()
	if err := cmp.Or(work.Wait(), err); err != nil {
		return "", nil, err
	}
	if query.Get("code") == "" {
		return "", nil, fmt.Errorf("the sign-in failed: %s", cmp.Or(query.Get("error_description"), query.Get("error"), "no code came back"))
	}
	return redirect, query, nil
}

func (u User) open(page string) {
	u.Tell("Sign in at this address, if no browser opens:\n" + page)
	// Over SSH, a browser would open where nobody is looking.
	if u.Env.Get("SSH_CONNECTION") == "" || u.Env.Get("BROWSER") != "" {
		parallel.Start(browser.Command(u.Env, page).Run) // The browser may well outlive assay.
	}
}

// awaitPaste asks for the address until it gets the right one. It returns false
// if the user gives up.
func (u User) awaitPaste(ctx context.Context, accept func(*url.URL) bool) bool {
	question := ask.Question{Kind: ask.Line, Title: "Waiting for the browser. Or paste the address that it ends at:",
		Reason: "A browser on another machine ends at a page on 127.0.0.1 that does not load."}
	for {
		answer, err := u.Ask(ctx, question)
		text := strings.TrimSpace(answer.Text)
		if err != nil || text == "" {
			return err != nil // With nobody to ask, the browser may still come.
		}
		if address, err := url.Parse(text); err == nil && accept(address) {
			return true
		}
		question.Reason = "That is not the address of this sign-in. Copy all of it from the browser, or leave it empty to give up."
	}
}

// refusal is an endpoint's answer to a request that it did not grant.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("HTTP %d: %s", r.status, cmp.Or(r.message, r.code, http.StatusText(r.status)))
}

// post sends a body, and decodes the answer if there is one.
func post[T any](ctx context.Context, client *http.Client, address, contentType, body string, answer *T) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json"}, "User-Agent": {"assay"}}
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(res.Body, 1<<20))
	switch {
	case res.StatusCode/100 != 2:
		return readRefusal(res.StatusCode, data)
	case err != nil || answer == nil:
		return err
	case json.Unmarshal(data, answer) != nil:
		return errors.New("the answer is not the JSON that was expected")
	}
	return nil
}

// readRefusal takes both OAuth's form of an error and that of the vendors' APIs.
// Whichever does not fit leaves its fields empty.
func readRefusal(status int, data []byte) *refusal {
	var flat struct {
		Error       string
		Description string `json:"error_description"`
	}
	var nested struct {
		Error struct{ Code, Message string }
	}
	_, _ = json.Unmarshal(data, &flat), json.Unmarshal(data, &nested)
	return &refusal{status, cmp.Or(flat.Error, nested.Error.Code), cmp.Or(flat.Description, nested.Error.Message)}
}
