// Package web gets pages for a model to read.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxBody      = 5 << 20
	maxRedirects = 10
	patience     = 30 * time.Second
)

// Visit is a request that is about to be made.
type Visit struct {
	URL *url.URL
	// Site is the host, with its port unless that is the scheme's usual one.
	Site string
	// Private is the address that the host stands for, if that is not public.
	Private    netip.Addr
	Redirected bool
}

// Client gets pages. Permit must be set.
type Client struct {
	// Permit is asked before each request, redirects included, and before the
	// host is looked up, since a name can carry data too. It is asked again if
	// the name turns out to stand for an address that is not public.
	Permit func(ctx context.Context, v Visit) error

	// Tests set these, so as to reach nothing but their own servers.
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	proxy   func(*http.Request) (*url.URL, error)
	timeout time.Duration
}

// Page is a document as text.
type Page struct {
	// URL is where the last redirect led.
	URL  string
	Text string
}

// Get returns the document at address, as Markdown if it is HTML.
func (c Client) Get(ctx context.Context, address string) (Page, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	target, err := url.Parse(address)
	if err != nil {
		return Page{}, err
	}
	if c.lookup == nil {
		c.lookup, c.proxy, c.timeout = net.DefaultResolver.LookupNetIP, http.ProxyFromEnvironment, patience
	}
	for hop := range maxRedirects + 1 {
		var page Page
		if page, target, err = c.visit(ctx, target, hop > 0); target == nil {
			return page, err
		}
	}
	return Page{}, fmt.Errorf("gave up after %d redirects", maxRedirects)
}

// visit makes one request. It returns a page, or where a redirect points.
func (c Client) visit(ctx context.Context, target *url.URL, redirected bool) (Page, *url.URL, error) {
	if target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return Page{}, nil, fmt.Errorf("%s is not an http or https URL", target.Redacted())
	}
	addresses, err := c.admit(ctx, Visit{URL: target, Site: site(target), Redirected: redirected})
	if err != nil {
		return Page{}, nil, err
	}
	// The clock starts here, so that the user's time to answer does not count.
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("%s took longer than the limit of %s", target.Host, c.timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return Page{}, nil, err
	}
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	request.Header.Set("User-Agent", "assay")
	transport := &http.Transport{Proxy: c.proxy, DisableKeepAlives: true, ForceAttemptHTTP2: true}
	if !c.proxied(target) {
		transport.DialContext = pinned(addresses)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Page{}, nil, err
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return Page{}, next, nil
	}
	page, err := read(response)
	return page, nil, err
}

// admit gets permission for a visit, and returns the addresses that it is for.
func (c Client) admit(ctx context.Context, v Visit) ([]netip.Addr, error) {
	host := strings.ToLower(v.URL.Hostname())
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	switch {
	case host == "localhost" || strings.HasSuffix(host, ".localhost"):
		addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	case err != nil:
		if err := c.Permit(ctx, v); err != nil {
			return nil, err
		}
		addresses, err = c.lookup(ctx, "ip", host)
		if err != nil && !c.proxied(v.URL) {
			return nil, err // behind a proxy, only the proxy may know the name
		}
		if !slices.ContainsFunc(addresses, private) {
			return addresses, nil
		}
	}
	if at := slices.IndexFunc(addresses, private); at >= 0 {
		v.Private = addresses[at].Unmap()
	}
	return addresses, c.Permit(ctx, v)
}

func (c Client) proxied(target *url.URL) bool {
	proxy, _ := c.proxy(&http.Request{URL: target})
	return proxy != nil
}

// pinned connects only to the addresses that were judged: a second
// lookup could give others.
func pinned(addresses []netip.Addr) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{Timeout: patience / time.Duration(len(addresses)+1)}
		_, port, _ := net.SplitHostPort(address)
		err := errors.New(address + " has no address")
		for _, ip := range addresses {
			var conn net.Conn
			if conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
				return conn, nil
			}
		}
		return nil, err
	}
}

func site(u *url.URL) string {
	usual := ":443"
	if u.Scheme == "http" {
		usual = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

// private reports whether an address is anything but one on the public internet.
func private(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if b := ip.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // NAT64
		ip = netip.AddrFrom4([4]byte(b[12:]))
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10"}
	return !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(reserved, func(block string) bool { return netip.MustParsePrefix(block).Contains(ip) })
}

func read(response *http.Response) (Page, error) {
	page := Page{URL: response.Request.URL.Redacted()}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return page, err
	}
	if len(body) > maxBody {
		return page, fmt.Errorf("%s is over the limit of %d MiB; download it with a command instead", page.URL, maxBody>>20)
	}
	page.Text, err = toText(body, response.Header.Get("Content-Type"), response.Request.URL)
	if response.StatusCode/100 != 2 {
		return page, fmt.Errorf("%s answered %s\n%.500s", page.URL, response.Status, page.Text)
	}
	return page, err
}
