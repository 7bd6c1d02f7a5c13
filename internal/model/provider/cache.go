package provider

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/llm"
)

// refusalsLast is how long later runs go by a refusal. Then they try again, since
// gateways get upgraded and organisations verified.
const refusalsLast = 24 * time.Hour

// cached is what one run leaves to the next about a model at a server, so that
// the first request is right.
type cached struct {
	// Listed is the entry in the server's list, for a model that the catalogue lacks.
	Listed  llm.Model `json:"listed,omitzero"`
	Refused refusals  `json:"refused,omitzero"`
	// NotOllama spares a long first request the wait for that answer. Each run asks again.
	NotOllama bool `json:"notOllama,omitempty"`
}

// refusals is what a server would not take, where a request without it worked.
type refusals struct {
	Since     time.Time `json:"since"`
	Responses bool      `json:"responses,omitempty"`
	// Parts holds values for [llm.Request.Without]. A model may refuse a part at
	// one thinking level and take it at another.
	Parts map[llm.Thinking][]string `json:"parts,omitempty"`
}

func (r *refusals) add(level llm.Thinking, part string) {
	parts := map[llm.Thinking][]string{} // Requests that are under way read the old map.
	maps.Copy(parts, r.Parts)
	parts[level] = append(slices.Clip(parts[level]), part)
	r.Parts = parts
}

// cachePath is "" if there is no folder for caches.
func (c *Connection) cachePath() string {
	if c.registry.dirs.Cache == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(c.route.name + " " + c.route.base + " " + c.declared.ID))
	return filepath.Join(c.registry.dirs.Cache, "models", fmt.Sprintf("%x.json", sum[:12]))
}

func (c *Connection) readCache() (entry cached) {
	if data, err := os.ReadFile(c.cachePath()); err != nil || json.Unmarshal(data, &entry) != nil {
		return cached{}
	}
	return entry
}

// recall starts a new connection off with what earlier runs have learnt.
func (c *Connection) recall() {
	entry := c.readCache()
	c.facts.notOllama = entry.NotOllama
	if c.guessed {
		c.facts.listed = entry.Listed
	}
	if time.Since(entry.Refused.Since) < refusalsLast {
		c.earlier, c.facts.refused = entry.Refused, entry.Refused
	}
	if c.earlier.Responses && c.facts.api == llm.Responses {
		c.facts.api = c.route.api
	}
}

// noteRefusal records one, for this run and the next.
func (c *Connection) noteRefusal(note func(*refusals)) {
	c.learn(func(f *facts) {
		if f.refused.Since.IsZero() {
			f.refused.Since = time.Now().Round(0)
		}
		note(&f.refused)
	})
	c.writeCache()
}

func (c *Connection) writeCache() {
	c.caching.Lock()
	defer c.caching.Unlock()
	f := c.known()
	entry := cached{Refused: f.refused, NotOllama: f.notOllama}
	if c.guessed && !c.route.vendor.Local {
		entry.Listed = f.listed
	}
	if path := c.cachePath(); path != "" && !reflect.DeepEqual(entry, c.readCache()) {
		data, _ := json.Marshal(entry)   // All of it came from JSON, or is a time.
		_ = atomicfile.Write(path, data) // Without it, the next run asks again.
	}
}
