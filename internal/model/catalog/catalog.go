// Package catalog knows the protocols, the built-in providers and their models,
// with windows and prices, and lays the user's models.json files over them.
package catalog

//go:generate go -C gen get charm.land/catwalk@latest
//go:generate go -C gen mod tidy
//go:generate go -C gen run .

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// Catalog is the built-in models and the user's. The zero value has the first only.
type Catalog struct {
	// Own holds the entries of models.json. Each replaces a built-in of its ID.
	Own []llm.Model

	// skipped holds the IDs of wrong entries.
	skipped []string
	// unreadable is set if a whole file was left out.
	unreadable bool
	awsRegion  string
}

// Models lists a provider's models, the user's first.
func (c Catalog) Models(provider string) []llm.Model {
	var models []llm.Model
	for _, m := range c.Own {
		if m.Provider == provider {
			models = append(models, m)
		}
	}
	for i := range table {
		if r := &table[i]; r.provider == provider && !c.Owns(r.id) {
			models = append(models, r.model())
		}
	}
	return models
}

// Find returns the model that has this ID, whichever provider it is from.
func (c Catalog) Find(id string) (llm.Model, bool) {
	if i := c.own(id); i >= 0 {
		return c.Own[i], true
	}
	for _, matches := range []func(*row) bool{
		func(r *row) bool { return r.id == id },
		func(r *row) bool { return undated(r.id) == undated(id) },
		func(r *row) bool { return r.provider == Bedrock && regionless(r.id) == regionless(id) },
	} {
		for i := range table {
			if r := &table[i]; matches(r) {
				m := r.model()
				m.ID = id
				return m, true
			}
		}
	}
	return llm.Model{}, false
}

// Default returns the ID of the model to use when only a provider is named, or
// "" if the catalogue has none of its models.
func (c Catalog) Default(provider string) string {
	id := ""
	european := strings.HasPrefix(c.awsRegion, "eu-")
	for i := range table {
		if r := &table[i]; r.provider == provider && r.traits&preferred != 0 && (id == "" || european && strings.HasPrefix(r.id, "eu.")) {
			id = r.id
		}
	}
	if i := slices.IndexFunc(c.Own, func(m llm.Model) bool { return m.Provider == provider }); id == "" && i >= 0 {
		return c.Own[i].ID
	}
	return id
}

// Owns reports whether models.json has an entry with this ID.
func (c Catalog) Owns(id string) bool { return c.own(id) >= 0 }

// CheckNotLost fails for a model whose entry in models.json was, or may have
// been, left out. Without the entry, its requests would go to the wrong server.
func (c Catalog) CheckNotLost(id string) error {
	if id == "" || c.Owns(id) {
		return nil
	}
	lost := slices.Contains(c.skipped, id)
	if c.unreadable && !lost {
		_, builtIn := c.Find(id)
		lost = !builtIn
	}
	if lost {
		return fmt.Errorf("models.json has a fault, so the server of %s is not known; correct the file, or name another model", id)
	}
	return nil
}

func (c Catalog) own(id string) int {
	return slices.IndexFunc(c.Own, func(m llm.Model) bool { return m.ID == id })
}

// undated turns a snapshot's ID, such as claude-haiku-4-5-20251001, into its alias.
func undated(id string) string {
	const date = len("-20060102")
	if at := len(id) - date; at > 0 && strings.HasPrefix(id[at:], "-20") && strings.Trim(id[at+1:], "0123456789") == "" {
		return id[:at]
	}
	return id
}

// regionless drops the prefix of a Bedrock inference profile: us., global. and so on.
func regionless(id string) string {
	if _, rest, _ := strings.Cut(id, "."); strings.HasPrefix(rest, "anthropic.") {
		return rest
	}
	return id
}
