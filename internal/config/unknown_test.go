package config

import (
	"slices"
	"strings"
	"testing"
)

func TestUnknownKeysAreNamed(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"sandbox": {"hiden": []}}`:                         `"sandbox.hiden" is not a setting, and has no effect; did you mean "sandbox.hidden"?`,
		`{"max_rounds": 3}`:                                  `did you mean "maxRounds"?`,
		`{"hidden": []}`:                                     `did you mean "sandbox": {"hidden": …}?`,
		`{"sandbox.readOnly": []}`:                           `did you mean "sandbox": {"readOnly": …}?`,
		`{"permissions": {"deny": []}}`:                      `.claude/settings.json`,
		`{"allow": ["a", {"prefix": "b", "escalat": "x"}]}`:  `did you mean "allow.escalate"?`,
		`{"providers": {"p": {"base": "b", "stile": "x"}}}`:  `did you mean "providers.p.style"?`,
		`{"mcpServers": {"db": {"comand": "x"}}}`:            `did you mean "mcpServers.db.command"?`,
		`{"languageServers": {"a": false, "b": {"arg": 1}}}`: `did you mean "languageServers.b.args"?`,
		`{"allow": ["a"], "allow": ["b"]}`:                   `"allow" is there twice`,
		`{"$schema": "x", "Mode": "ask", "sandbox": {"network": true}, "mcpServers": {"db": {"env": {"ANY": "x"}}}}`: "",
	} {
		_, warnings, err := Load(withFiles(t, text, ""), false)
		if got := strings.Join(warnings, "\n"); err != nil || len(warnings) > 1 || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}

func TestAProjectCannotChooseProgramsOrOpenFolders(t *testing.T) {
	t.Parallel()
	d := withFiles(t, `{"otherAgents": false}`, `{"check": "make", "otherAgents": true, "sandbox": {"readable": ["~"], "readOnly": ["db"]},
		"languageServers": {"gopls": false, "zls": {"command": "zls"}}}`)
	s := loaded(t, d, false)
	if s.Check != "" || s.OtherAgents || s.Sandbox.Readable != nil || len(s.LanguageServers.ByName) != 1 || len(Loosening(d, projectFile(d))) != 4 {
		t.Errorf("untrusted: %+v", s)
	}
	if !s.LanguageServers.ByName["gopls"].Disabled || !slices.Equal(s.Sandbox.ReadOnly, []string{"db"}) {
		t.Errorf("what tightens is missing from %+v", s)
	}
	s = loaded(t, d, true)
	if s.Check != "make" || !s.OtherAgents || s.Sandbox.Readable == nil || s.LanguageServers.ByName["zls"].Command != "zls" {
		t.Errorf("trusted: %+v", s)
	}
}
