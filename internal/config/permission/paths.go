package permission

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/pathrule"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func (r *Rules) addSettings(d dirs.Dirs, s config.Settings) error {
	add := func(set *pathrule.Set, key string, paths []string) error {
		for _, text := range paths {
			rule, err := settingRule(d, text)
			if err != nil {
				return fmt.Errorf("in %q: %w", key, err)
			}
			rule.Text, rule.Source = text, fmt.Sprintf("%q", key)
			*set = append(*set, rule)
		}
		return nil
	}
	return errors.Join(add(&r.Sandbox.Read, "sandbox.hidden", s.Sandbox.Hidden), add(&r.Sandbox.Change, "sandbox.readOnly", s.Sandbox.ReadOnly))
}

// settingRule reads a path or a glob. A relative one starts at the project, so that
// it means the same wherever in it assay is started. A glob with no slash matches at
// any depth.
func settingRule(d dirs.Dirs, text string) (pathrule.Rule, error) {
	d.Cwd = d.Project
	if strings.TrimSpace(text) == "" || strings.HasPrefix(text, "$") || strings.HasPrefix(text, "!") {
		return pathrule.Rule{}, fmt.Errorf("%q is not a path or a glob; it can start with ~ for your home folder, but not with ! or a variable", text)
	}
	glob := filepath.ToSlash(text)
	wild := strings.IndexAny(glob, "*?[{")
	// A name such as [id].tsx is meant as it stands, if there is such a file.
	if wild < 0 || fspath.Exists(d.Abs(text)) {
		return pathrule.Path(d.Abs(text)), nil
	}
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		return pathrule.New(d.Project, "**/"+glob)
	}
	start := strings.LastIndexByte(glob[:wild], '/') + 1
	return pathrule.New(d.Abs(glob[:start]), glob[start:])
}

// addIgnoreFile reads a file in the syntax of .gitignore.
func (r *Rules) addIgnoreFile(d dirs.Dirs, file string) {
	text, err := textfile.Read(file)
	if err == nil && strings.ContainsRune(text, 0) {
		err = fmt.Errorf("%s is not plain text; save it as UTF-8", file)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.Warnings = append(r.Warnings, unreadable(err))
		}
		return
	}
	source, hasExceptions := d.Show(file), strings.Contains(text, "\n!")
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		pattern, except := strings.CutPrefix(line, "!")
		if strings.Trim(pattern, "/") == "" || line[0] == '#' {
			continue
		}
		if hasExceptions && strings.HasSuffix(pattern, "/**") {
			pattern += "/*" // what is in the folder can be brought back, since the folder itself is not covered
		}
		rule := ignorePattern(d, filepath.Dir(file), pattern)
		rule.Text, rule.Source, rule.Except = line, source, except
		r.Deny.Read = append(r.Deny.Read, rule)
	}
}

// ignorePattern reads a pattern as .gitignore in the folder dir would have it. One
// that is malformed stands for the path that it spells.
func ignorePattern(d dirs.Dirs, dir, pattern string) pathrule.Rule {
	glob, foldersOnly := strings.CutSuffix(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern), "/")
	if glob != "" && !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	rule, err := pathrule.New(dir, glob)
	if err != nil {
		rule = pathrule.Path(filepath.Join(dir, pattern))
	}
	rule.FoldersOnly = foldersOnly || strings.HasSuffix(glob, "/**")
	rule.ToolsOnly = buildsNeed(pattern) || rule.Glob == "" && (fspath.Within(rule.Dir, d.Project) || isSystemFolder(rule.Dir))
	return rule
}

// buildsNeed reports whether a pattern is about what builds make and use. People
// list that to spare the model noise, in files that bind no other agent's commands.
// To take it from commands would break the build, and guard no secret.
func buildsNeed(pattern string) bool {
	name := path.Base(strings.TrimRight(pattern, "*/"))
	if buildfolder.Is(name) || slices.Contains([]string{".git", "tmp", "temp", "log", "logs", "go.sum", "package-lock.json", "pnpm-lock.yaml"}, name) {
		return true
	}
	generated := []string{
		".lock", ".lockb", ".log", ".map", ".min.js", ".min.css", ".d.ts", ".pb.go", ".snap", ".tsbuildinfo",
		".pyc", ".py[cod]", ".class", ".jar", ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".wasm",
		".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".woff", ".woff2", ".ttf", ".eot",
	}
	return slices.ContainsFunc(generated, func(ending string) bool {
		return strings.HasSuffix(name, ending) && (name[0] == '*' || strings.HasPrefix(ending, ".lock"))
	})
}

// isSystemFolder knows the folders without which no program starts.
func isSystemFolder(dir string) bool {
	return slices.Contains([]string{"/bin", "/dev", "/etc", "/lib", "/proc", "/sbin", "/sys", "/usr", "/usr/bin", "/usr/lib", "/usr/sbin", "/private/etc"}, dir)
}
