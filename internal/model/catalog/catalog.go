// Package catalog knows the protocols, the built-in providers and their models,
// with windows and prices, and lays the user's models.json files over them.
package catalog

//go:generate go run ./gen

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// Catalog is the built-in models and the user's. The zero value has the first only.
type Catalog struct {
	// Own holds the entries of models.json. Each takes the place of a built-in of its ID.
	Own []llm.Model

	// skipped holds the IDs of wrong entries.
	skipped []string
	// unreadable is set if a whole file was left out.
	unreadable bool
	awsRegion  string
	// preferred is the model that the environment names as its provider's default.
	preferred llm.Origin
}

// Models lists a provider's models, the user's first.
func (c Catalog) Models(provider string) []llm.Model {
	var models []llm.Model
	for _, m := range c.Own {
		if m.Provider == provider {
			models = append(models, m)
		}
	}
	return append(models, c.BuiltIn(provider)...)
}

// BuiltIn lists those of a provider's models that the user has not replaced.
func (c Catalog) BuiltIn(provider string) (models []llm.Model) {
	for i := range table {
		if r := &table[i]; r.provider == provider && !c.Owns(r.id) {
			models = append(models, r.model())
		}
	}
	return models
}

// Providers lists those that have a model with this ID. The user's comes alone.
func (c Catalog) Providers(id string) (providers []string) {
	if i := c.own(id); i >= 0 {
		return []string{c.Own[i].Provider}
	}
	for r := range rowsOf(id) {
		providers = append(providers, r.provider)
	}
	return slices.Compact(providers)
}

// Has reports whether any provider has a model with this ID.
func (c Catalog) Has(id string) bool { return c.Owns(id) || findRow(id, anyRow) != nil }

// Describe returns what is known of a provider's model. sure is false if that is
// only what its name suggests, or nothing.
//
// A gateway, which is any server but a vendor's own, is taken to charge what the
// model's maker does. No other provider's price says anything about this one's.
func (c Catalog) Describe(provider, id string, gateway bool) (m llm.Model, sure bool) {
	if i := c.own(id); i >= 0 {
		m = c.Own[i]
		if m.Provider != provider {
			m.Cost, m.Headers = nil, nil // The headers may hold that provider's credentials.
		}
		return m, true
	}
	r := findRow(id, func(r *row) bool { return r.provider == provider })
	if r == nil && gateway {
		r = findRow(makersID(id), isMakers)
	}
	sure = r != nil
	if r == nil {
		r = findRow(id, anyRow)
	}
	if r == nil {
		r = relative(provider, id)
	}
	if r == nil {
		return Unknown(id), false
	}
	m = r.model()
	m.ID = id
	if !sure {
		m.Name, m.Cost = "", nil
	}
	if r.provider != provider && !isMakers(r) {
		m.Compat = llm.Compat{} // It is the dialect of a server, and not of the model.
	}
	return m, sure
}

// Unknown returns what is assumed of a model of which nothing is known.
func Unknown(id string) llm.Model { return llm.Model{ID: id, Input: []string{"text", "image"}} }

func anyRow(*row) bool { return true }

func isMakers(r *row) bool {
	return slices.ContainsFunc(vendors, func(v Vendor) bool { return v.Maker && v.Name == r.provider })
}

// rowsOf yields the rows that have this ID, in any of its spellings.
func rowsOf(id string) iter.Seq[*row] {
	plain := regionless(undated(withoutARN(id)))
	return func(yield func(*row) bool) {
		for i := range table {
			if id := undated(table[i].id); strings.HasSuffix(id, plain) && regionless(id) == plain && !yield(&table[i]) {
				return
			}
		}
	}
}

// findRow returns the first of the rows that is spelt as the ID is, else the first
// that has it in another spelling.
func findRow(id string, among func(*row) bool) (near *row) {
	for r := range rowsOf(id) {
		switch {
		case !among(r):
		case r.id == withoutARN(id):
			return r
		case near == nil:
			near = r
		}
	}
	return near
}

func withoutARN(id string) string {
	if strings.HasPrefix(id, "arn:") {
		return id[strings.LastIndexByte(id, '/')+1:]
	}
	return id
}

// Default returns the ID of the model to use when only a provider is named, or
// "" if the catalogue has none of its models.
func (c Catalog) Default(provider string) string {
	if c.preferred.Model != "" && provider == c.preferred.Provider {
		return c.preferred.Model
	}
	vendor, _ := FindVendor(provider)
	if i := slices.IndexFunc(c.Own, func(m llm.Model) bool { return m.Provider == provider }); vendor.Default == "" && i >= 0 {
		return c.Own[i].ID
	}
	if provider == Bedrock {
		return c.profile() + vendor.Default
	}
	return vendor.Default
}

// profile returns the prefix of the Bedrock inference profiles to prefer. It keeps
// requests inside Europe or the US for a user who has named a region there. The
// global profiles work from any region.
func (c Catalog) profile() string {
	for _, area := range []string{"us-gov", "us", "eu"} {
		if strings.HasPrefix(c.awsRegion, area+"-") {
			return area + "."
		}
	}
	return "global."
}

// Named reports whether the user has named a model, in models.json or the environment.
func (c Catalog) Named(id string) bool { return c.Owns(id) || id == c.preferred.Model }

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
		lost = !c.Has(id)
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
// Vertex has an @ before the date.
func undated(id string) string {
	const date = len("-20060102")
	if at := len(id) - date; at > 0 && (id[at] == '-' || id[at] == '@') && strings.HasPrefix(id[at+1:], "20") && strings.Trim(id[at+1:], "0123456789") == "" {
		return id[:at]
	}
	return id
}

// makersID turns a gateway's name for a model, such as anthropic/claude-opus-5.6,
// into the one that its maker has for it.
func makersID(id string) string {
	id = id[strings.LastIndexByte(id, '/')+1:]
	if strings.HasPrefix(id, "claude") {
		return strings.ReplaceAll(id, ".", "-")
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
