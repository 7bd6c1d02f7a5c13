package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// cache is a folder that build tools write to. Commands never write to the
// user's own: the next build outside the sandbox would trust what they put there.
type cache struct {
	Dir string
	// Variable points the tool at another folder; it may be empty.
	Variable string
	// Fetched says that Dir holds downloads, which an empty stand-in would hide.
	Fetched bool
}

// findCaches returns the caches of the common tools, outer folders first.
func findCaches(user string, env environ.Env) []cache {
	if user == "" {
		return nil
	}
	at := func(variable, dir, name string, fetched bool) cache {
		if set := env.Get(variable); filepath.IsAbs(set) {
			return cache{filepath.Clean(set), variable, fetched}
		}
		return cache{filepath.Join(dir, name), variable, fetched}
	}
	general := at("XDG_CACHE_HOME", user, ".cache", false)
	system := general.Dir
	if runtime.GOOS == "darwin" {
		system = filepath.Join(user, "Library", "Caches")
	}
	goPath, _, _ := strings.Cut(env.Get("GOPATH"), string(filepath.ListSeparator))
	goPath = cmp.Or(goPath, filepath.Join(user, "go"))
	return []cache{
		general,
		at("GOCACHE", system, "go-build", false),
		{filepath.Join(goPath, "pkg"), "GOPATH", true}, // the checksum database is beside the modules
		at("GOMODCACHE", goPath, "pkg/mod", true),
		at("CARGO_HOME", user, ".cargo", true),
		at("npm_config_cache", user, ".npm", false),
		at("", user, ".local/share/pnpm", true),
		at("", user, ".yarn/berry", true),
		at("", user, ".bun/install/cache", true),
		at("PIP_CACHE_DIR", system, "pip", false),
		at("UV_CACHE_DIR", general.Dir, "uv", false),
		at("CCACHE_DIR", system, "ccache", false),
		at("GRADLE_USER_HOME", user, ".gradle", true),
		at("", user, ".m2", true),
		at("NUGET_PACKAGES", user, ".nuget/packages", true),
	}
}

// standIns returns the folder for private caches, and the variables that point
// tools there, for the caches that are not within an overlaid folder.
func standIns(l layout, overlaid []string) (dir string, env []string) {
	dir = filepath.Join(l.State, "private")
	if l.State == "" || os.MkdirAll(dir, 0o700) != nil {
		dir = l.Temp
	}
	for _, c := range l.Caches {
		if c.Variable == "" || fspath.WithinAny(overlaid, c.Dir) || c.Fetched && fspath.Exists(c.Dir) {
			continue
		}
		env = append(env, c.Variable+"="+filepath.Join(dir, c.Variable))
	}
	return dir, env
}
