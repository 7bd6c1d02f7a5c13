// Package dirs finds the folders that assay works with.
package dirs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// Dirs holds absolute paths, with links resolved as far as they exist.
type Dirs struct {
	Cwd string
	// Project is the git root, or else Cwd, as it is if that root holds all of home.
	Project string
	// Original is set if Project is a private copy, whose state is that of this project.
	Original string
	// User is the user's home folder; empty if the system names none.
	User string
	// Home holds assay's settings and state. It may not exist yet.
	Home string
	// Cache holds what can be rebuilt. It may not exist yet.
	Cache string
	// Claude and Codex are those agents' own folders, if the user has moved them.
	Claude, Codex string
	// Managed is where an administrator's files for Claude Code would be.
	Managed string
}

// Locate returns the folders for a run in cwd. It creates none of them.
func Locate(cwd string, env environ.Env) (Dirs, error) {
	d := Dirs{Cwd: fspath.Resolve(cwd), Managed: managedFolder()}
	if _, err := os.Stat(d.Cwd); err != nil {
		return d, fmt.Errorf("the working directory is not usable: %w", err)
	}
	if user := env.Home(); user != "" {
		d.User = fspath.Resolve(user)
	}
	home := env.Get("ASSAY_HOME")
	if home == "" && d.User == "" {
		return d, errors.New("there is no home folder to keep sessions in; set HOME or ASSAY_HOME")
	}
	d.Home = fspath.Resolve(cmp.Or(home, filepath.Join(d.User, ".assay")))
	if _, err := os.Stat(d.Home + string(filepath.Separator)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return d, fmt.Errorf("cannot use assay's home: %w; set ASSAY_HOME to a writable folder", err)
	}
	d.Cache = filepath.Join(d.Home, "cache")
	if cache := cacheFolder(env); filepath.IsAbs(cache) {
		d.Cache = fspath.Resolve(filepath.Join(cache, "assay"))
	}
	if moved := env.Get("CLAUDE_CONFIG_DIR"); moved != "" {
		d.Claude = fspath.Resolve(moved)
	}
	if moved := env.Get("CODEX_HOME"); moved != "" {
		d.Codex = fspath.Resolve(moved)
	}
	d.Project = cmp.Or(git.Root(d.Cwd), d.Cwd)
	if d.Broad() { // a repository of dotfiles does not make all of home one project
		d.Project = d.Cwd
	}
	return d, nil
}

// cacheFolder is [os.UserCacheDir] for the given environment.
func cacheFolder(env environ.Env) string {
	switch runtime.GOOS {
	case "windows":
		return env.Get("LocalAppData")
	case "darwin":
		return filepath.Join(env.Home(), "Library", "Caches")
	}
	return cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache"))
}

func managedFolder() string {
	switch runtime.GOOS {
	case "windows":
		return `C:\Program Files\ClaudeCode`
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// Config returns the project's own .assay folder.
func (d Dirs) Config() string { return filepath.Join(d.Project, ".assay") }

// Broad reports whether the project is too wide to be treated as one: the
// user's home folder, or a folder above it.
func (d Dirs) Broad() bool {
	return d.Project == filepath.Dir(d.Project) || d.User != "" && fspath.Within(d.Project, d.User)
}

// Slug names the project in a way that is readable, unique and safe as a file name.
func (d Dirs) Slug() string {
	project := cmp.Or(d.Original, d.Project)
	name := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, filepath.Base(project))
	sum := sha256.Sum256([]byte(project))
	return fmt.Sprintf("%.40s-%x", cmp.Or(strings.Trim(name, "-"), "root"), sum[:4])
}

// Abs makes a path as a person or a model writes it absolute: a relative one
// starts at Cwd, and a leading ~ is the user's home folder.
func (d Dirs) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && d.User != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(d.User, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.Cwd, path)
}

// Show returns the form of an absolute path to show to a person or a model:
// relative to Cwd if it is in the project.
func (d Dirs) Show(path string) string {
	if rel, err := filepath.Rel(d.Cwd, path); err == nil && fspath.Within(d.Project, path) {
		return filepath.ToSlash(rel)
	}
	return path
}
