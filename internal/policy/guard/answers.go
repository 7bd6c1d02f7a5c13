package guard

import (
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

// answers holds what the user has allowed in this run. It is safe for concurrent use.
type answers struct {
	mu      sync.Mutex
	grants  []allowRule // answers of "always"
	opened  []string    // folders outside the project that may be read
	visited []string    // web sites
}

// locked runs use with the lock held.
func (a *answers) locked(use func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	use()
}

func (a *answers) hasOpened(path string) (opened bool) {
	a.locked(func() { opened = fspath.WithinAny(a.opened, path) })
	return opened
}

// besides returns the rules, followed by those that the user has granted.
func (a *answers) besides(rules []allowRule) (all []allowRule) {
	a.locked(func() { all = slices.Concat(rules, a.grants) })
	return all
}

// hasRule reports whether one of those has exactly this text.
func (a *answers) hasRule(rules []allowRule, text string) bool {
	return slices.ContainsFunc(a.besides(rules), func(rule allowRule) bool { return rule.Prefix == text })
}

// prefixes returns those of the same rules that reach as far as escalate.
func (a *answers) prefixes(rules []allowRule, escalate string) (prefixes []cmdrule.Prefix) {
	for _, rule := range a.besides(rules) {
		if escalate == "" || rule.Escalate == escalate || rule.Escalate == toFull {
			prefixes = append(prefixes, rule.parsed)
		}
	}
	return prefixes
}
