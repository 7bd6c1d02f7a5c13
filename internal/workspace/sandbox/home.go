package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// Commands get a home folder of the project's own. With namespaces it is mounted
// over the user's, and what work needs is mounted into it. Without them HOME
// points to it, and it links to those places.

// ownHome makes changes in that folder. Commands write there too, so no link
// that it finds is followed. Paths are given as they are in the user's home.
type ownHome struct {
	*os.Root
	user string
}

func (h ownHome) name(path string) string { return filepath.Join(".", path[len(h.user):]) }

func (h ownHome) makeFolder(path string) error {
	if path == h.user {
		return nil
	}
	if err := h.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if info, err := h.Lstat(h.name(path)); err == nil && info.IsDir() {
		return nil
	}
	_ = h.Remove(h.name(path))
	if err := h.Mkdir(h.name(path), 0o755); !errors.Is(err, fs.ErrExist) { // another session may be at it too
		return err
	}
	return nil
}

// clear makes room for a file or a link.
func (h ownHome) clear(path string) error {
	if err := h.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return h.RemoveAll(h.name(path))
}

func (h ownHome) write(path, text string) error {
	if info, err := h.Lstat(h.name(path)); err == nil && info.Mode().IsRegular() && info.Size() == int64(len(text)) {
		if old, _ := h.ReadFile(h.name(path)); string(old) == text {
			return nil
		}
	}
	if err := h.clear(path); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	// It is dated back, so as not to pass for a command's work.
	return errors.Join(h.WriteFile(h.name(path), []byte(text), mode), h.Chtimes(h.name(path), time.Time{}, time.Now().Add(-time.Minute)))
}

func (h ownHome) link(path, target string) error {
	if old, _ := h.Readlink(h.name(path)); old == target {
		return nil
	}
	if err := h.clear(path); err != nil {
		return err
	}
	return h.Symlink(target, h.name(path))
}

