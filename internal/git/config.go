package git

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
)

// config is what git's config files say about other files, and their format.
type config struct {
	files     []string // those that were read, or would be if they existed
	hooks     []string // core.hooksPath, which is relative to the working tree
	worktrees []string // core.worktree
	sha256    bool     // extensions.objectFormat
}

func readConfig(file, user string) config {
	var c config
	c.read(file, user)
	return c
}

// read follows every include, whatever its condition. Asking git would cost as
// much as the command that is about to run.
func (c *config) read(file, user string) {
	if slices.Contains(c.files, file) {
		return
	}
	c.files = append(c.files, file)
	section := ""
	text, _ := textfile.Read(file) // git could not use a file that cannot be read either
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = strings.ToLower(line[1:max(strings.IndexAny(line, " \t]"), 1)])
			if quote := strings.LastIndex(line, `"]`); quote >= 0 {
				line = line[quote:]
			}
			_, line, _ = strings.Cut(line, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		value = configValue(value)
		if value == "" {
			continue
		}
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(user, rest)
		}
		switch section + "." + strings.ToLower(strings.TrimSpace(key)) {
		case "include.path", "includeif.path":
			c.read(fspath.From(filepath.Dir(file), value), user)
		case "core.hookspath":
			c.hooks = append(c.hooks, value)
		case "extensions.objectformat":
			c.sha256 = value == "sha256"
		case "core.worktree":
			c.worktrees = append(c.worktrees, fspath.From(filepath.Dir(file), value))
		}
	}
}

// configValue returns a value without its quotes, escapes and comment.
func configValue(text string) string {
	var value strings.Builder
	for text = strings.TrimSpace(text); text != ""; {
		end := strings.IndexAny(text, `"#;`)
		if end < 0 {
			return value.String() + text
		}
		if text[end] != '"' {
			return value.String() + strings.TrimRight(text[:end], " \t")
		}
		quoted, err := strconv.QuotedPrefix(text[end:])
		if err != nil {
			return ""
		}
		inner, _ := strconv.Unquote(quoted)
		value.WriteString(text[:end] + inner)
		text = text[end+len(quoted):]
	}
	return value.String()
}
