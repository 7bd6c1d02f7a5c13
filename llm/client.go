package llm

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// NewClient returns an HTTP client for model servers. It goes through proxy,
// or if that is nil through the one that the environment names, except to this
// machine. It follows a redirect only within one scheme, host and port, so that
// neither a key nor a conversation reaches a server it was not meant for.
func NewClient(proxy *url.URL) *http.Client {
	return &http.Client{
		CheckRedirect: stayOnHost,
		Transport: &http.Transport{
			Proxy: func(req *http.Request) (*url.URL, error) {
				switch {
				case IsLoopback(req.URL.Hostname()):
					return nil, nil
				case proxy != nil:
					return proxy, nil
				}
				return http.ProxyFromEnvironment(req)
			},
			// Long enough for a resolver to fall back on its second name server.
			DialContext:         (&net.Dialer{Timeout: 7 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			// Pings find a connection that died while the machine slept.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			IdleConnTimeout:     5 * time.Minute,
			MaxIdleConnsPerHost: 16,
			WriteBufferSize:     64 << 10,
		},
	}
}

// IsLoopback reports whether host, a name or an address without a port, is
// this machine. The unspecified address counts, as dialling it does.
func IsLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

func stayOnHost(req *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) >= 5 || req.Method != first.Method ||
		req.URL.Scheme != first.URL.Scheme || !strings.EqualFold(req.URL.Host, first.URL.Host) {
		return http.ErrUseLastResponse
	}
	return nil
}
