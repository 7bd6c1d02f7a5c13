package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/llm"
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

func TestASavedVendorsKeyDoesNotFollowALocalBase(t *testing.T) {
	for vendor, api := range map[string]llm.API{"openai": llm.ChatCompletions, "anthropic": llm.Messages, "groq": llm.ChatCompletions, "bedrock": llm.ChatCompletions} {
		for _, base := range []string{"http://localhost:1/v1", "http://0.0.0.0:1/v1"} {
			w := newWorld(t, exported, "ANTHROPIC_API_KEY="+exportedKey, "GROQ_API_KEY="+exportedKey, "AWS_BEARER_TOKEN_BEDROCK="+exportedKey)
			w.write("settings.json", `{"provider": "`+vendor+`", "model": "m"}`)
			first := w.start(Start{Flags: Flags{Base: base}}).Chosen()
			resumed := Used{first.Model().Origin(), true}
			for _, start := range []Start{{Flags: Flags{Base: base}}, {Flags: Flags{Base: base}, Resumed: resumed}, {Flags: Flags{Base: base}, Remember: true}, {}} {
				chosen := w.start(start).Chosen()
				equal(t, fmt.Sprint(vendor, start), w.keySent(chosen), "")
				equal(t, fmt.Sprint(vendor, start), chosen.Model().Origin(), llm.Origin{API: api, Provider: resumed.Provider, Model: "m"})
			}
		}
	}
}

func TestAVendorThatWasPointedAtThisMachineKeepsItsKey(t *testing.T) {
	w := newWorld(t, exported)
	w.start(Start{Flags: Flags{Provider: "openai", Base: "http://localhost:1/v1", Model: "m"}, Remember: true})
	equal(t, "the same server", w.keySent(w.start(Start{Flags: Flags{Base: "http://localhost:1/v1"}}).Chosen()), exportedKey)
	equal(t, "another port", w.keySent(w.start(Start{Flags: Flags{Base: "http://localhost:2/v1"}}).Chosen()), "")
}
