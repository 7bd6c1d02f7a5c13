package sandbox

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// GitSetting is a change to a repository's config that a command wanted, and
// that was not saved because it could make git run a program.
type GitSetting struct{ File, Key, Value string }

// harmlessKeys are patterns for the settings through which git runs nothing. A
// subsection stands as "*". Git has too many others to list those.
func harmlessKeys() []string {
	return []string{
		"branch.*.remote", "branch.*.pushremote", "branch.*.merge", "branch.*.rebase", "branch.*.description", "branch.*.*-merge-base", "branch.autosetup*",
		"remote.*.url", "remote.*.pushurl", "remote.*.fetch", "remote.*.push", "remote.*.tagopt", "remote.*.prune", "remote.*.gh-resolved", "remote.pushdefault",
		"submodule.*.url", "submodule.*.active", "submodule.*.branch", "submodule.active",
		"user.name", "user.email", "init.defaultbranch", "pull.rebase", "pull.ff", "push.default", "push.autosetupremote", "push.followtags",
		"fetch.prune", "merge.ff", "merge.conflictstyle", "rebase.auto*", "rebase.updaterefs", "rerere.*", "diff.renames", "diff.algorithm",
		"core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.quotepath", "core.longpaths", "core.sparsecheckout*",
		"commit.gpgsign", "tag.gpgsign", "gc.auto", "maintenance.auto", "lfs.repositoryformatversion", "color.*", "advice.*",
	}
}

// configLine is a line of git's config that is not plainly harmless. key is empty
// if it is not even plainly a setting.
type configLine struct{ key, text string }

// riskyLines does not parse all that git does. It knows the forms that git
// writes, and counts any other line as a risk, with all until the next section.
func riskyLines(config string, isHarmless func(key, value string) bool) (risky []configLine) {
	var section, subsection string
	continued := false
	for line := range strings.Lines(config) {
		line = strings.Trim(line, " \t\r\n")
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.ToLower(strings.TrimRight(name, " \t")), strings.TrimLeft(value, " \t")
		wasContinued := continued
		continued = strings.HasSuffix(line, `\`)
		switch {
		case wasContinued || continued:
		case line == "" || line[0] == '#' || line[0] == ';':
			continue
		case line[0] == '[':
			section, subsection = parseSection(line)
			if section != "" {
				continue
			}
		case section != "" && isWord(name):
			key, pattern := section+"."+name, section+"."+name
			if subsection != "" {
				key, pattern = section+"."+subsection+"."+name, section+".*."+name
			}
			if !isHarmless(pattern, value) {
				risky = append(risky, configLine{key, value})
			}
			continue
		}
		section = ""
		risky = append(risky, configLine{text: line})
	}
	return risky
}

// parseSection returns nothing unless line is [name] or [name "subsection"].
func parseSection(line string) (name, subsection string) {
	inner, closed := strings.CutSuffix(line[1:], "]")
	name, quoted, hasSubsection := strings.Cut(inner, ` "`)
	subsection, ended := strings.CutSuffix(quoted, `"`)
	if !closed || !isWord(name) || hasSubsection && (!ended || subsection == "" || strings.ContainsAny(subsection, `"\`)) {
		return "", ""
	}
	return strings.ToLower(name), subsection
}

func isWord(text string) bool {
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func isHarmless(key, value string) bool {
	// In an address, helper::path names a program, and a dash starts an option.
	value = strings.ReplaceAll(value, `"`, "")
	if strings.Contains(value, "::") || strings.HasPrefix(value, "-") {
		return false
	}
	return slices.ContainsFunc(harmlessKeys(), func(pattern string) bool {
		matches, _ := path.Match(pattern, key)
		return matches && strings.Count(pattern, ".") == strings.Count(key, ".")
	})
}

// namesInnerRemote reports whether a setting names a repository inside the work
// tree. A command can write its hooks, and the user's next push would run them.
func namesInnerRemote(tree, key, value string) bool {
	value, isFile := strings.CutPrefix(strings.ReplaceAll(value, `"`, ""), "file://")
	host, _, hasColon := strings.Cut(value, ":")
	if hasColon && !isFile && !strings.Contains(host, "/") {
		return false
	}
	place := fspath.From(tree, value)
	switch path.Ext(key) {
	case ".url", ".pushurl":
	case ".remote", ".pushremote", ".pushdefault": // these are mostly a remote's name
		if value == "." || !strings.Contains(value, "/") && !holdsAny(place, "HEAD", ".git") {
			return false
		}
	default:
		return false
	}
	return fspath.Within(tree, place) || fspath.Within(tree, fspath.Resolve(place))
}

// judgeConfig reports whether a config may change from before to after. If not,
// wanted has the settings that the user could be asked for.
func judgeConfig(file, before, after string) (harmless bool, wanted []GitSetting) {
	old, now := riskyLines(before, isHarmless), riskyLines(after, isHarmless)
	tree, _, _ := strings.Cut(filepath.ToSlash(file), "/.git/")
	leadsOut := func(key, value string) bool {
		return !isHarmless(key, value) || !namesInnerRemote(filepath.FromSlash(tree), key, value)
	}
	known := riskyLines(before, leadsOut)
	for _, line := range riskyLines(after, leadsOut) {
		// One that was there already may be renamed.
		if !slices.ContainsFunc(known, func(other configLine) bool { return other.text == line.text }) {
			now = append(now, line)
		}
	}
	for _, line := range now {
		if line.key != "" && !slices.Contains(old, line) {
			value := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `"`, "").Replace(line.text)
			wanted = append(wanted, GitSetting{file, line.key, value})
		}
	}
	return slices.Equal(old, now), wanted
}
