package guard

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// The values of a command's "escalate" argument.
const (
	toNetwork = "network"
	toFull    = "full"
)

type allowRule struct {
	config.AllowRule
	parsed cmdrule.Prefix
}

// allowed returns the rules of the settings, and those of this run alone.
func (g *Guard) allowed(settings config.Settings) []config.AllowRule {
	rules := slices.Clone(settings.Allow)
	for _, prefix := range g.config.Allow {
		rules = append(rules, config.AllowRule{Prefix: prefix})
	}
	return rules
}

func parseAllow(written []config.AllowRule) ([]allowRule, error) {
	rules := make([]allowRule, len(written))
	for i, rule := range written {
		prefix, err := cmdrule.ParsePrefix(rule.Prefix)
		if err != nil {
			return nil, err
		}
		prefix.Exact = rule.Exact
		rules[i] = allowRule{rule, prefix}
	}
	return rules, nil
}

// Command decides whether a command line may run, asking if it must, and
// returns how it is to be confined. escalate is "", "network" or "full".
func (g *Guard) Command(ctx context.Context, line, escalate string) (sandbox.Profile, error) {
	mode, r := g.state()
	script := cmdrule.Parse(line)
	verdict, asks := g.judge(ctx, r, script)
	switch {
	case verdict.Denied != "":
		return 0, errors.New("denied: " + verdict.Denied)
	case secrets.HoldsPlaceholder(line):
		return 0, fmt.Errorf("refused: %s stands for a secret that you cannot see. Let the command read the value from its file or variable", secrets.Placeholder)
	case mode == Plan && (escalate != "" || verdict.Risks != nil):
		return 0, errPlan
	}
	g.config.Redactor.BeforeCommand(g.config.Dirs, script)
	if mode == Full {
		if asks == "" {
			return sandbox.Unconfined, nil
		}
		_, err := g.Approve(ctx, commandQuestion(line, asks, withoutTheRule))
		return sandbox.Unconfined, err
	}

	c := commandCase{line: line, mode: mode, script: script, verdict: verdict, escalate: escalate, ruled: asks}
	profile := sandbox.Workspace
	switch {
	case g.config.Strength().Level == sandbox.None:
		profile, c.escalate, c.wary = sandbox.Unconfined, "", "there is no sandbox on this system to confine it"
	case mode == Plan:
		profile = sandbox.ReadOnly
		if !g.asksForCommands() {
			break
		}
		fallthrough
	case mode == Ask:
		c.wary = "in ask mode each command asks"
	case g.config.Dirs.Broad():
		c.wary = broad
	}
	switch c.escalate {
	case toFull:
		profile = sandbox.Unconfined
	case toNetwork:
		profile = sandbox.Network
		if r.settings.Sandbox.Network {
			c.escalate = ""
		}
	}
	c.confined = profile != sandbox.Unconfined
	if g.loosest == Plan && !c.confined && !script.OnlyReads() {
		c.ruled = "nothing may be changed now" // whatever an allow rule says
	}
	err := g.approveCommand(ctx, r, c)
	if err == nil && c.confined && mode != Plan {
		err = g.openWorktrees(ctx, script)
	}
	if err != nil {
		return 0, err
	}
	if profile == sandbox.Network || r.settings.Sandbox.Network {
		g.config.Redactor.WatchFiles(sandbox.PackageConfigs(g.config.Dirs.User)...)
	}
	return profile, nil
}

// commandCase is a command that no rule denies.
type commandCase struct {
	line     string
	mode     Mode
	script   *cmdrule.Script
	verdict  cmdrule.Verdict
	escalate string
	// wary is why even a harmless command asks, if it does.
	wary string
	// ruled is another agent's rule that says to ask, whatever is allowed.
	ruled    string
	confined bool
}

func (c commandCase) reason() string {
	var reasons []string
	if c.script.Err != nil {
		reasons = append(reasons, fmt.Sprintf("it could not be parsed: %v", c.script.Err))
	}
	if c.verdict.Risks != nil {
		reasons = append(reasons, "high risk: it "+strings.Join(c.verdict.Risks, ", and "))
	}
	switch c.escalate {
	case toNetwork:
		reasons = append(reasons, "it wants the network")
	case toFull:
		reasons = append(reasons, "it wants to run outside the sandbox")
	}
	if c.wary != "" {
		reasons = append(reasons, c.wary)
	}
	if c.ruled != "" {
		reasons = append(reasons, c.ruled)
	}
	return strings.Join(reasons, "; ")
}

func commandQuestion(line, reason, remedy string) ask.Question {
	return ask.Question{Title: "Run this command?", Body: line, Format: ask.Command, Reason: reason, Remedy: remedy}
}

