package guard

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/pathrule"
	"github.com/assay-agent/assay/internal/config/permission"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

// This file applies the rules of package permission. For file tools and for the
// kernel they are the same rules, so what one cannot reach the other cannot either.

// access is what a call would do with a path.
type access bool

const reads, changes access = false, true

// pathRule returns the rule of a list that keeps a call from a path, under the name
// that the call gave it or the one that its links lead to.
func pathRule(list permission.List, does access, paths ...string) (pathrule.Rule, bool) {
	for _, path := range paths {
		rule, found := list.Read.Match(path)
		if !found && does == changes {
			rule, found = list.Change.Match(path)
		}
		if found {
			return rule, true
		}
	}
	return pathrule.Rule{}, false
}

func denial(rule fmt.Stringer) string {
	return fmt.Sprintf("the user's rule %s forbids it. Do not try another way to the same end: go on without it, or tell the user", rule)
}

func asking(rule fmt.Stringer) string { return fmt.Sprintf("the rule %s says to ask", rule) }

// withoutTheRule is the remedy for a rule that asks in every mode.
const withoutTheRule = "a session in which they can be asked, or a change to that rule"

// ruling applies the rules that hold in every mode to a path. It returns the reason
// to ask, if there is one.
func (r *rules) ruling(does access, named, resolved string) (reason string, err error) {
	if rule, found := pathRule(r.permissions.Deny, does, named, resolved); found {
		return "", fmt.Errorf("denied: %s", denial(rule))
	}
	if rule, found := pathRule(r.permissions.Ask, does, named, resolved); found {
		return asking(rule), nil
	}
	return "", nil
}

// nameRuling is [rules.ruling] for the name of a host or of an MCP tool.
func nameRuling(deny, ask permission.Named, name string) (reason string, err error) {
	if rule, found := deny.Match(name); found {
		return "", fmt.Errorf("denied: %s", denial(rule))
	}
	if rule, found := ask.Match(name); found {
		return asking(rule), nil
	}
	return "", nil
}

// ruleOn returns the first rule of any strength that keeps a call from a path.
func (r *rules) ruleOn(does access, paths ...string) (pathrule.Rule, bool) {
	for _, list := range r.lists() {
		if rule, found := pathRule(list, does, paths...); found {
			return rule, true
		}
	}
	return pathrule.Rule{}, false
}

func (r *rules) covers(does access, paths ...string) bool {
	_, found := r.ruleOn(does, paths...)
	return found
}

func (r *rules) lists() [3]permission.List {
	return [...]permission.List{r.permissions.Deny, r.permissions.Ask, r.permissions.Sandbox}
}

// RuleAbout names the rule that keeps commands from reading or changing a path, or
// returns "".
func (g *Guard) RuleAbout(path string) string {
	_, r := g.state()
	if rule, found := r.ruleOn(changes, path); found && !rule.ToolsOnly {
		return rule.String()
	}
	return ""
}

// ruledPaths returns the paths that the rules now take from confined commands. It is
// called before each, so that a glob covers the files that have been made since.
func (g *Guard) ruledPaths() (hidden, readOnly []string) {
	_, r := g.state()
	d := g.config.Dirs
	folders, roots := g.Redactor().Folders(), append([]string{d.Project}, r.writable...)
	for _, list := range r.lists() {
		readOnly = append(readOnly, list.Change.Find(folders, roots...)...)
	}
	hidden = append(r.permissions.Deny.Read.Find(folders, roots...), r.permissions.Ask.Read.Find(folders, roots...)...)
	// What was hidden from another agent's tools may be something that a build needs.
	d.Cwd = d.Project
	for _, path := range r.settings.Sandbox.Readable {
		if opened := fspath.Resolve(d.Abs(path)); opened != d.Project && fspath.Within(d.Project, opened) {
			hidden = slices.DeleteFunc(hidden, func(path string) bool { return fspath.Within(opened, path) })
		}
	}
	return append(hidden, r.permissions.Sandbox.Read.Find(folders, roots...)...), readOnly
}

// judge applies the deny list and other agents' rules to a script. Besides the
// verdict it returns the reason to ask in every mode, if there is one.
func (g *Guard) judge(ctx context.Context, r *rules, script *cmdrule.Script) (verdict cmdrule.Verdict, asks string) {
	verdict = r.commands.Check(script, disk{ctx, g})
	if rule := g.places.scriptRule(r.permissions.Deny, script); rule != nil {
		verdict.Denied = denial(rule)
	}
	if rule := g.places.scriptRule(r.permissions.Ask, script); rule != nil {
		asks = asking(rule)
	}
	return verdict, asks
}

// scriptRule returns the rule of a list that is about a script, or nil. It takes in
// the files that the script plainly prints or writes, since it may run unconfined.
func (p places) scriptRule(list permission.List, script *cmdrule.Script) fmt.Stringer {
	if rule, found := list.Commands.Match(script.String()); found {
		return rule
	}
	for words := range script.Spellings() {
		if rule, found := list.Commands.Match(words...); found {
			return rule
		}
	}
	if len(list.Read)+len(list.Change) == 0 {
		return nil
	}
	for _, path := range script.Reads() {
		named, resolved := p.resolve(path)
		// An operand that names no file is more likely the value of an option.
		if info, err := os.Stat(resolved); err != nil || info.IsDir() {
			continue
		}
		if rule, found := pathRule(list, reads, named, resolved); found && !rule.ToolsOnly {
			return rule
		}
	}
	for _, path := range script.Writes() {
		named, resolved := p.resolve(path)
		if rule, found := pathRule(list, changes, named, resolved); found && !rule.ToolsOnly {
			return rule
		}
	}
	return nil
}
