package checkpoint

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// The store mirrors each repository's object files, so that neither a command nor
// a later "git gc" can take away what an undo needs. Git never changes such a
// file, so a hard link saves it at no cost. A copy is better, since a script may
// write over it, and takes the link's place as time and room allow. A pack under
// a lease needs that copy only when a script is about to.
//
// history/KEY has two folders that are laid out like git's objects. "kept" has what
// the repository had at the last look. "gone" has what it has lost, each file with
// the time at which that was noticed.

// Numbers of loose objects in one of git's 256 folders, which "git gc --auto" packs
// at 27. With many, no command waits for their copies, or for a look at each. A crowd
// is only linked, and only looked at if its folder has changed.
const many, crowd = 8, 64

// mirror is one pass over a repository's objects.
type mirror struct {
	*Store
	objects, kept, gone string
	late                func() bool
	// awaited says that a command waits for the pass, and leisurely that nobody does.
	awaited, leisurely, crowded bool
	// spent counts the bytes of the files seen so far that are, or may be, copies.
	spent, room int64
	// thinned says that the repository has lost a file, partial that one could not
	// be saved, and hurried that more time would have saved more.
	thinned, partial, hurried bool
}

func (s *Store) newMirror(gitDir string, late func() bool) *mirror {
	key := sha256.Sum256([]byte(gitDir))
	dir := s.path("history", fmt.Sprintf("%x", key[:10]))
	return &mirror{Store: s, objects: filepath.Join(gitDir, "objects"), kept: filepath.Join(dir, "kept"), gone: filepath.Join(dir, "gone"), late: late}
}

// saveHistory brings the mirrors up to date, and returns the git folders that
// have lost objects. What takes long is left to the background.
func (s *Store) saveHistory(gitDirs []string, beforeCommand bool) (thinned []string, whole bool) {
	whole = true
	var hurried []string
	for _, gitDir := range gitDirs {
		m := s.newMirror(gitDir, func() bool { return s.catchingUp.Load() || !beforeCommand || s.late() })
		m.awaited = beforeCommand
		m.run()
		whole = whole && !m.partial
		if m.thinned {
			thinned = append(thinned, gitDir)
		}
		if m.hurried {
			hurried = append(hurried, gitDir)
		}
	}
	if hurried != nil && s.catchingUp.CompareAndSwap(false, true) {
		parallel.Start(func() error {
			defer s.catchingUp.Store(false)
			// A file whose link gives way to a copy seems to have changed. The second
			// pass finds that it has not, so that no command waits for that.
			for _, gitDir := range slices.Repeat(hurried, 2) {
				m := s.newMirror(gitDir, func() bool { return s.life.Err() != nil })
				m.leisurely = true
				m.run()
			}
			return nil
		})
	}
	return thinned, whole
}

func (m *mirror) run() {
	theirs, ours := objectFolders(m.objects), objectFolders(m.kept)
	if len(theirs)+len(ours) == 0 {
		return
	}
	m.room = min(m.limits.mirrored, freeSpace(m.Dir)/4)
	_ = os.Chtimes(filepath.Dir(m.kept), time.Time{}, time.Now()) // it is still in use
	loose := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(theirs, ours)))), func(name string) bool { return name == "pack" })
	sample := 0
	if len(loose) > 0 {
		sample = len(firstEntries(filepath.Join(m.objects, loose[0]), crowd))
	}
	m.folder("pack")
	visit := m.folder
	switch {
	case sample == crowd:
		m.crowded, m.room, visit = true, 0, m.changedFolder
	case sample >= many && m.awaited:
		m.spent, m.late, visit = max(m.spent, m.limits.floor), func() bool { return true }, m.changedFolder
	case sample >= many:
		visit = m.stampedFolder
	}
	for _, name := range loose {
		if m.leisurely && !m.awaitQuiet() {
			return
		}
		visit(name)
	}
}

