package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/llm"
)

// The window that OpenAI advertises for GPT includes the longest reply, and a
// user who copies that figure would otherwise be refused before a compaction.
const gptWindow, gptInput = 1_050_000, 922_000

// Load reads home's models.json and then, if it is trusted, the project's. A
// file or an entry that is wrong is left out, with a warning.
func Load(d dirs.Dirs, env environ.Env, trusted bool) (c Catalog, warnings []string) {
	c.awsRegion = cmp.Or(env.Get("AWS_REGION"), env.Get("AWS_DEFAULT_REGION"))
	c.preferred = claudeCodesModel(env)
	at := map[string]int{}
	for _, path := range sources.Paths(d, sources.Models, trusted) {
		var entries []json.RawMessage
		if err := config.DecodeFile(path, &entries); err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				warnings, c.unreadable = append(warnings, err.Error()), true
			}
			continue
		}
		for n, entry := range entries {
			m, err := decodeEntry(entry)
			if err != nil {
				c.skipped = append(c.skipped, m.ID)
				warnings = append(warnings, fmt.Sprintf("%s: skipped entry %d (%q): %v", path, n+1, m.ID, err))
			} else if i, ok := at[m.ID]; ok {
				c.Own[i] = m
			} else {
				at[m.ID] = len(c.Own)
				c.Own = append(c.Own, m)
			}
		}
	}
	return c, warnings
}

func decodeEntry(entry json.RawMessage) (llm.Model, error) {
	var m llm.Model
	if err := json.Unmarshal(entry, &m); err != nil {
		return m, config.Explain(err)
	}
	if r := findRow(m.ID, func(r *row) bool { return r.provider == Canonical(m.Provider) }); r != nil && m.ID != "" {
		m = overlay(r.model(), m, entry)
	}
	m.Provider, m.API = Canonical(m.Provider), llm.API(strings.ToLower(string(m.API)))
	for i, kind := range m.Input {
		m.Input[i] = strings.ToLower(kind)
	}
	_, err := FindProtocol(m.API)
	switch {
	case m.ID == "" || m.Provider == "":
		return m, errors.New(`it needs an "id" and a "provider"`)
	case err != nil:
		return m, err
	case m.ContextWindow < 0 || m.MaxTokens < 0:
		return m, errors.New(`"contextWindow" and "maxTokens" cannot be negative`)
	case negative(m.Cost):
		return m, errors.New("a price cannot be negative")
	}
	if m.GPT() >= 50 && m.ContextWindow <= gptWindow {
		m.ContextWindow = min(m.ContextWindow, gptInput)
	}
	if m.BaseURL != "" {
		m.BaseURL, err = ParseBase(m.BaseURL)
	}
	return m, err
}

// overlay returns a built-in model with the fields that its entry sets, so that
// an entry which only widens the window keeps the prices.
func overlay(builtIn, own llm.Model, entry json.RawMessage) llm.Model {
	// Decoding writes through pointers, and those of Compat are the vendor's.
	compat, _ := json.Marshal(builtIn.Compat) // It holds only strings and flags.
	builtIn.Compat = llm.Compat{}
	_ = json.Unmarshal(compat, &builtIn.Compat)
	if own.Cost != nil {
		builtIn.Cost = nil
	}
	if own.ThinkingLevelMap != nil {
		builtIn.ThinkingLevelMap = nil
	}
	_ = json.Unmarshal(entry, &builtIn) // It has been decoded once.
	return builtIn
}

func negative(c *llm.Cost) bool {
	return c != nil && (min(c.Input, c.Output, c.CachedRead, c.CachedWrite) < 0 || c.Tier != nil && negative(&c.Tier.Cost))
}

// ParseBase checks a base URL, and returns it with no slash at the end.
func ParseBase(text string) (string, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "", errors.New("a base URL must start with http:// or https:// and name a host, as in http://localhost:8000/v1")
	case u.User != nil:
		return "", errors.New(`a base URL cannot hold a password; use --key, or "headers" in settings.json`)
	}
	return u.String(), nil
}

// claudeCodesModel returns the model that ANTHROPIC_MODEL names, at the provider
// to which Claude Code would send it: each of the three has IDs of its own.
func claudeCodesModel(env environ.Env) llm.Origin {
	isOn := func(name string) bool {
		on, _ := strconv.ParseBool(env.Get(name))
		return on
	}
	// The suffix asks for a long window, and is no part of the ID.
	id := strings.TrimSuffix(strings.TrimSpace(env.Get("ANTHROPIC_MODEL")), "[1m]")
	switch {
	case id == "default" || id == "best" || id == "opusplan": // These name no one model.
		return llm.Origin{}
	case isOn("CLAUDE_CODE_USE_BEDROCK"):
		return llm.Origin{Provider: Bedrock, Model: id}
	case isOn("CLAUDE_CODE_USE_VERTEX"):
		return llm.Origin{Provider: "vertex", Model: id}
	}
	return llm.Origin{Provider: Anthropic, Model: id}
}
