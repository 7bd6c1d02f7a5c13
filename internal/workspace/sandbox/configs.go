package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// configCopies returns the text of each config file that commands get a copy of,
// by its path. A copy can be changed as the real file would be, and can leave out
// the credentials.
func configCopies(user string, isCredential func(name, value string) bool) map[string]string {
	copies := map[string]string{}
	queue := under(user, ".gitconfig", ".config/git/config", ".config/git/ignore", ".config/git/attributes", ".config/go/env",
		"Library/Application Support/go/env", ".config/mise/config.toml", ".tool-versions", ".python-version", ".nvmrc", ".editorconfig")
	for gitConfigs := slices.Clone(queue[:2]); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		text := git.ReadFile(path)
		if _, done := copies[path]; done || text == "" || !fspath.Within(user, path) {
			continue
		}
		var kept strings.Builder
		for line := range strings.Lines(text) {
			key, value, isSetting := strings.Cut(line, "=")
			if isSetting && (namesCredential(key) || isCredential != nil && isCredential(key, strings.Trim(value, " \t\r\n\""))) {
				continue
			}
			if slices.Contains(gitConfigs, path) {
				named := fspath.From(filepath.Dir(path), strings.Replace(strings.Trim(value, " \t\r\n\""), "~/", user+"/", 1))
				switch strings.ToLower(strings.TrimSpace(key)) {
				case "path":
					gitConfigs, queue = append(gitConfigs, named), append(queue, named)
				case "excludesfile", "attributesfile", "template":
					queue = append(queue, named)
				case "hookspath":
					queue = append(queue, entriesOf(named)...)
				}
				line = strings.Replace(line, "= "+user+"/", "= ~/", 1) // the copy may lie in another folder
			}
			kept.WriteString(line)
		}
		copies[path] = withoutLogins(kept.String())
		if strings.HasPrefix(text, "#!") {
			copies[path] = text // a hook would not survive the loss of a line
		}
	}
	return copies
}

var login = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^/@\s]+@`) })

// withoutLogins takes the names and passwords out of the URLs in text.
func withoutLogins(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return login().ReplaceAllString(text, "$1")
}

// isPlainRC reports whether one of the [PackageConfigs] is npm's or yarn's, and has
// only settings that cannot be a credential. Yarn stops if it cannot open one.
func isPlainRC(path string) bool {
	text := strings.ToLower(git.ReadFile(path))
	return containsAny(filepath.Base(path), ".npmrc", ".yarnrc") && containsAny(text, "=", ": ", ` "`) &&
		!namesCredential(text) && !containsAny(text, "key", "pass", "#", ";") && withoutLogins(text) == text
}

// offlineConfig returns what commands without the network find in one of the
// [PackageConfigs]. Maven refuses an empty file, and trusts a download only
// under the name of the mirror that it came from.
func offlineConfig(path string) string {
	if filepath.Base(path) == "NuGet.Config" {
		return "<configuration/>\n"
	}
	if filepath.Base(path) != "settings.xml" {
		return ""
	}
	harmless := regexp.MustCompile(`(?s)<!--.*?-->|<mirrors>.*?</mirrors>|<localRepository>.*?</localRepository>`).FindAllString(git.ReadFile(path), -1)
	harmless = slices.DeleteFunc(harmless, func(part string) bool { return strings.HasPrefix(part, "<!--") })
	return "<settings>" + withoutLogins(strings.Join(harmless, "")) + "</settings>\n"
}
