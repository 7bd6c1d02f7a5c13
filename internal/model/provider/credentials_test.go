package provider

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

func TestALocalOrKeylessServerGetsNoOtherProvidersKey(t *testing.T) {
	w := newWorld(t, exported, "ANTHROPIC_API_KEY="+exportedKey, "OPENAI_BASE_URL=http://localhost:1/v1")
	w.agree = true
	w.store(genericKey, "", storedKey)
	w.write("models.json", `[
		{"id": "keyless", "provider": "openai", "api": "openai-completions", "compat": {"requiresApiKey": false}},
		{"id": "local", "provider": "lab", "api": "anthropic-messages", "baseUrl": "http://127.0.0.1:1"}]`)
	for name, want := range map[string]string{"keyless": "", "local": storedKey, "lmstudio:m": "", "ollama:m": "", "openai:m": exportedKey} {
		equal(t, name, w.keySent(w.open(w.registry(), name)), want)
	}
}

func TestAGatewaysTokenAndHeaders(t *testing.T) {
	w := newWorld(t, "ANTHROPIC_BASE_URL=http://gateway.test", "ANTHROPIC_AUTH_TOKEN=made-up-token", "ANTHROPIC_API_KEY="+exportedKey,
		"ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\r\nX-Gateway-Key: made-up-header", "COST_CENTRE=42")
	w.write("settings.json", `{"providers": {"anthropic": {"headers": {"X-Centre": "${COST_CENTRE}"}}}}`)
	must(t, w.send(w.start(Start{}).Chosen()))
	sent := w.server.Last().Header
	equal(t, "headers", sent.Get("Authorization")+sent.Get("X-Api-Key")+" "+sent.Get("X-Team")+sent.Get("X-Centre"), "Bearer made-up-token blue42")
	equal(t, "redacted", w.redactor.RedactKeys("made-up-token made-up-header"), "[key] [key]")
	equal(t, "withheld from commands", slices.Contains(KeyVariables(), "ANTHROPIC_CUSTOM_HEADERS"), true)
}

func TestAnUnknownModelGoesToTheUsersOwnServerBeforeACloud(t *testing.T) {
	w := newWorld(t, exported)
	w.write("settings.json", `{"model": "big", "providers": {"lab": {"base": "https://one.test/v1"}}}`)
	equal(t, "provider", w.start(Start{}).Chosen().Model().Provider, "lab")
}

func TestAClaudeSubscriptionIsNotBorrowed(t *testing.T) {
	w := newWorld(t, "ANTHROPIC_AUTH_TOKEN=sk-ant-oat01-made-up")
	equal(t, "key", w.keySent(w.open(w.registry(), "anthropic:m")), "refused")
}

func TestHeadersAndKeyCommandsStayWithTheirHost(t *testing.T) {
	w := newWorld(t)
	w.write("settings.json", `{"providers": {"gateway": {"base": "https://one.test/v1", "keyCommand": "echo made-up", "headers": {"X-Key": "k"}}}}`)
	equal(t, "key", w.keySent(w.start(Start{Flags: Flags{Provider: "gateway", Base: "http://localhost:1/v1", Model: "m"}}).Chosen()), "")
	equal(t, "header", w.server.Last().Header.Get("X-Key"), "")
}

func TestAKeyCommandRunsAgainOnlyWhenItsKeyIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	w := newWorld(t, "PATH="+os.Getenv("PATH"))
	const settings = `{"providers": {"gateway": {"style": "anthropic", "base": "https://one.test", "keyCommand": "printf x >> runs; echo made-up-$(cat runs)"}}}`
	must(t, os.Mkdir(w.dirs.Config(), 0o700))
	must(t, os.WriteFile(filepath.Join(w.dirs.Config(), "settings.json"), []byte(settings), 0o600))
	_ = w.send(w.open(w.registry(), "gateway:m"))
	equal(t, "an untrusted project's command ran", w.has("runs"), false)

	w.trusted = true
	connection := w.open(w.registry(), "gateway:m")
	equal(t, "key", w.keySent(connection), "made-up-x")
	equal(t, "key again", w.keySent(connection), "made-up-x")
	w.takesOnly("made-up-xx")
	equal(t, "renewed key", w.keySent(connection), "made-up-xx")
	equal(t, "redacted", w.redactor.RedactKeys("made-up-xx"), "[key]")
	w.takesOnly("none")
	equal(t, "a key that never works", llm.KindOf(w.send(connection)), llm.KindAuth)

	w.trusted = false
	w.write("settings.json", `{"providers": {"openai": {"keyCommand": "echo log in first >&2; exit 1"}}}`)
	if err := w.send(w.open(w.registry(), "openai:m")); err == nil || !strings.Contains(err.Error(), "exit status 1: log in first") {
		t.Errorf("got %v", err)
	}
}

func TestSetUpSavesNoWrongKey(t *testing.T) {
	for vendor, host := range map[string]string{"deepseek": "https://api.deepseek.com", catalog.OpenRouter: "https://openrouter.ai"} {
		w := newWorld(t)
		w.takesOnly(storedKey)
		w.typed = []string{vendor, "made-up-wrong", "two words", storedKey}
		chooser := NewChooser(w.registry(), Start{})
		must(t, chooser.SetUp(t.Context()))
		key, _ := w.vault().Get(vault.Entry{Name: vendor, Host: host})
		equal(t, "stored", key, storedKey)

		w.takesOnly("another")
		origin, err := chooser.Check(t.Context())
		equal(t, "the check", origin == "the vault" && err != nil && strings.Contains(err.Error(), "is wrong"), true)
	}
	w := newWorld(t)
	w.takesOnly(storedKey)
	w.typed = []string{"deepseek", "made-up-wrong"}
	equal(t, "giving up", errors.Is(NewChooser(w.registry(), Start{}).SetUp(t.Context()), ErrNoModel), true)
	equal(t, "a vault", w.has("vault.json"), false)
}

func TestAWrongStoredKeyGivesWayOrIsReplaced(t *testing.T) {
	w := newWorld(t, exported)
	w.store("openai", "https://api.openai.com", storedKey)
	w.takesOnly(exportedKey)
	equal(t, "with a good one exported", w.keySent(w.open(w.registry(), "openai:m")), exportedKey)
	equal(t, "told", w.told("the stored key for openai is wrong, so OPENAI_API_KEY is used"), true)

	w.env, w.agree, w.typed = w.env[1:], true, []string{"made-up-new"}
	w.takesOnly("made-up-new")
	equal(t, "replaced", w.keySent(w.open(w.registry(), "openai:m")), "made-up-new")
	equal(t, "in the next run", w.keySent(w.open(w.registry(), "openai:m")), "made-up-new")
	equal(t, "questions", len(w.questions), 2)
}

func TestAServerOfTheUsersKeepsItsKeyUnderAVendorsName(t *testing.T) {
	for _, name := range []string{"chatgpt", "Groq", "lm-studio", "azure", "vertex", "xai"} {
		w := newWorld(t)
		w.write("settings.json", `{"provider": "`+name+`", "model": "m", "providers": {"`+name+`": {"style": "openai", "base": "https://one.test/v1"}}}`)
		w.store(name, "https://one.test", storedKey)
		chooser := w.start(Start{})
		equal(t, name+"'s key", w.keySent(chooser.Chosen()), storedKey)
		equal(t, name+"'s API", w.server.Last().API, llm.ChatCompletions)
		_, err := chooser.Logout(t.Context(), "")
		left, _ := w.vault().Entries()
		equal(t, name+" is signed out", err == nil && len(left) == 0, true)
	}
}
