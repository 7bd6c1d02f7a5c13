//go:build live

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
	"github.com/assay-agent/assay/llm/ollama"
)

// liveWorld has no models.json, and the servers of scripts/live-server in reach.
func liveWorld(t *testing.T) *world {
	if os.Getenv("ASSAY_LIVE_URL") == "" {
		t.Fatal("run this through scripts/live-server")
	}
	w := newSerialWorld(t, llmtest.Options{})
	must(t, os.Remove(w.path("~/.assay/models.json")))
	w.flags, w.env = []string{"--trace", w.path("~/trace")}, append(w.env, "OLLAMA_HOST="+os.Getenv("OLLAMA_HOST"))
	return w
}

func TestLiveLlamaServer(t *testing.T) {
	for style, path := range map[string]string{"openai": "/v1", "responses": "/v1", "anthropic": ""} {
		t.Run(style, func(t *testing.T) {
			w := liveWorld(t)
			o := w.plain("/provider add " + style + ":" + os.Getenv("ASSAY_LIVE_URL") + path + "\n/tool off\nWhat is the capital of France?\n/tool on\nAnd of Italy?\n/context\n")
			o.says("using live", "Paris", "window of only 4096 tokens", "of 4096 tokens used")
			if strings.Count(o.stdout, "[model=live in=") < 2 {
				t.Errorf("want two turns in:\n%s", o.all())
			}
			t.Log(o.all())
		})
	}
}

func TestLiveOllamaIsFoundUnasked(t *testing.T) {
	w := liveWorld(t)
	const settings = `{"tools": false, "systemPrompt": "Be brief."}` // or it rambles for minutes
	w.write("~/.assay/settings.json", settings)
	o := w.run("-p", "What is the capital of France?").says("using live:latest from ollama")
	if o.code == 1 || o.stdout == "" {
		t.Errorf("exit code %d:\n%s", o.code, o.all())
	}
	t.Log(o.all())
	w.wantFile("~/.assay/settings.json", settings)
	wantLoadedWindow(t, 8192) // all that this model can have, and twice Ollama's default

	w.env = append(w.env, "OLLAMA_CONTEXT_LENGTH=5120")
	w.run("-p", strings.Repeat("word ", 6000)).exits(1).says("does not fit the model's window")
	wantLoadedWindow(t, 5120)
}

func wantLoadedWindow(t *testing.T, want int) {
	t.Helper()
	loaded, err := ollama.New(llm.Endpoint{BaseURL: "http://" + os.Getenv("OLLAMA_HOST")}).Loaded(t.Context())
	if err != nil || len(loaded) != 1 || loaded[0].ContextWindow != want {
		t.Errorf("Ollama has loaded %+v (%v), want a window of %d", loaded, err, want)
	}
}
