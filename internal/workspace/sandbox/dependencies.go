package sandbox

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// manifests are the files in which a package names its dependencies.
func manifests() []string {
	return []string{
		"go.mod", "go.work", "Cargo.toml", "package.json", "pnpm-workspace.yaml", "pyproject.toml", "setup.py", "requirements.txt",
		"pom.xml", "settings.gradle", "settings.gradle.kts", "Gemfile", "composer.json", "pubspec.yaml", "mix.exs", "CMakeLists.txt",
	}
}

// maxPackages ends the search for dependencies of dependencies.
const maxPackages = 64

// addDependencies adds what the project links to or names in a manifest. A clone
// or a command can name anything, so only a package or a toolchain counts. Any
// other folder is offered to the user when a command misses it.
func (s *survey) addDependencies(project string) {
	for _, venv := range under(project, ".venv", "venv") {
		for _, python := range linksIn(filepath.Join(venv, "bin")) {
			if bin := filepath.Dir(python); !fspath.Within(project, bin) && s.isInstallation(filepath.Dir(bin)) && holdsAny(bin, "python3") {
				s.addPrograms(bin, 0)
			}
		}
	}
	pathForm := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\.\./|` + regexp.QuoteMeta(strings.ToValidUTF8(s.user, "")) + `/)[^\s"'<>,;)#]*`)
	})
	for queue := []string{project}; len(queue) > 0 && len(s.packages) < maxPackages; queue = queue[1:] {
		dir := queue[0]
		named := slices.Concat(slices.Collect(maps.Values(linksIn(dir))), slices.Collect(maps.Values(linksIn(filepath.Join(dir, "node_modules")))))
		for _, manifest := range under(dir, manifests()...) {
			if text := git.ReadFile(manifest); containsAny(text, "../", s.user) {
				for _, path := range pathForm().FindAllString(text, -1) {
					named = append(named, fspath.From(dir, path))
				}
			}
		}
		slices.Sort(named)
		for _, path := range named {
			if fspath.Within(project, path) {
				continue
			}
			if target := fspath.Resolve(path); s.isPackage(target) && !fspath.Within(target, project) && !slices.Contains(s.packages, target) {
				s.packages, queue = append(s.packages, s.follow(path)), append(queue, target)
			}
		}
	}
}

// isPackage leaves out the dot folders, in which some programs keep a package.json beside their keys.
func (s *survey) isPackage(dir string) bool {
	rest, inHome := strings.CutPrefix(dir, s.user)
	return inHome && fspath.Within(s.user, dir) && !s.tooWide(dir) && !strings.Contains(filepath.ToSlash(rest), "/.") && holdsAny(dir, manifests()...)
}
