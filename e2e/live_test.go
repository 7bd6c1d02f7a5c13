//go:build live

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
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
	o := w.run("-p", "What is the capital of France?").says("using live:latest from ollama", "OLLAMA_CONTEXT_LENGTH")
	if o.code == 1 || o.stdout == "" {
		t.Errorf("exit code %d:\n%s", o.code, o.all())
	}
	t.Log(o.all())
	w.wantFile("~/.assay/settings.json", settings)
	w.run("-p", strings.Repeat("word ", 6000)).exits(1).says("does not fit the model's window")
}
