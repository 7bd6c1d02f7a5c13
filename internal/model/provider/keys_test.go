package provider

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

const (
	exportedKey = "made-up-exported"
	storedKey   = "made-up-stored"
	exported    = "OPENAI_API_KEY=" + exportedKey
)

func TestWhereAnExportedKeyMayGo(t *testing.T) {
	for name, c := range map[string]struct {
		base      string
		agree     bool
		want      string
		questions int
	}{
		"its own vendor":      {"https://api.openai.com:443/v1", false, exportedKey, 0},
		"this machine":        {"http://localhost:1/v1", true, "", 0},
		"elsewhere, agreed":   {"https://gateway.test/v1", true, exportedKey, 1},
		"elsewhere, declined": {"https://gateway.test/v1", false, "refused", 1},
		"a look-alike":        {"https://api.openai.com.gateway.test/v1", false, "refused", 1},
		"another port":        {"https://api.openai.com:8443/v1", false, "refused", 1},
		"plain http":          {"http://gateway.test/v1", true, "refused", 0},
		"its vendor, by http": {"http://api.openai.com/v1", true, "refused", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, exported)
			w.agree = c.agree
			w.gateway(c.base)
			connection := w.open(w.registry(), "gateway:m")
			equal(t, "key", w.keySent(connection), c.want)
			equal(t, "key the second time", w.keySent(connection), c.want)
			equal(t, "questions", len(w.questions), c.questions)
			equal(t, "consent saved", len(w.settings().KeyConsent) > 0, c.agree && c.questions > 0)
		})
	}
}

func TestConsentLastsButOnlyForOneKeyAndHost(t *testing.T) {
	w := newWorld(t, exported)
	w.gateway("https://one.test/v1")
	w.agree = true
	must(t, w.send(w.open(w.registry(), "gateway:m")))

	w.agree = false
	equal(t, "in the next run", w.keySent(w.open(w.registry(), "gateway:m")), exportedKey)
	w.write("models.json", `[{"id": "m2", "provider": "two", "api": "openai-completions", "baseUrl": "https://two.test/v1"}]`)
	equal(t, "at another host", w.keySent(w.open(w.registry(), "m2")), "refused")
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return entry == exported })
	w.store(genericKey, "", storedKey)
	equal(t, "another key", w.keySent(w.open(w.registry(), "gateway:m")), "refused")
}

func TestTheBackgroundNeitherAsksNorSendsAKeyThatNeedsConsent(t *testing.T) {
	w := newWorld(t, exported)
	w.agree = true
	w.gateway("https://gateway.test/v1")
	w.start(Start{Flags: Flags{Model: "gateway:m"}}).Probe(t.Context())
	equal(t, "questions", len(w.questions), 0)
	equal(t, "requests with a key", slices.ContainsFunc(w.sent, func(r *http.Request) bool { return r.Header.Get("Authorization") != "" }), false)
}

func TestNamingABaseIsConsentButNotForPlainHTTP(t *testing.T) {
	w := newWorld(t, exported)
	equal(t, "https", w.keySent(w.start(Start{Flags: Flags{Base: "https://gateway.test/v1", Model: "m"}}).Chosen()), exportedKey)
	equal(t, "http", w.keySent(w.start(Start{Flags: Flags{Base: "http://gateway.test/v1", Model: "m"}}).Chosen()), "refused")
	equal(t, "questions", len(w.questions), 0)
}

func TestAServerThatNeedsNoKeyGetsNone(t *testing.T) {
	w := newWorld(t, exported, "OPENAI_BASE_URL=https://gateway.test/v1")
	w.write("models.json", `[{"id": "m", "provider": "openai", "api": "openai-completions", "compat": {"requiresApiKey": false}}]`)
	equal(t, "key", w.keySent(w.open(w.registry(), "m")), "")
}

func TestOneVendorsVariableDoesNotServeAnother(t *testing.T) {
	w := newWorld(t, exported)
	w.agree = true
	equal(t, "key", w.keySent(w.open(w.registry(), "deepseek:m")), "refused")
}

