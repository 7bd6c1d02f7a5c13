package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// survey is what work needs of the user's files, found once. In home it is all
// that commands see. Its paths have their links resolved.
type survey struct {
	user string
	// tools are installed programs, with their libraries.
	tools  []string
	caches []cache
	// packages are the project's local dependencies.
	packages []string
	// secrets lie at the top of those folders.
	secrets []string
	// copies has the text that commands get for each of their config files.
	copies map[string]string
	// aliases has the other names in home by which those places are known.
	aliases map[string]string
}

// unlistedTools are found by their programs without PATH or a variable.
func unlistedTools(user string) []string {
	return under(user, ".rustup", ".local/lib", ".local/share/uv/python", ".local/share/mise", ".local/state/mise", ".local/share/virtualenvs",
		".gem/ruby", ".local/share/gem/ruby", "Library/Python", "Library/Java")
}

func takeSurvey(p Policy) *survey {
	s := &survey{user: p.User, aliases: map[string]string{}}
	if p.User == "" {
		return s
	}
	s.copies = configCopies(p.User, p.IsCredential)
	for _, c := range findCaches(p.User, p.Env) {
		if !s.tooWide(c.Dir) {
			c.Named, c.Dir = c.Dir, s.follow(c.Dir)
			s.caches = append(s.caches, c)
		}
	}
	for _, dir := range unlistedTools(p.User) {
		s.addTool(dir)
	}
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		for _, path := range filepath.SplitList(value) {
			if filepath.IsAbs(path) && !fspath.Within(p.Project, path) {
				s.addVariable(name, filepath.Clean(path))
			}
		}
	}
	for _, path := range p.Readable {
		s.follow(path)
	}
	s.addDependencies(p.Project)
	s.tools, s.packages = outermost(s.tools), outermost(s.packages)
	// Other people's projects keep secrets a little deeper, as in config/master.key.
	projects := slices.Concat(s.packages, slices.DeleteFunc(fspath.ResolveAll(p.Readable), func(dir string) bool { return fspath.WithinAny(p.Hidden, dir) || fspath.Within(p.Project, dir) }))
	for _, dir := range slices.Concat(s.folders(), projects) {
		for _, path := range entriesOf(dir) {
			if holdsCredentials(path, p.IsSecret) {
				s.secrets = append(s.secrets, path)
			} else if p.IsSecret != nil && slices.Contains(projects, dir) && isFolder(path) {
				s.secrets = append(s.secrets, slices.DeleteFunc(entriesOf(path), func(path string) bool { return !p.IsSecret(path) })...)
			}
		}
	}
	return s
}

// folders returns the tools and the caches.
func (s *survey) folders() []string {
	all := slices.Clone(s.tools)
	for _, c := range s.caches {
		all = append(all, c.Dir)
	}
	return all
}

// follow returns where path leads, and remembers the name.
func (s *survey) follow(path string) string {
	if !fspath.Exists(path) {
		return path
	}
	target := fspath.Resolve(path)
	if target != path && fspath.Within(s.user, path) {
		s.aliases[path] = target
	}
	return target
}

// tooWide reports whether dir is one that many programs share.
func (s *survey) tooWide(dir string) bool {
	return fspath.Within(dir, s.user) ||
		slices.Contains(under(s.user, ".local", ".local/share", ".local/state", ".config", ".cache", "go", "Library", "Library/Application Support"), dir)
}

func (s *survey) addTool(path string) {
	if target := s.follow(path); fspath.Within(s.user, target) && !s.tooWide(target) && fspath.Exists(target) {
		s.tools = append(s.tools, target)
	}
}

// addVariable goes by what a folder holds, as a name such as NOTES_DIR says too little.
func (s *survey) addVariable(name, path string) {
	switch name {
	case "PWD", "OLDPWD":
	case "PATH":
		s.addPrograms(path, 2)
	case "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "GEM_PATH", "PERL5LIB",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT":
		s.addTool(path)
	default:
		if fspath.Within(s.user, path) && s.isInstallation(path) {
			s.addTool(path)
		}
	}
}

// addPrograms adds a folder of programs with its installation, and so many
// steps deep those of the programs that are links.
func (s *survey) addPrograms(dir string, steps int) {
	if !fspath.Within(s.user, dir) && !fspath.Within(s.user, fspath.Resolve(dir)) {
		return
	}
	root := dir
	if above := filepath.Dir(dir); s.isInstallation(above) && !s.isInstallation(dir) {
		root = above
	}
	s.addTool(root)
	if steps == 0 {
		return
	}
	for _, target := range linksIn(dir) {
		folder := filepath.Dir(target)
		modules, _, isScript := strings.Cut(target, "/lib/node_modules/")
		switch {
		case fspath.Within(root, target):
		case isScript:
			s.addTool(modules + "/lib/node_modules")
		case s.isInstallation(folder) || s.isInstallation(filepath.Dir(folder)):
			s.addPrograms(folder, steps-1)
		case holdsAny(folder, "lib") && !holdsAny(folder, ".git") && !s.tooWide(folder):
			s.addTool(folder)
		default:
			s.addTool(target)
		}
	}
}

// isInstallation tells a toolchain from a folder such as ~/dotfiles or ~/.fly,
// which has a bin folder on PATH and keys beside it.
func (s *survey) isInstallation(dir string) bool {
	if s.tooWide(dir) {
		return false
	}
	// Some version managers are clones, but a repository with bin and lib is somebody's project.
	return holdsAny(dir, "libexec", "versions", "installs", "toolchains", "candidates", "conda-meta", "pyvenv.cfg", "pkg/tool", "tools/image", "platform-tools") ||
		holdsAny(dir, "lib", "lib64") && holdsAny(dir, "bin") && !holdsAny(dir, ".git")
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(under(dir, names...), fspath.Exists)
}

// holdsCredentials judges a file at the top of a folder that is otherwise harmless.
func holdsCredentials(path string, isSecret func(string) bool) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case "", name, ".json", ".toml", ".yml", ".yaml", ".xml", ".txt":
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o100 == 0 && namesCredential(name) {
			return true
		}
	}
	return isSecret != nil && isSecret(path)
}

func namesCredential(text string) bool {
	text = strings.ReplaceAll(strings.ToLower(text), "author", "")
	return containsAny(text, "token", "passw", "passphrase", "secret", "credential", "auth", "apikey", "api_key", "api-key", "_key", "extraheader")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func entriesOf(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

// linksIn returns the links in dir, with the path that each one names.
func linksIn(dir string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Type() == os.ModeSymlink {
			target, _ := os.Readlink(path)
			found[path] = fspath.From(dir, target)
		}
	}
	return found
}

// outermost sorts paths, and drops those that lie in another.
func outermost(paths []string) (outer []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !fspath.WithinAny(outer, path) {
			outer = append(outer, path)
		}
	}
	return outer
}
