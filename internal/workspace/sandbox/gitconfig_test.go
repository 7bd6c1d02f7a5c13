package sandbox

import (
	"slices"
	"testing"
)

func TestOnlyHarmlessGitConfigIsSaved(t *testing.T) {
	const before = "[core]\n\tbare = false\n\tpager = less\n[user]\n\tname = a\n"
	for added, want := range map[string]bool{
		"[branch \"a.b/c\"]\n\tremote = origin\n\tmerge = refs/heads/a\n":                    true,
		"[remote \"o\"]\n\turl = git@host:a.git\n\tfetch = +refs/heads/*:refs/remotes/o/*\n": true,
		"\temail = a@example.com\r\n# a comment\n\n":                                         true,

		"[core]\n\tfsmonitor = x\n":                          false,
		"[CORE]\n\tHooksPath = x\n":                          false,
		"[core] fsmonitor = x\n":                             false,
		"[core]\n\tpager = less\n":                           false,
		"[alias]\n\ts = !x\n":                                false,
		"[include]\n\tpath = x\n":                            false,
		"[remote \"o\"]\n\tuploadpack = x\n":                 false,
		"[remote \"o\"]\n\turl = ext:\"\":x\n":               false,
		"[remote \"o\"]\n\turl = -oProxyCommand=x\n":         false,
		"[remote.o]\n\turl = x\n":                            false,
		"[alias]\n# \\\n[color]\n\tx = !y\n":                 false,
		"[color]\n# \\\n[alias]\n\tx = !y\n":                 false,
		"[alias]\n\ta = b\\\n[color]\n\tx = !y\n":            false,
		"[color]\n\v[alias]\n\tx = !y\n":                     false,
		"[color]\n\r[alias] x = !y\n":                        false,
		"[submodule \"s\"]\n\tupdate = !x\n":                 false,
		"[branch \"a\"]\n\tmergeoptions = -s x\n":            false,
		"[filter \"user\"]\n\tname = a\n\tclean = x\n":       false,
		"[url \"ext::x\"]\n\tinsteadOf = https://example/\n": false,
	} {
		if got, _ := judgeConfig("config", before, before+added); got != want {
			t.Errorf("%q: harmless is %v", added, got)
		}
	}
	if harmless, _ := judgeConfig("config", before, "[core]\n\tbare = false\n"); harmless {
		t.Error("the user's own setting could be removed")
	}
	_, wanted := judgeConfig("config", before, before+"[core]\n\thooksPath = \".husky/#_\"\n")
	if !slices.Equal(wanted, []GitSetting{{"config", "core.hookspath", ".husky/#_"}}) {
		t.Errorf("the offer is %q", wanted)
	}
}

func TestARemoteInsideTheProjectIsOffered(t *testing.T) {
	const file, before = "/p/.git/config", "[remote \"old\"]\n\turl = ./mine\n"
	for after, want := range map[string]bool{
		"[remote \"new\"]\n\turl = ./mine\n": true,
		"":                                   true,
		"[remote \"o\"]\n\turl = ../o\n":     true,
		"[branch \"a\"]\n\tremote = .\n":     true,
		"[remote \"o\"]\n\turl = https://host/a\n":  true,
		"[remote \"o\"]\n\turl = x.git\n":           false,
		"[remote \"o\"]\n\tpushurl = file:///p/x\n": false,
		"[branch \"a\"]\n\tpushremote = ../p/x\n":   false,
	} {
		if got, wanted := judgeConfig(file, before, after); got != want || (wanted == nil) != want {
			t.Errorf("%q: harmless is %v, and the offer %q", after, got, wanted)
		}
	}
}
