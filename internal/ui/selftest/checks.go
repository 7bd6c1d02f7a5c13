package selftest

import (
	"cmp"
	"errors"
	"strings"
)

// settings comes first: the other checks use the provider that it saves.
func (t *trial) settings() (string, error) {
	_, err := t.assay(nil, "--provider", "selftest", "--base", t.model.url+"/v1", "--model", "scripted", "--key", key, "-p", "hello")
	return "a provider is saved", cmp.Or(err, expect("settings.json", t.read("home/settings.json"), t.model.url, "scripted"))
}

func (t *trial) vault() (string, error) {
	if strings.Contains(t.read("home/vault.json"), key) {
		return "", errors.New("the key is stored in the clear")
	}
	_, err := t.assay(nil, "-p", "hello")
	return "a key is sealed, and opened by the next run", cmp.Or(err, expect("the request", t.model.last().key, key))
}

func (t *trial) tools() (string, error) {
	_, err := t.assay([]call{
		{"read", `{"path":"notes.txt"}`},
		{"edit", `{"path":"notes.txt","old_string":"alpha","new_string":"beta"}`},
		{"write", `{"path":"src/made.go","content":"package src\n\nfunc Gamma() {}\n"}`},
		{"grep", `{"pattern":"bet[a]"}`},
		{"search", `{"query":"gamma"}`},
		{"find", `{"pattern":"**/*.go"}`},
		{"ls", `{"path":"src"}`},
	}, "-p", "work")
	results := t.model.last().results
	if err != nil || len(results) != 7 {
		return "", cmp.Or(err, errors.New("not every call had a result"))
	}
	return "read, edit, write, grep, search, find and ls work", cmp.Or(
		expect("read", results[0], "alpha"), expect("notes.txt", t.read("project/notes.txt"), "beta"), expect("grep", results[3], "beta"),
		expect("search", results[4], "Gamma"), expect("find", results[5], "made.go"), expect("ls", results[6], "made.go"))
}

func (t *trial) sandbox() (string, error) {
	output, err := t.assay([]call{{"bash", `{"command":"echo inside > inside.txt"}`}}, "--allow", "echo", "-p", "run")
	if _, why, none := strings.Cut(output, "no sandbox ("); none {
		why, _, _ = strings.Cut(why, "), so")
		return "none (" + why + "), so commands ask first", err
	}
	if err := cmp.Or(err, expect("inside.txt", t.read("project/inside.txt"), "inside")); err != nil {
		return "", err
	}
	_, err = t.assay([]call{{"bash", `{"command":"echo outside > ../outside.txt"}`}}, "-p", "run")
	if t.read("outside.txt") != "" {
		err = errors.New("a command wrote outside the project")
	}
	return "a command writes in the project, and not outside it", err
}

func (t *trial) skills() (string, error) {
	if err := t.plant("home/skills/tidy/SKILL.md", "---\ndescription: Puts things in order\n---\nTidy up.\n"); err != nil {
		return "", err
	}
	_, err := t.assay(nil, "-p", "hello")
	return "a skill is offered to the model", cmp.Or(err, expect("the request", t.model.last().text, "tidy", "Puts things in order"))
}

func (t *trial) sessions() (string, error) {
	_, first := t.assay(nil, "--session", "kept", "-p", "remember delta")
	_, second := t.assay(nil, "--resume=kept", "-p", "go on")
	return "a session is saved and resumed", cmp.Or(first, second, expect("the request", t.model.last().text, "remember delta", "go on"))
}

func (t *trial) usage() (string, error) {
	output, err := t.assay(nil, "-p", "/usage")
	return "requests are counted by model and by session", cmp.Or(err, expect("/usage", output, "selftest/scripted", "kept"))
}