// objectFolders returns the folders of dir that hold packs or loose objects.
func objectFolders(dir string) (names []string) {
	if fspath.Resolve(dir) != dir {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && (len(entry.Name()) == 2 || entry.Name() == "pack") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// objectFiles returns a node with the object files of a folder.
func objectFiles(dir string) *node {
	n := new(node)
	if direct(dir) {
		n.children, _ = list(dir)
	}
	n.children = slices.DeleteFunc(n.children, func(c node) bool {
		packed := slices.Contains([]string{".pack", ".idx", ".promisor", ".rev", ".bitmap", ".mtimes"}, filepath.Ext(c.name))
		return c.Kind != file || strings.HasPrefix(c.name, ".") || !packed && strings.Trim(c.name, "0123456789abcdef") != ""
	})
	n.sort()
	return n
}

// changedFolder goes by the folder's time.
func (m *mirror) changedFolder(name string) {
	theirs, theirErr := os.Lstat(filepath.Join(m.objects, name))
	ours, ourErr := os.Lstat(filepath.Join(m.kept, name))
	switch {
	case theirErr == nil && ourErr == nil && theirs.ModTime().Equal(ours.ModTime()):
	case ourErr != nil && m.crowded && m.late():
		m.partial, m.hurried = true, true
	default:
		m.stampedFolder(name)
	}
}

// stampedFolder gives the mirror's folder the time of git's, once it is whole.
func (m *mirror) stampedFolder(name string) {
	theirs, err := os.Lstat(filepath.Join(m.objects, name))
	settled := err == nil && time.Since(theirs.ModTime()) > clockTick
	m.folder(name)
	if settled && !m.partial {
		_ = os.Chtimes(filepath.Join(m.kept, name), time.Time{}, theirs.ModTime())
	}
}

func (m *mirror) folder(name string) {
	m.mirroring.Lock()
	defer m.mirroring.Unlock()
	from, to := filepath.Join(m.objects, name), filepath.Join(m.kept, name)
	theirs, ours := objectFiles(from), objectFiles(to)
	for i, kept := range ours.children {
		path, now := filepath.Join(to, kept.name), theirs.child(kept.name)
		switch {
		case now != nil && kept.Size < now.Size && (kept.Size == 0 || now.changed < kept.changed):
			// A power cut left the copy short. It must never be given back.
			ours.children[i].Kind = absent
			_ = os.Remove(path)
		case now != nil && (now.Inode == kept.Inode && now.Inode != 0 || now.changed < kept.changed):
		case now != nil && sameContent(filepath.Join(from, kept.name), path):
			_ = os.Chtimes(path, time.Time{}, time.Now()) // so it is not compared again
		default:
			m.thinned, ours.children[i].Kind = true, absent
			m.bury(path, filepath.Join(m.gone, name, kept.name), now)
		}
	}
	if len(ours.children) == 0 && len(theirs.children) > 0 {
		_ = os.MkdirAll(to, 0o700) // if this fails, so does each file
	}
	order.Sort(theirs.children, func(a, b node) int { return cmp.Compare(a.Size, b.Size) })
	for _, object := range theirs.children {
		m.save(filepath.Join(from, object.name), filepath.Join(to, object.name), object.state, ours.child(object.name))
	}
}

// save gives an object file a copy, or else a link. kept is what it has, or nil.
func (m *mirror) save(from, to string, object state, kept *node) {
	has := kept != nil && kept.Kind == file
	copied := has && (kept.Inode != object.Inode || object.Inode == 0)
	fits := m.spent+object.Size <= m.room
	if packed := filepath.Base(filepath.Dir(to)) == "pack"; packed && !copied && (!fits || object.Size > m.limits.few) {
		if !has && cloneFile(from, to) == nil {
			return
		}
		has = has || os.Link(from, to) == nil
		if has && m.lease(to) {
			return
		}
	}
	if fits {
		m.spent += object.Size + fileCost
	}
	if copied {
		return
	}
	postponed := fits && m.spent > m.limits.floor && (m.late() || m.deadline.Load() != nil && object.Size > m.limits.file)
	m.hurried = m.hurried || postponed
	switch {
	case fits && !postponed && copyFile(from, to) == nil, has, os.Link(from, to) == nil:
	default:
		m.partial = m.partial || fspath.Exists(from)
	}
}

// bury moves a file to the gone folder. An earlier one of that name is as good,
// and may be from before the repository's was damaged, unless it is a link to
// that one. now is what the repository has, or nil.
func (m *mirror) bury(path, grave string, now *node) {
	m.release(path)
	if earlier, _ := lstat(grave); earlier.Kind == file && (now == nil || now.Inode == 0 || now.Inode != earlier.Inode) {
		_ = os.Remove(path)
	} else if os.MkdirAll(filepath.Dir(grave), 0o700) == nil {
		_ = os.Rename(path, grave)
	}
	_ = os.Chtimes(grave, time.Time{}, time.Now())
}

// refill gives a repository back the objects that it has lost since a time. The
// mirror must be up to date.
func (s *Store) refill(gitDir string, since time.Time) error {
	m := s.newMirror(gitDir, nil)
	if fspath.Exists(filepath.Dir(m.kept)) && !direct(filepath.Join(m.objects, "pack")) {
		return errors.New("its objects have become a link")
	}
	for _, source := range []string{m.gone, m.kept} {
		for _, name := range objectFolders(source) {
			has := objectFiles(filepath.Join(m.objects, name))
			for _, object := range objectFiles(filepath.Join(source, name)).children {
				from, to := filepath.Join(source, name, object.name), filepath.Join(m.objects, name, object.name)
				present := has.child(object.name) != nil
				if source == m.kept && present {
					continue
				}
				info, err := os.Lstat(from)
				if err != nil || source == m.gone && info.ModTime().Before(since) || present && sameContent(from, to) {
					continue
				}
				if err := s.giveBack(from, to, object.Size); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Store) giveBack(from, to string, size int64) error {
	if !direct(to) {
		return errors.New("its objects have become a link")
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if size <= s.limits.file || os.Link(from, to) != nil {
		if err := copyFile(from, to); err != nil {
			return err
		}
	}
	return os.Chmod(to, 0o444)
}

func copyFile(from, to string) error {
	f, info, err := edit.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return duplicate(to, f, info.Size(), func(*os.File) error { return nil })
}

func cloneFile(from, to string) error {
	f, _, err := edit.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	temp := tempBeside(to)
	if err := clone(f, temp); err != nil {
		return err
	}
	return os.Rename(temp, to)
}

func sameContent(a, b string) bool {
	sum := func(path string) []byte {
		h := sha256.New()
		if f, _, err := edit.Open(path); err == nil {
			defer f.Close()
			_, _ = io.Copy(h, f) // a file that cannot be read counts as different
		}
		return h.Sum(nil)
	}
	return bytes.Equal(sum(a), sum(b))
}

// prepareReader makes a repository that borrows the objects of all the mirrors.
func (s *Store) prepareReader() error {
	mirrors, _ := os.ReadDir(s.path("history"))
	var borrowed strings.Builder
	for _, m := range mirrors {
		fmt.Fprintf(&borrowed, "../../history/%s/kept\n../../history/%[1]s/gone\n", m.Name())
	}
	alternates := s.path("reader", "objects", "info", "alternates")
	return cmp.Or(
		os.MkdirAll(s.path("reader", "refs"), 0o700), os.MkdirAll(filepath.Dir(alternates), 0o700),
		save(s.path("reader", "HEAD"), []byte("ref: refs/heads/none\n")), save(alternates, []byte(borrowed.String())),
	)
}

// pruneHistory drops the mirrors that no turn has used for as long as records are
// kept, and lost objects as old. After a day, those must also fit the limit: what
// a repository still needs of them it has packed anew.
func (s *Store) pruneHistory() {
	const day = 24 * time.Hour
	var lost, kept []string
	for _, m := range newestFirst(s.path("history")) {
		if time.Since(m.ModTime()) > s.limits.age+day {
			_ = os.RemoveAll(m.path)
		}
		for _, name := range objectFolders(filepath.Join(m.path, "gone")) {
			lost = append(lost, filepath.Join(m.path, "gone", name))
		}
		kept = append(kept, filepath.Join(m.path, "kept", "pack"))
	}
	room := s.limits.history
	for _, f := range newestFirst(lost...) {
		room -= f.Size() + fileCost
		if age := time.Since(f.ModTime()); age > s.limits.age || room < 0 && age > day {
			_ = os.Remove(f.path)
		}
	}
	for _, f := range newestFirst(kept...) {
		if isTemp(f.Name()) && time.Since(f.ModTime()) > time.Hour {
			_ = os.Remove(f.path)
		}
	}
}
