package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// cache is a folder of the user's in which a build tool keeps its work. Commands
// see what is there, and what they add stays with the project: the next build
// outside the sandbox would trust it. A tool that is not named here still works,
// and starts with an empty cache.
type cache struct {
	// Dir is where the path Named leads.
	Dir, Named string
	// Variable is set if it is what moved the cache to Dir.
	Variable string
	// Manifest, if set, is a pattern for the file by which a project shows that it
	// cannot be built without the downloads in Dir.
	Manifest string
}

// findCaches returns the caches of the common tools. They need not exist.
func findCaches(user string, env environ.Env) []cache {
	at := func(variable, dir, name, manifest string) cache {
		if set, _, _ := strings.Cut(env.Get(variable), string(filepath.ListSeparator)); filepath.IsAbs(set) {
			return cache{Dir: filepath.Clean(set), Variable: variable, Manifest: manifest}
		}
		return cache{Dir: filepath.Join(dir, name), Manifest: manifest}
	}
	general := cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(user, ".cache"))
	data := cmp.Or(env.Get("XDG_DATA_HOME"), filepath.Join(user, ".local", "share"))
	system := general
	if runtime.GOOS == "darwin" {
		system, data = filepath.Join(user, "Library", "Caches"), filepath.Join(user, "Library")
	}
	goPath := at("GOPATH", user, "go", "go.mod")
	goPath.Dir = filepath.Join(goPath.Dir, "pkg") // the checksum database is beside the modules
	caches := []cache{
		goPath,
		at("GOMODCACHE", goPath.Dir, "mod", "go.mod"),
		at("GOCACHE", system, "go-build", ""),
		at("CARGO_HOME", user, ".cargo", "Cargo.toml"),
		at("npm_config_cache", user, ".npm/_cacache", ""),
		at("PNPM_HOME", data, "pnpm", ""),
		at("COREPACK_HOME", general, "node/corepack", "package.json"),
		at("", user, ".yarn/berry", ".pnp.cjs"),
		at("", user, ".bun/install", ""),
		at("PIP_CACHE_DIR", system, "pip", ""),
		at("UV_CACHE_DIR", general, "uv", ""),
		at("", system, "pypoetry/virtualenvs", "poetry.lock"),
		at("PRE_COMMIT_HOME", general, "pre-commit", ""),
		at("CCACHE_DIR", system, "ccache", ""),
		at("GRADLE_USER_HOME", user, ".gradle", "*.gradle*"),
		at("", user, ".m2", "pom.xml"),
		at("NUGET_PACKAGES", user, ".nuget/packages", "*.sln"),
		at("PUB_CACHE", user, ".pub-cache", "pubspec.yaml"),
		at("DENO_DIR", system, "deno", ""),
		at("PLAYWRIGHT_BROWSERS_PATH", system, "ms-playwright", "package.json"),
		at("HF_HUB_CACHE", general, "huggingface/hub", ""),
	}
	for _, dir := range under(system, "pnpm", "yarn", "node-gyp", "puppeteer", "Cypress", "sccache", "zig", "coursier", "composer", "golangci-lint") {
		caches = append(caches, cache{Dir: dir})
	}
	return caches
}

// offline makes package managers give up at once. With no network each retry
// only adds to the wait, which for npm is over a minute. pip names the cause only
// when it retries.
func offline() []string {
	return []string{
		"npm_config_fetch_retries=0", "pnpm_config_fetch_retries=0", "YARN_HTTP_RETRY=0", "PIP_RETRIES=1", "UV_HTTP_RETRIES=0",
		"CARGO_NET_RETRY=0", "CONDA_REMOTE_MAX_RETRIES=0", "BUNDLE_RETRY=0",
	}
}
