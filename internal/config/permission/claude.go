package permission

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/pathrule"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// claudeFile is one of Claude Code's settings files. The rules' syntax is that of
// https://code.claude.com/docs/en/permissions.
type claudeFile struct {
	dirs dirs.Dirs
	sources.File
}

func (r *Rules) addClaude(d dirs.Dirs, source sources.File) {
	var settings struct {
		Permissions struct {
			Deny []string `json:"deny"`
			Ask  []string `json:"ask"`
		} `json:"permissions"`
	}
	if err := config.DecodeFile(source.Path, &settings); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.Warnings = append(r.Warnings, unreadable(err))
		}
		return
	}
	file := claudeFile{d, source}
	left := slices.Concat(file.addAll(&r.Deny, settings.Permissions.Deny), file.addAll(&r.Ask, settings.Permissions.Ask))
	if len(left) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s: these rules have no counterpart in assay, and do not hold here: %s", d.Show(source.Path), strings.Join(left, ", ")))
	}
}

// addAll returns the rules that it could not add.
func (f claudeFile) addAll(list *List, rules []string) (left []string) {
	for _, text := range rules {
		if !f.add(list, strings.TrimSpace(text)) {
			left = append(left, text)
		}
	}
	return left
}

func (f claudeFile) add(list *List, text string) bool {
	tool, specifier, opened := strings.Cut(text, "(")
	specifier, closed := strings.CutSuffix(specifier, ")")
	if opened != closed {
		return false
	}
	tool, specifier = strings.TrimSpace(tool), strings.TrimSpace(specifier)
	if specifier == "*" {
		specifier = ""
	}
	var added bool
	add := func(to *Named, wildcards ...string) {
		if len(wildcards) > 0 {
			*to, added = append(*to, Rule{Text: text, Source: f.dirs.Show(f.Path), wildcards: wildcards}), true
		}
	}
	names := func(tools ...string) bool {
		return slices.ContainsFunc(tools, func(name string) bool { return matchWildcards(strings.ToLower(tool), name) })
	}
	if names("bash") || runtime.GOOS == "windows" && names("powershell") {
		add(&list.Commands, commandWildcards(specifier)...)
	}
	if names("webfetch") {
		add(&list.Hosts, hostWildcards(specifier)...)
	}
	if specifier == "" && (tool == "*" || strings.HasPrefix(tool, "mcp__")) {
		add(&list.MCP, tool, tool+"__*")
	}
	// A path given to a lesser tool means the same to its author. Its bare name only
	// makes the model use another tool.
	if names("read") || specifier != "" && names("grep", "glob", "ls") {
		list.Read, added = append(list.Read, f.pathRules(text, specifier)...), true
	} else if names("edit", "write") || specifier != "" && names("multiedit", "notebookedit") {
		list.Change, added = append(list.Change, f.pathRules(text, specifier)...), true
	}
	return added
}

// commandWildcards returns none for a rule on another parameter than the command.
func commandWildcards(specifier string) []string {
	if specifier == "" {
		return []string{"*"}
	}
	parameters := []string{"command", "description", "timeout", "run_in_background", "dangerouslyDisableSandbox"}
	if name, value, ok := strings.Cut(specifier, ":"); ok && value != "*" && slices.Contains(parameters, strings.TrimSpace(name)) {
		return nil
	}
	specifier = strings.Join(strings.Fields(specifier), " ")
	for _, anyArguments := range []string{":*", " *"} {
		if start, ok := strings.CutSuffix(specifier, anyArguments); ok {
			start = strings.TrimSpace(start)
			return []string{start, start + " *"}
		}
	}
	return []string{specifier}
}

func hostWildcards(specifier string) []string {
	if specifier == "" {
		return []string{"*"}
	}
	if host, ok := strings.CutPrefix(specifier, "domain:"); ok {
		return []string{strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")}
	}
	return nil
}

// pathRules reads a path, whose start says where it is anchored.
func (f claudeFile) pathRules(text, path string) (rules pathrule.Set) {
	d := f.dirs
	path, except := strings.CutPrefix(path, "!")
	// Claude Code anchors at the folder where it is started, which may be either.
	anchors := slices.Compact([]string{d.Project, d.Cwd})
	switch {
	case path == "":
		anchors, path = []string{filepath.VolumeName(d.Project) + string(filepath.Separator)}, "/"
	case strings.HasPrefix(path, "//"):
		root, rest := systemRoot(d, path[1:])
		anchors, path = []string{root}, rest
	case path == "~", strings.HasPrefix(path, "~/"):
		anchors, path = []string{d.User}, "/"+path[1:]
	case strings.HasPrefix(path, "/") && !f.InProject():
		anchors = []string{filepath.Dir(f.Path)}
	case strings.HasPrefix(path, "./"):
		path = path[1:]
	case strings.Count(path, "/") == 1 && strings.HasSuffix(path, "/**") && path[0] != '/' && path != "../**":
		path = "**/" + path // a folder of that name, at any depth
	}
	for _, anchor := range anchors {
		rule := ignorePattern(d, anchor, path)
		rule.Text, rule.Source, rule.Except = text, d.Show(f.Path), except
		rules = append(rules, rule)
	}
	return rules
}

// systemRoot splits an absolute path, which on Windows is written as /c/Users.
func systemRoot(d dirs.Dirs, path string) (root, rest string) {
	volume := filepath.VolumeName(d.Project)
	if drive, below, _ := strings.Cut(path[1:], "/"); volume != "" && len(drive) == 1 {
		volume, path = drive+":", "/"+below
	}
	return volume + string(filepath.Separator), path
}
