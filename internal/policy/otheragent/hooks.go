package otheragent

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/config/sources"
)

// hookTable holds the groups of hooks by event.
type hookTable map[string][]hooks.Group

func (s *Setup) addHookList(file sources.File) {
	var list struct{ Hooks hookTable }
	if s.loaded(config.DecodeFile(file.Path, &list)) {
		s.addHooks(file, list.Hooks)
	}
}

func (s *Setup) addHooks(file sources.File, table hookTable) {
	variables := environ.Env{"CLAUDE_PROJECT_DIR=" + s.dirs.Project}
	if file.Plugin != "" {
		variables = append(variables, "CLAUDE_PLUGIN_ROOT="+file.Folder)
	}
	for _, event := range slices.Sorted(maps.Keys(table)) {
		for _, group := range table[event] {
			if group.Hooks == nil {
				s.cannotUse(file, fmt.Sprintf(`an entry under %s (it has no list of "hooks")`, event))
			}
			for _, handler := range group.Hooks {
				s.addHook(file, hooks.Place{Event: event, Matcher: group.Matcher, Codex: file.Owner == sources.Codex, Variables: variables}, handler)
			}
		}
	}
}

func (s *Setup) addHook(file sources.File, place hooks.Place, handler hooks.Handler) {
	hook, err := hooks.Foreign(place, handler)
	if err != nil {
		s.cannotUse(file, fmt.Sprintf("a %s hook (%v)", place.Event, err))
		return
	}
	line := strings.Join(append([]string{handler.Command}, handler.Args...), " ")
	content, _ := json.Marshal(handler) // it holds only strings and numbers
	if file.InProject() {
		content = append(content, s.scriptsOf(line)...)
	}
	text := strings.TrimSpace(place.Event+" "+place.Matcher) + ": " + line
	s.add(file, Hook, text, file.Plugin+string(content), func(e *Effects) { e.Hooks = append(e.Hooks, hook) })
}

// scriptsOf returns the text of the project's files that a hook's command names,
// so that a pull which changes its script brings the question back.
func (s *Setup) scriptsOf(command string) (texts string) {
	for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"';|&<>()", r) }) {
		// A script is usually named from the top, after a variable that stands for it.
		if strings.HasPrefix(word, "$") {
			_, word, _ = strings.Cut(word, "/")
		}
		path := filepath.Join(s.dirs.Project, word)
		info, err := os.Stat(path)
		if err != nil || !fspath.Within(s.dirs.Project, path) {
			continue
		}
		// Any other file may be data that the hook writes to, such as a log.
		isScript := info.Mode()&0o111 != 0 || slices.Contains([]string{".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1"}, filepath.Ext(path))
		if text, err := textfile.Read(path); isScript && err == nil {
			texts += text
		}
	}
	return texts
}
