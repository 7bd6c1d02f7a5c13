package web

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// serve returns a client to which every name means the test's own server, and
// the list of what it has asked and looked up.
func serve(t *testing.T, handler http.HandlerFunc) (Client, *httptest.Server, *[]string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	var steps []string
	return Client{
		Permit: func(_ context.Context, v Visit) error {
			steps = append(steps, fmt.Sprint("ask ", v.URL.Hostname(), " ", v.Private.IsValid(), " ", v.Redirected))
			if v.URL.Hostname() == "refused.test" {
				return errors.New("no")
			}
			return nil
		},
		lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			steps = append(steps, "look up "+host)
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		},
		proxy:   func(*http.Request) (*url.URL, error) { return nil, nil },
		timeout: patience,
	}, server, &steps
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	ascii := strings.Repeat("a", 2000)
	for _, c := range []struct{ kind, body, want string }{
		{"text/html", `<title>T</title><script>x()</script><nav>menu</nav><p>See <a href="b">this</a>.<img src="data:x"><pre><code class="language-go">a &lt; b</code></pre>`,
			"# T\n\nSee [this](URL/docs/b).\n\n```go\na < b\n```"},
		{"text/html", `<header>site</header><main><h1>Head</h1><table><tr><th>k<th>v<tr><td>1<td>2</table></main>`, "# Head\n\n| k | v |\n|---|---|\n| 1 | 2 |"},
		{"text/html", `<p>Vec&lt;T&gt; &amp;&amp; snake_case &amp;lt;`, "Vec<T> && snake_case &lt;"},
		{"text/html; charset=iso-8859-1", "<p>ol\xe9", "olé"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/plain", ascii + "é <b>", ascii + "é <b>"},
		{"application/json", `{"a": "<p>"}`, `{"a": "<p>"}`},
	} {
		client, server, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			_, _ = io.WriteString(w, c.body)
		})
		page, err := client.Get(t.Context(), server.URL+"/docs/a")
		if got := strings.ReplaceAll(page.Text, server.URL, "URL"); got != c.want || err != nil {
			t.Errorf("%.40q: got %q, %v", c.body, got, err)
		}
	}
}

func TestEachHopIsPermittedBeforeItIsLookedUp(t *testing.T) {
	t.Parallel()
	client, server, steps := serve(t, func(w http.ResponseWriter, r *http.Request) {
		host, port, _ := strings.Cut(r.Host, ":")
		next := map[string]string{"127.0.0.1": "inner.test", "inner.test": "refused.test"}[host]
		http.Redirect(w, r, "http://"+next+":"+port, http.StatusFound)
	})
	_, err := client.Get(t.Context(), server.URL)
	want := []string{"ask 127.0.0.1 true false", "ask inner.test false true", "look up inner.test", "ask inner.test true true", "ask refused.test false true"}
	if err == nil || !slices.Equal(*steps, want) {
		t.Errorf("got %q, %v", *steps, err)
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":        http.NotFound,
		"after 10 redirects":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
		"not an http or https": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "file:///none", http.StatusFound) },
		"application/pdf, not": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "%PDF-1.7") },
		"longer than the limit": func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"limit of 5 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			for zip, err := gzip.NewWriter(w), error(nil); err == nil; {
				if _, err = zip.Write(make([]byte, 1<<20)); err == nil {
					err = zip.Flush()
				}
			}
		},
	} {
		client, server, _ := serve(t, handler)
		if want == "longer than the limit" {
			client.timeout = 50 * time.Millisecond
		}
		if _, err := client.Get(t.Context(), server.URL); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The addresses are only classified; nothing is sent to them.
func TestPrivate(t *testing.T) {
	t.Parallel()
	for want, addresses := range map[bool]string{
		true:  "127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1",
		false: "192.0.2.1 172.32.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::c000:201",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if private(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want private: %v", address, want)
			}
		}
	}
}

func BenchmarkMarkdown(b *testing.B) {
	for name, piece := range map[string]string{"prose": `<p>Some <b>bold</b> and <a href="/x">a link</a> &amp; *more*.</p>`, "list": "<li>an item</li>", "rows": "<tr><td>a<td>b", "inline": "<b>a</b>"} {
		body := []byte("<ul><table>" + strings.Repeat(piece, (1<<20)/len(piece)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = toText(body, "text/html", &url.URL{})
			}
		})
	}
}
