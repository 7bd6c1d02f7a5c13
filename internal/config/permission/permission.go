// Package permission reads the rules that forbid something, or make it ask: those
// on paths in assay's settings, and those that people have written for other
// agents. They only tighten, so they hold whether or not the project is trusted.
package permission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/pathrule"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Rules is what all the files say together.
type Rules struct {
	// Deny and Ask come from other agents' files, and hold in every mode.
	Deny, Ask List
	// Sandbox holds sandbox.hidden and sandbox.readOnly, which are off with the sandbox.
	Sandbox List
	// Warnings name the rules that do not hold, and the files that cannot be read.
	Warnings []string
}

// List holds the rules of one strength, by what they are about.
type List struct {
	// What is in Read can be neither read nor changed.
	Read, Change pathrule.Set
	// Commands are matched against a command's words, Hosts against a host's name, and
	// MCP against a tool's full name, which starts with mcp__.
	Commands, Hosts, MCP Named
}

// Load reads the rules for the project in d. Only a fault in assay's own settings
// is an error.
func Load(d dirs.Dirs, settings config.Settings) (*Rules, error) {
	r := &Rules{}
	if err := r.addSettings(d, settings); err != nil {
		return nil, err
	}
	for _, file := range append(sources.Find(d, sources.ClaudeSettings, sources.CodexRules, sources.IgnoreRules), sources.InManaged(d, sources.ClaudeSettings)...) {
		switch file.Format {
		case sources.ClaudeSettings:
			r.addClaude(d, file)
		case sources.CodexRules:
			r.addCodex(file.Path, d.Show)
		case sources.IgnoreRules:
			r.addIgnoreFile(d, file.Path)
		}
	}
	return r, nil
}

// AlsoHide adds what the rules of another project keep from being read.
func (r *Rules) AlsoHide(other *Rules) {
	r.Deny.Read = slices.Concat(other.Deny.Read, r.Deny.Read)
	r.Ask.Read = slices.Concat(other.Ask.Read, r.Ask.Read)
	r.Sandbox.Read = slices.Concat(other.Sandbox.Read, r.Sandbox.Read)
}

func unreadable(err error) string { return fmt.Sprintf("the rules in this file do not hold: %v", err) }

// Rule is about commands, hosts or MCP tools.
type Rule struct {
	// Text is the rule as it was written, and Source the file that holds it.
	Text, Source string
	// Why is its author's reason, if there is one.
	Why string

	// wildcards match all of the words, joined by spaces. A * stands for any text.
	wildcards []string
	// prefix matches the first words, one by one.
	prefix [][]string
}

// String names the rule and its source, for a message.
func (r Rule) String() string {
	text := "`" + r.Text + "` in " + r.Source
	if r.Why != "" {
		text += " (" + r.Why + ")"
	}
	return text
}

func (r Rule) matches(words []string, joined string) bool {
	if r.prefix != nil {
		return len(words) >= len(r.prefix) && slices.EqualFunc(r.prefix, words[:len(r.prefix)], slices.Contains)
	}
	return slices.ContainsFunc(r.wildcards, func(pattern string) bool { return matchWildcards(pattern, joined) })
}

// Named is a list of rules.
type Named []Rule

// Match returns the first rule that is about a command with these words, or about
// a host or a tool of this one name.
func (n Named) Match(words ...string) (Rule, bool) {
	if len(n) == 0 {
		return Rule{}, false
	}
	joined := strings.Join(words, " ")
	if i := slices.IndexFunc(n, func(r Rule) bool { return r.matches(words, joined) }); i >= 0 {
		return n[i], true
	}
	return Rule{}, false
}

// matchWildcards differs from [path.Match] in that * takes slashes too, and no
// other character is special.
func matchWildcards(pattern, text string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !wild {
		return ok && text == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		_, text, ok = strings.Cut(text, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