func TestAStoredKeyIsBoundToItsHost(t *testing.T) {
	w := newWorld(t)
	w.agree = true
	w.store("gateway", "https://one.test", storedKey)
	for base, want := range map[string]string{"https://ONE.test/v1": storedKey, "https://two.test/v1": "refused", "http://one.test/v1": "refused"} {
		w.gateway(base)
		equal(t, base, w.keySent(w.open(w.registry(), "gateway:m")), want)
	}
}

func TestASessionKeyIsBoundToItsHostAndNotStored(t *testing.T) {
	w := newWorld(t)
	w.gateway("https://one.test/v1")
	chooser := w.start(Start{Flags: Flags{Model: "gateway:m"}})
	must(t, chooser.Use(t.Context(), "gateway", ` "made-up-typed" `))
	equal(t, "key", w.keySent(chooser.Chosen()), "made-up-typed")
	equal(t, "redacted", w.redactor.RedactKeys("made-up-typed"), "[key]")
	equal(t, "a vault", w.has("vault.json"), false)

	w.gateway("https://two.test/v1")
	chooser.Reload(w.settings(), false)
	equal(t, "key after the move", w.keySent(chooser.Chosen()), "refused")
}

func TestTheGenericKeyNeedsConsentEvenAtAVendor(t *testing.T) {
	w := newWorld(t)
	w.store(genericKey, "", storedKey)
	equal(t, "declined", w.keySent(w.open(w.registry(), "deepseek:m")), "refused")
	w.agree = true
	equal(t, "agreed", w.keySent(w.open(w.registry(), "deepseek:m")), storedKey)
}

// These only ask which key would go, so that the AWS SDK looks for no credentials.
func TestWhichKeysBedrockGets(t *testing.T) {
	for base, foreign := range map[string]bool{
		"https://bedrock-runtime.eu-west-1.amazonaws.com": false,
		"https://bedrock-runtime.gateway.test":            true,
		"https://other.eu-west-1.amazonaws.com":           true,
	} {
		w := newWorld(t, "AWS_BEARER_TOKEN_BEDROCK="+exportedKey)
		w.store(genericKey, "", storedKey)
		w.write("settings.json", `{"providers": {"bedrock": {"base": "`+base+`"}}}`)
		reg := w.registry()
		found, _ := reg.keys.sources(w.open(reg, "bedrock:m").route)
		if want := []source{{name: "AWS_BEARER_TOKEN_BEDROCK", key: exportedKey, foreign: foreign}}; !slices.Equal(found, want) {
			t.Errorf("%s: got %+v, want %+v", base, found, want)
		}
	}
}

func TestOneProvidersHeadersDoNotGoToAnother(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	w.write("models.json", `[{"id": "m", "provider": "company", "api": "openai-completions", "baseUrl": "http://localhost:2/v1",
		"headers": {"X-Token": "made-up-header"}}]`)
	reg := w.registry()
	for name, want := range map[string]string{"company:m": "made-up-header", "gateway:m": ""} {
		must(t, w.send(w.open(reg, name)))
		equal(t, name, w.server.Last().Header.Get("X-Token"), want)
	}
}

func TestEveryCredentialIsRedacted(t *testing.T) {
	w := newWorld(t, "GEMINI_API_KEY=made-up-variable\r")
	w.write("settings.json", `{"providers": {"far": {"base": "https://far.test", "proxy": "http://u:made-up-proxy@proxy.test"}}}`)
	w.write("models.json", `[{"id": "m", "provider": "far", "api": "openai-completions", "headers": {"Authorization": "Bearer made-up-header"}}]`)
	chooser := NewChooser(w.registry(), Start{Flags: Flags{Key: "made-up-flag", Proxy: "u:made-up-option@proxy.test"}})
	_, err := chooser.Add(t.Context(), Addition{Provider: config.Provider{Style: "none"}, Key: "made-up-unused"})
	equal(t, "the addition failed", err != nil, true)
	for secret := range strings.FieldsSeq("variable proxy header flag option unused") {
		equal(t, secret, w.redactor.RedactKeys("made-up-"+secret), "[key]")
	}
	for _, summary := range chooser.Providers() {
		equal(t, "a password in "+summary.Proxy, strings.Contains(summary.Proxy, "made-up"), false)
	}
}

