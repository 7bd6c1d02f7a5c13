package provider

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config"
)

func TestAGivenKeyIsTriedBeforeItIsSaved(t *testing.T) {
	for name, give := range map[string]func(w *world, key string) error{
		"--key": func(w *world, key string) error {
			return NewChooser(w.registry(), Start{Flags: Flags{Provider: "lab", Base: "https://lab.test/v1", Model: "m", Key: key}}).Ready(t.Context())
		},
		"/provider add": func(w *world, key string) error {
			_, err := NewChooser(w.registry(), Start{}).Add(t.Context(), Addition{config.Provider{Name: "lab", Style: "openai", Base: "https://lab.test/v1"}, key})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.takesOnly("made-up-good")
			if err := give(w, "made-up-wrong"); err == nil || !strings.Contains(err.Error(), "nothing was saved") || w.has("vault.json") || w.has("settings.json") {
				t.Fatalf("a wrong key gave %v", err)
			}
			must(t, give(w, "made-up-good"))
			equal(t, "key", w.keySent(w.start(Start{}).Chosen()), "made-up-good")
		})
	}
}

func TestALocalBaseAloneIsSentNoVendorsKey(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY="+exportedKey)
	flags := Flags{Base: "http://localhost:1/v1", Model: "m"}
	equal(t, "with the flag", w.keySent(w.start(Start{Flags: flags, Remember: true}).Chosen()), "")
	equal(t, "once remembered", w.keySent(w.start(Start{}).Chosen()), "")
	flags.Provider = "openai"
	equal(t, "as openai", w.keySent(w.start(Start{Flags: flags}).Chosen()), exportedKey)
}
