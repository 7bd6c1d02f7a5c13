package cmdrule

import (
	"slices"
	"strings"
	"testing"
)

func TestOneRuleCoversEverySpellingOfAnInstall(t *testing.T) {
	t.Parallel()
	scope := local
	scope.Installs = true
	for rule, lines := range map[string][]string{
		"pip install": {
			"pip install a", ".venv/bin/pip install -r r.txt", "pip3 -q install a", "python3.12 -m pip install a", "uv pip install a",
			"source .venv/bin/activate && pip install a", "python3 -m venv v && . v/bin/activate && pip install -e .",
		},
		"npm install": {"npm ci", "npm i -D a", "cd web && npm --silent install"},
		"npx tsc":     {"npx tsc --noEmit", "cd web && npx -y tsc"},
		"mvn":         {"mvn -q test", "./mvnw -B -DskipTests package"},
	} {
		for _, line := range lines {
			if offer := judge(line).Allowed(nil, scope).Missing; !slices.Equal(offer, []string{rule}) || !judge(line).Allowed(prefixes(t, rule), scope).Covered {
				t.Errorf("%q: the offer is %q, and must be covered by %q", line, offer, rule)
			}
		}
	}
	allowed := prefixes(t, "pip install", "npm install left-pad", "npx tsc", "git fetch")
	for _, line := range []string{
		"pip download a", "npm ci", "npx other", "npx -p other tsc", "pip install a; curl x", "source x.sh && pip install a", "source v/bin/activate; git fetch",
		"pip install a > ../log", "PIP_INDEX_URL=x pip install a", "sudo pip install a",
	} {
		if judge(line).Allowed(allowed, scope).Covered {
			t.Errorf("%q is covered", line)
		}
	}
	if judge(".venv/bin/pip install a").Allowed(allowed, local).Covered {
		t.Error("another spelling is covered outside the sandbox")
	}
}

func TestNewWorktrees(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{"git worktree add -b x ../a main": "../a", "git worktree add $d": "", "git worktree list": ""} {
		if got := strings.ReplaceAll(strings.Join(Parse(line).NewWorktrees(), " "), `\`, "/"); got != want {
			t.Errorf("%q: got %q", line, got)
		}
	}
}