func (g *Guard) approveCommand(ctx context.Context, r *rules, c commandCase) error {
	q := commandQuestion(c.line, c.reason(), fullMode)
	if q.Reason == "" {
		return nil
	}
	scope := g.scope(r, c)
	allowed := func() bool {
		prefixes := g.answers.prefixes(r.allow(), c.escalate)
		onlyRisky := c.wary == "" && c.escalate == "" && c.script.Err == nil
		return c.ruled == "" && (onlyRisky && c.verdict.RisksAllowed(prefixes, scope) || c.verdict.Allowed(prefixes, scope).Covered)
	}
	gap := c.verdict.Allowed(g.answers.prefixes(r.allow(), c.escalate), scope)
	if c.ruled != "" {
		gap.Missing, q.Remedy = nil, withoutTheRule
	}
	offer := make([]config.AllowRule, len(gap.Missing))
	for i, prefix := range gap.Missing {
		offer[i] = config.AllowRule{Prefix: prefix, Escalate: c.escalate}
	}
	risky := c.verdict.Risks != nil
	if len(offer) > 0 {
		q.Remedy = remedy(offer)
		if !risky { // a prefix would also allow other targets than those that were seen
			q.Always = describe(offer)
		}
	}
	return g.approveUnless(ctx, allowed, q, func(always bool) (err error) {
		if risky && c.wary != "" {
			q.Title = "This may not be reversible. Really run it?"
			_, err = g.Approve(ctx, q)
		}
		if always {
			err = g.grant(offer)
		}
		return err
	})
}

// scope lets an allowed command do on the side what a tool could do unasked.
func (g *Guard) scope(r *rules, c commandCase) cmdrule.Scope {
	return cmdrule.Scope{
		Enter: func(path string) bool {
			_, resolved := g.places.resolve(path)
			return g.places.inProject(r, resolved)
		},
		Write: func(path string) bool {
			named, resolved := g.places.resolve(path)
			return c.mode != Plan && !r.settings.ConfirmEdits && g.places.changeReason(r, named, resolved) == ""
		},
		Filters:  c.wary == "",
		Installs: c.confined && c.escalate == toNetwork,
	}
}

func (g *Guard) grant(offer []config.AllowRule) error {
	granted, err := parseAllow(offer)
	g.answers.locked(func() { g.answers.grants = append(g.answers.grants, granted...) })
	for _, rule := range offer {
		g.remember(config.SaveAllow(g.config.Dirs, rule))
	}
	return err
}

func describe(offer []config.AllowRule) string {
	prefixes := make([]string, len(offer))
	for i, rule := range offer {
		prefixes[i] = rule.Prefix
	}
	text := strings.Join(prefixes, ", ")
	switch offer[0].Escalate {
	case toNetwork:
		text += " (with the network)"
	case toFull:
		text += " (outside the sandbox)"
	}
	return text
}

func remedy(offer []config.AllowRule) string {
	parts := make([]string, len(offer))
	for i, rule := range offer {
		parts[i] = "--allow " + quote(rule.Prefix)
		if rule.Escalate != "" {
			parts[i] = fmt.Sprintf(`{"prefix": %q, "escalate": %q}`, rule.Prefix, rule.Escalate)
		}
	}
	if offer[0].Escalate != "" {
		return `"allow": [` + strings.Join(parts, ", ") + "] in settings.json"
	}
	return strings.Join(parts, " ")
}

// quote makes text one argument that a person can paste into a shell.
func quote(text string) string {
	if !strings.ContainsAny(text, "$`!") {
		return strconv.Quote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// disk is the project as command rules see it.
type disk struct {
	ctx context.Context
	*Guard
}

func (d disk) Exists(path string) bool {
	return fspath.Exists(d.config.Dirs.Abs(path))
}

func (d disk) Disposable(path string) bool {
	project := d.config.Dirs.Project
	_, resolved := d.places.resolve(path)
	rel, err := filepath.Rel(project, resolved)
	if err != nil || !filepath.IsLocal(rel) {
		return false
	}
	names := strings.Split(filepath.ToSlash(rel), "/")
	at := slices.IndexFunc(names, buildfolder.Is)
	if at < 0 || strings.ContainsAny(strings.Join(names[:at], "/"), "*?[") {
		return false
	}
	folder := filepath.Join(project, filepath.Join(names[:at+1]...))
	if !d.Exists(folder) {
		return true
	}
	// Git calls no folder ignored that holds a tracked file.
	return git.Command(d.ctx, d.Environ(), project, "check-ignore", "--quiet", "--", folder).Run() == nil &&
		(buildfolder.Rebuilt(folder) || d.config.Undoable != nil && d.config.Undoable(d.ctx, folder))
}
