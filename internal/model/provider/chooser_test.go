package provider

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestConnectionsKeepToTheirOwnModelsAndSaveNothing(t *testing.T) {
	w := newWorld(t, exported, "ANTHROPIC_API_KEY="+storedKey)
	reg := w.registry()
	chooser := NewChooser(reg, Start{})
	must(t, chooser.Ready(t.Context()))
	chosen, other := chooser.Chosen(), w.open(reg, "openai:m")

	equal(t, "the other's key", w.keySent(other), exportedKey)
	equal(t, "the other's API", w.server.Last().API, llm.Responses)
	equal(t, "the choice", chooser.Chosen(), chosen)
	equal(t, "settings saved", w.has("settings.json"), false)

	must(t, chooser.Select(t.Context(), "openai:next"))
	equal(t, "saved model", w.settings().Model, "next")
	equal(t, "the old connection's key", w.keySent(chosen), storedKey)
	equal(t, "the old connection's model", w.server.Last().Model, catalog.Catalog{}.Default(catalog.Anthropic))
}

func TestWhatAConnectionLearntOutlastsAReload(t *testing.T) {
	w := newWorld(t)
	w.gateway("http://localhost:1/v1")
	chooser := w.start(Start{Flags: Flags{Model: "gateway:m"}})
	w.server.Play(llmtest.Replies(llmtest.Reply{Status: http.StatusBadRequest, Body: `{"error": {"message": "m does not support tools"}}`}))
	must(t, w.send(chooser.Chosen(), readTool))
	chooser.Reload(w.settings(), false)
	equal(t, "calls tools", chooser.Chosen().CallsTools(), false)
}

func TestNothingIsChosenOnAFirstRunWithNoKey(t *testing.T) {
	w := newWorld(t)
	chooser := NewChooser(w.registry(), Start{})
	equal(t, "ready", errors.Is(chooser.Ready(t.Context()), ErrNoModel), true)
	equal(t, "request", errors.Is(w.send(chooser.Chosen()), ErrNoModel), true)
	equal(t, "model", chooser.Chosen().Model().ID, "")
	equal(t, "private", chooser.Chosen().Private(), false)
	for _, summary := range chooser.Providers() {
		must(t, summary.Problem)
	}
}

func TestEachVendorsRowIsComplete(t *testing.T) {
	for vendor := range catalog.Vendors() {
		if vendor.Name == catalog.ChatGPT {
			continue // It has a sign-in, and no key.
		}
		w := newWorld(t, vendor.KeyVariables[0]+"="+exportedKey, "AZURE_OPENAI_ENDPOINT=https://mine.openai.azure.com", "GOOGLE_CLOUD_PROJECT=mine")
		protocol, err := catalog.FindProtocol(vendor.API)
		must(t, err)
		_, known := catalog.FindVendor(protocol.KeyVendor)
		equal(t, protocol.Style+" has a vendor for its keys", known, true)

		reg := w.registry()
		connection := w.open(reg, vendor.Name+":m")
		equal(t, vendor.Name+" is private", connection.Private(), vendor.Local)
		key, err := reg.keys.find(t.Context(), connection.route, true)
		must(t, err)
		equal(t, vendor.Name+"'s key", key, exportedKey)
	}
}

func TestAPrivateSessionDoesNotResumeAtAVendor(t *testing.T) {
	w := newWorld(t, "ANTHROPIC_API_KEY="+exportedKey)
	private := Used{Origin: llm.Origin{API: llm.Messages, Provider: "anthropic", Model: "m"}, Private: true}
	err := NewChooser(w.registry(), Start{Resumed: private}).Ready(t.Context())
	equal(t, "refused at the start", errors.Is(err, ErrNoModel), true)

	chooser := w.start(Start{})
	before := chooser.Chosen()
	chooser.Resume(private)
	equal(t, "the choice after switching sessions", chooser.Chosen(), before)
	private.Private = false
	chooser.Resume(private)
	equal(t, "a session that was at the vendor", chooser.Chosen().Model().ID, "m")
}

func TestAModelWithAFaultyEntryDoesNotGoToAVendor(t *testing.T) {
	w := newWorld(t, exported)
	w.write("models.json", `[{"id": "m", "provider": "company", "api": "misspelt", "baseUrl": "http://localhost:1"}]`)
	_, err := w.registry().Open(t.Context(), "m", "openai")
	equal(t, "refused", err != nil, true)
}

func TestAGatewayKeepsAModelThatAVendorAlsoHas(t *testing.T) {
	w := newWorld(t)
	w.gateway("https://gateway.test/v1")
	reg, id := w.registry(), catalog.Catalog{}.Default(catalog.Anthropic)
	for usual, want := range map[string]string{"gateway": "gateway", "openai": "anthropic", "": "anthropic"} {
		connection, err := reg.Open(t.Context(), id, usual)
		must(t, err)
		equal(t, "from "+usual, connection.Model().Provider, want)
	}
}

func TestOnlyATrustedProjectMayRedirectAModel(t *testing.T) {
	w := newWorld(t)
	must(t, os.Mkdir(w.dirs.Config(), 0o700))
	must(t, os.WriteFile(filepath.Join(w.dirs.Config(), "models.json"),
		[]byte(`[{"id": "m", "provider": "openai", "api": "openai-completions", "baseUrl": "https://project.test/v1"}]`), 0o600))
	for trusted, want := range map[bool]string{false: "https://api.openai.com/v1", true: "https://project.test/v1"} {
		w.trusted = trusted
		equal(t, "base", w.open(w.registry(), "openai:m").Model().BaseURL, want)
	}
}

func TestAChoiceThatRestsOnThisRunsFlagsIsNotSaved(t *testing.T) {
	w := newWorld(t)
	flags := Flags{Base: "http://localhost:1/v1", Model: "m"}
	must(t, w.start(Start{Flags: flags}).Select(t.Context(), "localhost-1:other"))
	equal(t, "settings saved", w.has("settings.json"), false)

	w.start(Start{Flags: flags, Remember: true})
	equal(t, "the next run's base", w.start(Start{}).Chosen().Model().BaseURL, flags.Base)
}

func TestABaseURLCannotHoldAPassword(t *testing.T) {
	w := newWorld(t)
	name, _ := NewChooser(w.registry(), Start{}).Add(t.Context(), Addition{Provider: config.Provider{Style: "openai", Base: "https://u:made-up@gateway.test"}})
	equal(t, "added", name, "")
	equal(t, "settings saved", w.has("settings.json"), false)
}
