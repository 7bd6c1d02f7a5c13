package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// history mirrors each repository's objects, so that neither a command nor a later
// "git gc" can take away what an undo needs. A mirror has three folders:
//
//	kept      the packs and large loose objects of the last look, laid out as git does
//	gone      those that the repository has lost, with the time at which that was noticed
//	bundles   the small loose objects: XX has those of git's folder XX at the last look,
//	          and XX-ID is an earlier one of which the repository has lost some
type history struct {
	life   context.Context
	dir    string
	limits *limits
	leases *leases

	mu sync.Mutex // guards the mirrors, and saved
	// saved has the time of each of git's folders when all in it was last saved.
	saved map[string]int64
}

func newHistory(life context.Context, dir string, l *limits) *history {
	return &history{life: life, dir: dir, limits: l, leases: newLeases(life), saved: map[string]int64{}}
}

// mirrored is what came of saving history.
type mirrored struct {
	// thinned has the git folders that have lost objects.
	thinned []string
	// exposed says that a script could destroy some objects for good.
	exposed bool
}

func (h *history) mirrorOf(gitDir string) string {
	key := sha256.Sum256([]byte(gitDir))
	return filepath.Join(h.dir, fmt.Sprintf("%x", key[:10]))
}

// save brings the mirrors up to date. Only verify finds an object that was written over.
func (h *history) save(gitDirs []string, how scanMode) (m mirrored) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, gitDir := range gitDirs {
		pass := &mirrorPass{history: h, objects: filepath.Join(gitDir, "objects"), mirror: h.mirrorOf(gitDir)}
		m.exposed = !pass.run(how) || m.exposed
		if pass.thinned.Load() {
			m.thinned = append(m.thinned, gitDir)
		}
	}
	return m
}

var errLinkedObjects = errors.New("its objects have become a link")

// refill gives a repository back the objects that it has lost since a time. The
// mirror must be up to date.
func (h *history) refill(gitDir string, since time.Time) error {
	objects, mirror := filepath.Join(gitDir, "objects"), h.mirrorOf(gitDir)
	if fspath.Exists(mirror) && !direct(filepath.Join(objects, "pack")) {
		return errLinkedObjects
	}
	for _, name := range objectFolders(filepath.Join(mirror, "gone")) {
		for _, f := range newestFirst(filepath.Join(mirror, "gone", name)) {
			to := filepath.Join(objects, name, f.Name())
			if !f.ModTime().Before(since) && !sameContent(f.path, to) {
				if err := giveBack(to, func() error { return linkOrCopy(f.path, to, f.Size()) }); err != nil {
					return err
				}
			}
		}
	}
	for _, f := range lostBundles(mirror) {
		if f.ModTime().Before(since) {
			continue
		}
		for _, object := range loadBundle(f.path) {
			to := filepath.Join(objects, f.Name()[:2], object.name)
			if now, _ := readFile(to); string(now) != string(object.data) && object.intact(f.Name()[:2]) {
				if err := giveBack(to, func() error { return save(to, object.data) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// giveBack has write make the object file at path.
func giveBack(path string, write func() error) error {
	if !direct(path) {
		return errLinkedObjects
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return os.Chmod(path, 0o444)
}

func linkOrCopy(from, to string, size int64) error {
	if size > maxFile && os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

func lostBundles(mirror string) (lost []listed) {
	for _, f := range newestFirst(filepath.Join(mirror, "bundles")) {
		if strings.Index(f.Name(), "-") == 2 {
			lost = append(lost, f)
		}
	}
	return lost
}

// bundled returns the places of the objects in all the bundles of git's folder with the name.
func (h *history) bundled(folder string) map[string][]bundlePlace {
	places := map[string][]bundlePlace{}
	mirrors, _ := os.ReadDir(h.dir)
	for _, mirror := range mirrors {
		dir := filepath.Join(h.dir, mirror.Name(), "bundles")
		bundles, _ := os.ReadDir(dir)
		for _, bundle := range bundles {
			if path := filepath.Join(dir, bundle.Name()); strings.HasPrefix(bundle.Name(), folder) {
				for _, object := range loadBundle(path) {
					places[object.name] = append(places[object.name], bundlePlace{path, object.offset, int64(len(object.data))})
				}
			}
		}
	}
	return places
}

// lend makes a repository at reader, beside h.dir, that borrows from all the mirrors.
func (h *history) lend(reader string) error {
	mirrors, _ := os.ReadDir(h.dir)
	var borrowed strings.Builder
	for _, m := range mirrors {
		fmt.Fprintf(&borrowed, "../../history/%s/kept\n../../history/%[1]s/gone\n", m.Name())
	}
	alternates := filepath.Join(reader, "objects", "info", "alternates")
	return cmp.Or(
		os.MkdirAll(filepath.Join(reader, "refs"), 0o700), os.MkdirAll(filepath.Dir(alternates), 0o700),
		save(filepath.Join(reader, "HEAD"), []byte("ref: refs/heads/none\n")), save(alternates, []byte(borrowed.String())),
	)
}

// prune drops the mirrors that no turn has used for as long as records are
// kept, and lost objects as old. After a day, those must also fit the limit: what
// a repository still needs of them it has packed anew.
func (h *history) prune() {
	var lost []listed
	for _, m := range newestFirst(h.dir) {
		if time.Since(m.ModTime()) > maxAge+day {
			_ = os.RemoveAll(m.path)
		}
		lost = append(lost, lostBundles(m.path)...)
		for _, name := range objectFolders(filepath.Join(m.path, "gone")) {
			lost = append(lost, newestFirst(filepath.Join(m.path, "gone", name))...)
		}
		for _, f := range newestFirst(filepath.Join(m.path, "kept", "pack"), filepath.Join(m.path, "bundles")) {
			if f.isLeftover() {
				_ = os.Remove(f.path)
			}
		}
	}
	sortNewestFirst(lost)
	room := h.limits.past
	for _, f := range lost {
		room -= f.Size() + fileCost
		if age := time.Since(f.ModTime()); age > maxAge || room < 0 && age > day {
			_ = os.Remove(f.path)
		}
	}
}
