package provider

import (
	"fmt"
	"slices"
	"testing"
)

func TestWarmingGoesOnlyWhereTheRequestWill(t *testing.T) {
	for name, c := range map[string]struct {
		provider, model string
		want            []string
	}{
		"OpenAI":       {"openai", "gpt-6.2-sol", []string{"GET https://api.openai.com/v1/responses Bearer sk-openai", "HEAD https://api.openai.com/v1 "}},
		"Anthropic":    {"anthropic", "claude-sonnet-5-6", []string{"HEAD https://api.anthropic.com "}},
		"a gateway":    {"gateway", "gpt-6.2-sol", []string{"HEAD https://gateway.test/v1 "}},
		"with sockets": {"lab", "m", []string{"HEAD https://lab.test/v1 "}}, // The user has yet to agree to send the key there.
		"plain http":   {"llama-server", "m", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "OPENAI_API_KEY=sk-openai", "ANTHROPIC_API_KEY=sk-anthropic")
			w.gateway("https://gateway.test/v1")
			w.write("models.json", `[{"id": "m", "provider": "lab", "api": "openai-responses", "baseUrl": "https://lab.test/v1", "compat": {"supportsWebSocket": true}}]`)
			chooser := w.start(Start{Flags: Flags{Provider: c.provider, Model: c.model}})
			for range 3 {
				chooser.Chosen().Warm()
			}
			must(t, chooser.registry.work.Wait())
			var got []string
			for _, r := range w.sent {
				got = append(got, fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), r.Header.Get("X-Api-Key")))
			}
			slices.Sort(got)
			if !slices.Equal(got, c.want) || w.questions != nil {
				t.Errorf("sent %q and asked %q, want %q", got, w.questions, c.want)
			}
		})
	}
}
