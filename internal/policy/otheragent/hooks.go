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
	line := strings.Join(append([]string{handler.Command}, handler.Args...), " ")
	scripts := s.scriptsOf(line)
	place.Seal = hooks.NewSeal(scripts...)
	hook, err := hooks.Foreign(place, handler)
	if err != nil {
		s.cannotUse(file, fmt.Sprintf("a %s hook (%v)", place.Event, err))
		return
	}
	content, _ := json.Marshal(handler) // it holds only strings and numbers
	text := strings.TrimSpace(place.Event+" "+place.Matcher) + ": " + line
	if !file.InProject() && slices.ContainsFunc(scripts, fspath.Exists) {
		text += "  (it runs a file of this project)"
	}
	s.add(file, Hook, text, file.Plugin+string(content)+place.Seal.Digest, func(e *Effects) { e.Hooks = append(e.Hooks, hook) })
}

// scriptsOf returns the project's programs that a hook's command names. The yes to
// the hook is a yes to those as they are, so a pull that changes one brings the
// question back. Any other file may be data that the hook writes, such as a log.
func (s *Setup) scriptsOf(command string) (paths []string) {
	const top = "\x00"
	command = strings.NewReplacer("${CLAUDE_PROJECT_DIR}", top, "$CLAUDE_PROJECT_DIR", top, "$(git rev-parse --show-toplevel)", top, `"`, "", "'", "").Replace(command)
	for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;|&<>()", r) }) {
		path := s.dirs.Abs(strings.ReplaceAll(word, top, s.dirs.Project))
		if strings.ContainsAny(word, "$*") || !strings.ContainsAny(word, "/.") || !fspath.Within(s.dirs.Project, path) {
			continue
		}
		info, err := os.Stat(path)
		executable := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if executable || slices.Contains([]string{".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1"}, filepath.Ext(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}
