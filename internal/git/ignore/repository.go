package ignore

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// repository holds what applies to a whole repository.
type repository struct {
	env      environ.Env
	base     int // length of the path of its top folder
	excludes *list
	fold     bool
	tracked  *trackedFiles
	sources  map[string]string // the text of each file that the above came from
}

func openRepository(top string, base int, env environ.Env) *repository {
	r := &repository{env: env, base: base, sources: map[string]string{}}
	gitDir := git.Dir(top)
	commonDir := fspath.From(gitDir, strings.TrimSpace(r.read(filepath.Join(gitDir, "commondir"))))
	home := cmp.Or(env.Get("HOME"), env.Home()) // git prefers HOME on Windows too
	userDir := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	for _, path := range []string{filepath.Join(commonDir, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(userDir, "config")} {
		r.read(path) // git parses these; they are read here so that a change is noticed
	}

	settings := gitSettings(top, env)
	r.fold = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(settings["core.ignorecase"]))
	global, set := settings["core.excludesfile"]
	if !set {
		global = filepath.Join(userDir, "ignore")
	} else if rest, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, rest)
	}
	for _, path := range []string{fspath.From(top, global), filepath.Join(commonDir, "info", "exclude")} {
		r.excludes = r.excludes.with(r.read(path), base, r.fold)
	}
	r.tracked = &trackedFiles{path: filepath.Join(gitDir, "index"), hashSize: sha1.Size}
	if settings["extensions.objectformat"] == "sha256" {
		r.tracked.hashSize = sha256.Size
	}
	return r
}

func (r *repository) read(path string) string {
	r.sources[path] = git.ReadFile(path)
	return r.sources[path]
}

func (r *repository) changed() bool {
	for path, text := range r.sources {
		if git.ReadFile(path) != text {
			return true
		}
	}
	return r.tracked.changed()
}

// settingsTimeout ends a git that waits on a config file which is a pipe.
const settingsTimeout = 10 * time.Second

// gitSettings asks git, since only git knows all the places that it reads, with
// their conditional includes. "git config" runs nothing that a repository names.
func gitSettings(dir string, env environ.Env) map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), settingsTimeout)
	defer cancel()
	cmd := git.Command(ctx, env, dir, "config", "-z", "--get-regexp",
		`^(core\.excludesfile|core\.ignorecase|extensions\.objectformat)$`)
	out, _ := cmd.Output() // it fails if none is set or git is missing; the defaults hold then
	settings := map[string]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, ok := strings.Cut(entry, "\n")
		if !ok {
			value = "true" // what a key without a value means
		}
		settings[key] = value
	}
	return settings
}
