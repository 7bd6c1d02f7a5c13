package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// route is how a provider is reached.
type route struct {
	name string
	// vendor is the zero value for a user's provider.
	vendor      catalog.Vendor
	api         llm.API
	base, proxy string
	// baseFrom is the flag or variable that gave the base in this run, if any.
	baseFrom string
	keyless  bool
	// declared is set if models.json names the protocol.
	declared   bool
	headers    http.Header
	keyCommand string
}

const baseFlag = "--base"

// check verifies the route's addresses and finds its protocol.
func (r *route) check(style string) (err error) {
	if _, err := parseProxy(r.proxy); err != nil {
		return err
	}
	switch {
	case r.base == "" && r.vendor.Name == "":
		return errors.New("it has no base URL; give one with --base")
	case r.base == "" && r.vendor.BaseVariable != "":
		return fmt.Errorf("it has no address; set %s, or give one with --base", r.vendor.BaseVariable)
	}
	if r.base != "" {
		r.base, err = catalog.ParseBase(r.base)
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(r.baseFrom, "settings.json"), err)
		}
	}
	if r.url().Path == "" {
		r.base += r.vendor.BasePath
	}
	if style != "" {
		protocol, err := catalog.ParseStyle(style)
		r.api = protocol.API
		return err
	}
	if !r.atVendor() {
		r.api = cmp.Or(r.vendor.APIElsewhere, r.api)
	}
	return nil
}

func (r route) protocol() catalog.Protocol {
	protocol, _ := catalog.FindProtocol(r.api) // The route was checked when it was made.
	return protocol
}

// bestAPI returns the protocol to try first for a model. If the server turns out
// not to have it, the route's own is used.
func (r route) bestAPI(id string) llm.API {
	switch {
	case r.software() == catalog.OllamaSoftware:
		return llm.OllamaChat
	case r.api == llm.ChatCompletions && !r.declared && (r.vendor.Name == "" || r.vendor.Name == catalog.OpenAI) && (llm.Model{ID: id}).GPT() > 0:
		return llm.Responses // Over Chat Completions, GPT cannot reason and call tools at once.
	}
	return r.api
}

// software returns what is known of the server without asking it.
func (r route) software() catalog.Software {
	if r.api == llm.OllamaChat || r.vendor.Software == catalog.OtherSoftware && r.url().Port() == catalog.OllamaPort {
		return catalog.OllamaSoftware
	}
	return r.vendor.Software
}

func (r route) url() *url.URL {
	u, _ := url.Parse(r.base) // The route was checked when it was made.
	return u
}

// host names the server as keys are bound to it: scheme, name and port.
func (r route) host() string {
	if r.base == "" {
		return "AWS"
	}
	u := r.url()
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

func (r route) hostedBy(vendor catalog.Vendor) bool {
	return vendor.Name != "" && r.host() == route{base: vendor.Base}.host() || slices.ContainsFunc(vendor.Hosts, func(pattern string) bool {
		matches, _ := path.Match(pattern, r.host()) // A malformed pattern matches nothing.
		return matches
	})
}

// atVendor reports whether this is a cloud vendor at its own address, where the
// catalogue says what there is.
func (r route) atVendor() bool { return !r.vendor.Local && r.hostedBy(r.vendor) }

// isPlan reports whether requests are made on a ChatGPT sign-in.
func (r route) isPlan() bool { return r.vendor.Name == catalog.ChatGPT }

func (r route) loopback() bool { return llm.IsLoopback(r.url().Hostname()) }

// nearby reports whether the server is likely to be the user's own.
func (r route) nearby() bool { return r.vendor.Local || r.loopback() || r.url().Scheme == "http" }

// parseProxy returns nil for no proxy. Its error does not repeat the text,
// which may hold a password.
func parseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("a proxy must look like http://[USER:PASSWORD@]HOST:PORT, or start with https:// or socks5://")
	}
	return u, nil
}

func proxyPassword(proxy string) string {
	u, _ := parseProxy(proxy)
	if u == nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}