// furnish makes the layout's home, and the files that stand in for others.
func (s *Sandbox) furnish(l layout) error {
	for i, path := range l.Blank {
		if err := errors.Join(os.MkdirAll(filepath.Dir(l.blank(i)), 0o700), os.WriteFile(l.blank(i), []byte(offlineConfig(path)), 0o600)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(l.Home, 0o700); err != nil || l.User == "" {
		return err
	}
	root, err := os.OpenRoot(l.Home)
	if err != nil {
		return err
	}
	defer root.Close()
	h := ownHome{root, l.User}
	shown := outermost(slices.DeleteFunc(l.shown(), func(path string) bool { return !fspath.Within(l.User, path) || fspath.Within(l.Home, path) }))
	// A failure here costs commands one file or folder, which a hint then names.
	for path, text := range s.survey.copies {
		// What a command has changed in a copy lasts until the user's file changes.
		own := filepath.Join(l.Home, h.name(path))
		if (s.copied[own] != text || !fspath.Exists(own)) && !fspath.WithinAny(shown, path) && !fspath.WithinAny(s.ruled.Hidden, path) {
			_ = h.write(path, text)
			s.copied[own] = text
		}
	}
	for _, alias := range outermost(slices.Collect(maps.Keys(s.survey.aliases))) {
		if !fspath.WithinAny(shown, alias) && (!l.Linked || !s.isCache(s.survey.aliases[alias])) {
			_ = h.link(alias, s.survey.aliases[alias])
		}
	}
	if l.Linked {
		s.linkHome(h, l, shown)
		return nil
	}
	for _, path := range shown {
		if isFolder(path) {
			err = errors.Join(err, h.makeFolder(path))
		} else {
			err = errors.Join(err, h.write(path, ""))
		}
	}
	return err
}

// resetRiskyConfigs takes back what commands have put in their git config that runs
// a program. A rule that gives git fetch the network must not give it to that too.
func (s *Sandbox) resetRiskyConfigs(l layout) {
	if l.User == "" {
		return
	}
	root, err := os.OpenRoot(l.Home)
	if err != nil {
		return
	}
	defer root.Close()
	h, copies := ownHome{root, l.User}, s.survey.copies
	for _, path := range append(under(l.User, ".gitconfig", ".config/git/config"), slices.Collect(maps.Keys(copies))...) {
		info, err := h.Lstat(h.name(path))
		if err != nil {
			continue
		}
		if harmless, _ := judgeConfig(path, copies[path], git.ReadFile(filepath.Join(l.Home, h.name(path)))); !harmless || !info.Mode().IsRegular() {
			_ = h.write(path, copies[path])
		}
	}
}

func (s *Sandbox) isCache(dir string) bool {
	return slices.ContainsFunc(s.survey.caches, func(c cache) bool { return c.Dir == dir })
}

// linkHome does with links what it can of the work of mounts.
func (s *Sandbox) linkHome(h ownHome, l layout, shown []string) {
	for _, path := range shown {
		// ~/.cargo is a cache as well as a toolchain, and must be writable.
		if !s.isCache(path) && !slices.Contains(l.Configs, path) && !slices.Contains(l.Blank, path) {
			_ = h.link(path, path)
		}
	}
	for _, c := range l.Caches {
		if wanted, _ := fs.Glob(os.DirFS(s.policy.Project), c.Manifest); c.Manifest != "" && wanted != nil && !slices.Contains(s.mirrored, c.Dir) {
			s.mirrored = append(s.mirrored, c.Dir)
			h.dropDeadLinks(l.standIn(c))
			budget := maxMirrored
			h.mirror(c.Dir, l.standIn(c), slices.Concat(l.Hidden, l.Blank, l.Configs), &budget)
		}
	}
}

// linkConfigs points a linked home's package configs at what the layout may read.
// The profiles share that home, so it is done whenever the profile changes.
func linkConfigs(l layout) {
	root, err := os.OpenRoot(l.Home)
	if err != nil {
		return
	}
	defer root.Close()
	h := ownHome{root, l.User}
	for i, path := range l.Blank {
		_ = h.link(path, l.blank(i))
	}
	for _, path := range l.Configs {
		_ = h.link(path, fspath.Resolve(path))
	}
}

// blank returns the file that stands in for one of l.Blank.
func (l layout) blank(i int) string {
	return filepath.Join(l.State, "blank", strconv.Itoa(i)+"-"+filepath.Base(l.Blank[i]))
}

// standIn returns the path, in the user's home, of the place that the project's
// home has for a cache.
func (l layout) standIn(c cache) string {
	if fspath.Within(l.User, c.Named) {
		return c.Named
	}
	return filepath.Join(l.User, ".cache", c.Variable, filepath.Base(c.Named))
}

// inside returns the path by which commands reach the project's own version of
// a path in the user's home.
func (l layout) inside(path string) string {
	if !l.Linked || !fspath.Within(l.User, path) {
		return path
	}
	return filepath.Join(l.Home, path[len(l.User):])
}

// homeEnv returns the variables that lead tools to folders which they can write.
// overlaid are those that they can write where they are.
func (l layout) homeEnv(env, overlaid []string) (added []string) {
	if l.User == "" {
		return nil
	}
	for _, c := range l.Caches {
		if c.Variable == "" || fspath.WithinAny(overlaid, c.Dir) || !l.Linked && c.Manifest != "" && fspath.Exists(c.Dir) {
			continue
		}
		dir := l.inside(l.standIn(c))
		if c.Variable == "GOPATH" {
			dir = filepath.Dir(dir)
		}
		added = append(added, c.Variable+"="+dir)
	}
	home, maven := l.inside(l.User), ""
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "MAVEN_OPTS":
			maven = value + " "
		case strings.HasPrefix(name, "XDG_") && strings.HasSuffix(name, "_HOME") && fspath.Within(l.User, value):
			added = append(added, name+"="+l.inside(value))
		case name == "XDG_CACHE_HOME" && !fspath.WithinAny(l.Writable, value):
			added = append(added, name+"="+filepath.Join(home, ".cache"))
		}
	}
	// Java asks the user database for the home folder.
	if !strings.ContainsAny(home, " \t") {
		added = append(added, fmt.Sprintf("MAVEN_OPTS=%s-Duser.home=%s", maven, home))
	}
	if l.Linked {
		added = slices.Insert(added, 0, "HOME="+home, "GRADLE_USER_HOME="+filepath.Join(home, ".gradle"))
	}
	return added
}
