package provider

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
)

// headers returns those that a vendor's variable and the settings give a provider.
func (defs definitions) headers(vendor catalog.Vendor, saved config.Provider) http.Header {
	headers := http.Header{}
	for line := range strings.Lines(defs.env.Get(vendor.HeadersVariable)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	for name, value := range saved.Headers {
		if strings.Contains(value, "${") {
			value = os.Expand(value, defs.env.Get)
		}
		headers.Set(name, strings.TrimSpace(value))
	}
	return headers
}

// checkHeaders quotes nothing, since a header may hold a key.
func checkHeaders(headers http.Header) error {
	for name := range headers {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r > '~' || !isNameRune(r) }) || strings.ContainsAny(headers.Get(name), "\r\n\x00") {
			return errors.New("a header's name must be one word, and its value one line")
		}
	}
	return nil
}

// holdKey reports whether the headers take the place of a key.
func holdKey(headers http.Header) bool {
	return headers.Get("Authorization")+headers.Get("X-Api-Key")+headers.Get("Api-Key") != ""
}

// secretIn returns the credential in a header, without a word such as "Bearer"
// before it, or "" if its name does not suggest one.
func secretIn(name, value string) string {
	if slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
		return value[strings.LastIndexByte(value, ' ')+1:]
	}
	return ""
}
