package catalog

import (
	"encoding/json"
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/llm"
)

func TestEachDefaultIsInTheTable(t *testing.T) {
	for _, region := range []string{"", "us-west-2", "eu-central-1", "ap-northeast-1"} {
		c := Catalog{awsRegion: region}
		for v := range Vendors() {
			if m, sure := c.Describe(v.Name, c.Default(v.Name), false); !v.Local && (!sure || m.Cost == nil || m.ContextWindow < 100_000) {
				t.Errorf("%s in %q: %+v", v.Name, region, m)
			}
		}
	}
	for region, want := range map[string]string{"": "global.", "eu-central-1": "eu.", "ap-northeast-1": "global.", "us-east-1": "us."} {
		if got := (Catalog{awsRegion: region}).profile(); got != want {
			t.Errorf("%q has the profile %s", region, got)
		}
	}
}

func TestShortNames(t *testing.T) {
	listed := []string{"acme-2-9", "acme-2-10", "acme-2-10-mini", "tiny-coder-1", "big-coder-2"}
	for short, want := range map[string]string{
		"acme": "acme-2-10", "ACME-2.9": "acme-2-9", "mini": "acme-2-10-mini", "tin": "tiny-coder-1",
		"coder": "", "acme-2": "", "a": "", "2": "", "": "",
	} {
		if got := (Catalog{}).Complete("lab", short, listed); got != want {
			t.Errorf("%q is %q, want %q", short, got, want)
		}
	}
	for _, provider := range []string{Anthropic, OpenRouter, Bedrock, "vertex"} {
		if got, want := (Catalog{}).Complete(provider, "sonnet", nil), (Catalog{}).Default(provider); got != want {
			t.Errorf("the newest Sonnet of %s is %q, and its default %q", provider, got, want)
		}
	}
}

func TestWhosePriceAndWaysAModelHas(t *testing.T) {
	const gateway, vendor = true, false
	for _, c := range []struct {
		provider, id    string
		gateway         bool
		priced, reasons bool
		window          int
	}{
		{"lab", "gpt-6.1-sol", gateway, true, true, 272_000},
		{"lab", "anthropic/claude-sonnet-5.6", gateway, true, true, 1_000_000},
		{"lab", "openai/gpt-oss-120b", gateway, false, true, 131_072},
		{"groq", "deepseek-v4-pro", vendor, false, true, 1_000_000},
		{OpenAI, "gpt-5.2", vendor, true, true, 272_000},
		{"vertex", "claude-haiku-4-5@20251001", vendor, true, true, 200_000},
		{Bedrock, "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-5-5", vendor, true, true, 1_000_000},
		{Anthropic, "claude-opus-9-9", vendor, false, true, 1_000_000},
		{Bedrock, "global.anthropic.claude-sonnet-9", vendor, false, true, 1_000_000},
		{OpenAI, "gpt-9-nova", vendor, false, true, 272_000},
		{Anthropic, "claude-3-haiku", vendor, false, false, 0},
		{"lab", "gpt-oss-7b", gateway, false, false, 0},
		{"lab", "qwen3-coder", gateway, false, false, 0},
	} {
		m, _ := Catalog{}.Describe(c.provider, c.id, c.gateway)
		if m.ID != c.id || (m.Cost != nil) != c.priced || m.Reasoning != c.reasons || m.ContextWindow != c.window || m.Compat.ThinkingFormat == "openrouter" {
			t.Errorf("%s at %s: %+v", c.id, c.provider, m)
		}
	}
}

func TestNoModelIsAskedToStopReasoningIfItCannot(t *testing.T) {
	for provider, id := range map[string]string{OpenRouter: "anthropic/claude-sonnet-5.5", OpenAI: "gpt-6.2-sol", "lab": "gpt-6.9-sol"} {
		if m, _ := (Catalog{}).Describe(provider, id, false); m.Level(llm.ThinkingOff) != llm.ThinkingLow || m.Level(llm.ThinkingMax) != llm.ThinkingMax {
			t.Errorf("%s has the levels %v", id, m.ThinkingLevelMap)
		}
	}
}

func TestAnEntryThatWidensTheWindowKeepsThePrices(t *testing.T) {
	m, err := decodeEntry(json.RawMessage(`{"id": "gpt-6.1-sol", "provider": "OpenAI", "contextWindow": 900000}`))
	if err != nil || m.ContextWindow != 900_000 || m.API != llm.Responses || m.Cost.Of(llm.Usage{Input: 400_000}) != 1.6 {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestVertexAddresses(t *testing.T) {
	vendor, _ := FindVendor("vertex")
	for region, host := range map[string]string{"global": "aiplatform", "eu": "aiplatform.eu.rep", "us-east5": "us-east5-aiplatform"} {
		got := vendor.BaseIn(environ.Env{"GOOGLE_CLOUD_PROJECT=p", "CLOUD_ML_REGION=" + region})
		if want := "https://" + host + ".googleapis.com/v1/projects/p/locations/" + region; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