func TestKeysThatAServerQuotesReachNeitherErrorNorTrace(t *testing.T) {
	w := newWorld(t, "GEMINI_API_KEY="+exportedKey)
	w.gateway(w.server.URL + "/v1")
	w.store("gateway", w.server.URL, storedKey)
	quote := `{"error": {"message": "neither ` + storedKey + ` nor ` + exportedKey + `"}}`
	w.server.Play(llmtest.Replies(
		llmtest.Reply{Status: http.StatusServiceUnavailable, Body: quote, Header: http.Header{"Retry-After-Ms": {"1"}}},
		llmtest.Reply{Status: http.StatusUnauthorized, Body: quote},
	))
	reg := w.registry()
	clear(reg.clients) // The real client is the one that traces.
	var shown []string
	for event, err := range w.open(reg, "gateway:m").Stream(t.Context(), llm.Request{Messages: []*llm.Message{llm.UserText("hello")}}) {
		if retrying, ok := event.(llm.Retrying); ok {
			err = retrying.Err
		}
		shown = append(shown, err.Error())
	}
	reg.Close()
	equal(t, "errors", len(shown), 2)
	for _, text := range append(shown, w.trace.String()) {
		if !strings.Contains(text, "nor [key]") || strings.Contains(text, "made-up") {
			t.Errorf("not redacted: %s", text)
		}
	}
}

func TestAKeyIsRedactedInTheNoticeThatAModelLacksTools(t *testing.T) {
	w := newWorld(t, "GEMINI_API_KEY="+exportedKey)
	w.gateway("http://localhost:1/v1")
	w.server.Play(llmtest.Replies(llmtest.Reply{Status: http.StatusBadRequest, Body: exportedKey + " does not support tools"}))
	reg := w.registry()
	must(t, w.send(w.open(reg, "gateway:m"), readTool))
	reg.Close()
	if notices := strings.Join(w.notices, "\n"); !strings.Contains(notices, "[key] does not support tools") {
		t.Errorf("got %q", notices)
	}
}

func TestARefusedKeyIsReadFromTheVaultAgain(t *testing.T) {
	w := newWorld(t)
	w.gateway("https://one.test/v1")
	w.store("gateway", "https://one.test", storedKey)
	connection := w.open(w.registry(), "gateway:m")
	w.server.Play(llmtest.Replies(llmtest.Reply{Status: http.StatusUnauthorized, Body: "no"}))
	equal(t, "kind", llm.KindOf(w.send(connection)), llm.KindAuth)
	w.store("gateway", "https://one.test", "made-up-newer")
	equal(t, "key", w.keySent(connection), "made-up-newer")
}

func TestRemovingAProviderForgetsItsKeys(t *testing.T) {
	w := newWorld(t)
	w.store("deepseek", "https://api.deepseek.com", storedKey)
	reg := w.registry()
	chooser := NewChooser(reg, Start{})
	must(t, chooser.Use(t.Context(), "deepseek", "made-up-typed"))
	_, err := chooser.Remove("deepseek")
	must(t, err)
	equal(t, "nothing is chosen", errors.Is(w.send(chooser.Chosen()), ErrNoModel), true)
	equal(t, "key", w.keySent(w.open(reg, "deepseek:m")), "refused")
}

func TestAKeyThatNoHeaderCanHoldIsRefusedUnquoted(t *testing.T) {
	w := newWorld(t)
	chooser := NewChooser(w.registry(), Start{})
	for name, key := range map[string]string{"deepseek": "made-up\nsecond line", "made-up-in-the-wrong-place": ""} {
		if err := chooser.Use(t.Context(), name, key); err == nil || strings.Contains(err.Error(), "made-up") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
