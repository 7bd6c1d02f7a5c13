package checkpoint

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// mirrorPass brings one repository's mirror up to date.
type mirrorPass struct {
	*history
	objects, mirror string
	// room is how much more may be copied.
	room allowance
	// thinned says that the repository has lost an object.
	thinned atomic.Bool
}

// run reports whether all the objects are safe.
func (p *mirrorPass) run(how scanMode) (safe bool) {
	theirs := objectFolders(p.objects)
	names := slices.Concat(theirs, objectFolders(filepath.Join(p.mirror, "kept")))
	bundles, _ := os.ReadDir(filepath.Join(p.mirror, "bundles"))
	for _, bundle := range bundles {
		if len(bundle.Name()) == 2 {
			names = append(names, bundle.Name())
		}
	}
	if len(names) == 0 {
		return true
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if os.Chtimes(p.mirror, time.Time{}, time.Now()) != nil { // the time says that it is still in use
		how = verify
		_ = os.MkdirAll(filepath.Join(p.mirror, "bundles"), 0o700) // if this fails, so does each file
	}
	p.room.Store(min(p.limits.mirrored, freeSpace(p.mirror)/4))

	var exposed atomic.Bool
	times := make([]int64, len(names))
	err := parallel.Each(p.life, len(names), maxReaders, func(i int) error {
		dir, objects := filepath.Join(p.objects, names[i]), new(node)
		var st state
		if _, has := slices.BinarySearch(theirs, names[i]); has {
			st, _ = lstat(dir)
			if how != verify && p.saved[dir] == st.changed {
				times[i] = st.changed
				return nil
			}
			objects = objectFiles(dir)
		}
		if !p.saveFolder(names[i], objects) {
			exposed.Store(true)
		} else if !st.racy {
			times[i] = st.changed
		}
		return nil
	})
	for i, name := range names {
		p.saved[filepath.Join(p.objects, name)] = times[i]
	}
	return err == nil && !exposed.Load()
}

// objectFolders returns the folders of dir that hold packs or loose objects, by name.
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
	n.children, _ = list(dir, nil)
	n.children = slices.DeleteFunc(n.children, func(c node) bool {
		packed := slices.Contains([]string{".pack", ".idx", ".promisor", ".rev", ".bitmap", ".mtimes"}, filepath.Ext(c.name))
		return c.Kind != file || strings.HasPrefix(c.name, ".") || !packed && strings.Trim(c.name, "0123456789abcdef") != ""
	})
	n.sort()
	return n
}

// saveFolder saves theirs, the objects in git's folder with the name.
func (p *mirrorPass) saveFolder(name string, theirs *node) (safe bool) {
	from, to := filepath.Join(p.objects, name), filepath.Join(p.mirror, "kept", name)
	ours := p.buryLost(name, theirs)
	single := theirs.children
	isSmall := func(n node) bool { return n.Size <= smallFile }
	if name != "pack" && p.saveBundle(name, slices.DeleteFunc(slices.Clone(single), func(n node) bool { return !isSmall(n) })) {
		single = slices.DeleteFunc(single, isSmall)
	}
	if len(ours.children) == 0 && len(single) > 0 {
		_ = os.MkdirAll(to, 0o700) // if this fails, so does each file
	}
	safe = true
	for _, object := range single {
		safe = p.saveFile(filepath.Join(from, object.name), filepath.Join(to, object.name), object.state, ours.child(object.name)) && safe
	}
	return safe
}

// saveBundle reports whether the folder's bundle holds the objects.
func (p *mirrorPass) saveBundle(name string, objects []node) bool {
	path, stamp := filepath.Join(p.mirror, "bundles", name), bundleStamp(objects)
	if stamp != 0 && stamp == readBundleStamp(path) {
		return true
	}
	var size int64
	for _, object := range objects {
		size += object.Size
	}
	fits := p.room.take(size)
	now := map[string][]byte{}
	read := func(object string) []byte {
		if now[object] == nil {
			now[object], _ = readFile(filepath.Join(p.objects, name, object)) // git may just have packed it
		}
		return now[object]
	}
	present := &node{children: objects}
	if slices.ContainsFunc(loadBundle(path), func(was looseObject) bool {
		return present.child(was.name) == nil || !bytes.Equal(read(was.name), was.data)
	}) {
		p.thinned.Store(true)
		if os.Chtimes(path, time.Time{}, time.Now()) != nil || os.Rename(path, path+"-"+rand.Text()) != nil {
			return false
		}
	}
	if !fits || len(objects) == 0 {
		return fits
	}
	bundle := make([]looseObject, 0, len(objects))
	for _, object := range objects {
		if data := read(object.name); data != nil {
			bundle = append(bundle, looseObject{name: object.name, data: data})
		}
	}
	_ = os.Mkdir(filepath.Dir(path), 0o700) // a mirror of format 2 has none
	return saveBundle(path, bundle, stamp) == nil
}

// buryLost moves the kept files that theirs no longer has to gone, and returns the rest.
func (p *mirrorPass) buryLost(name string, theirs *node) (ours *node) {
	dir := filepath.Join(p.mirror, "kept", name)
	ours = objectFiles(dir)
	ours.children = slices.DeleteFunc(ours.children, func(kept node) bool {
		path, now := filepath.Join(dir, kept.name), theirs.child(kept.name)
		switch {
		case now != nil && kept.Size < now.Size && (kept.Size == 0 || now.changed < kept.changed):
			// A power cut left the copy short. It must never be given back.
			_ = os.Remove(path)
			return true
		case now != nil && (now.isLinkOf(kept.state) || now.changed < kept.changed):
			return false
		case now != nil && sameContent(filepath.Join(p.objects, name, kept.name), path):
			_ = os.Chtimes(path, time.Time{}, time.Now()) // so it is not compared again
			return false
		}
		p.thinned.Store(true)
		p.leases.release(path)
		// An earlier file of that name is as good, and may be from before the
		// repository's was damaged, unless it is a link to that one.
		grave := filepath.Join(p.mirror, "gone", name, kept.name)
		if earlier, _ := lstat(grave); earlier.Kind == file && (now == nil || !now.isLinkOf(earlier)) {
			_ = os.Remove(path)
		} else if os.MkdirAll(filepath.Dir(grave), 0o700) == nil {
			_ = os.Rename(path, grave)
		}
		_ = os.Chtimes(grave, time.Time{}, time.Now())
		return true
	})
	return ours
}

// saveFile gives an object file a clone, a link under a lease, or a copy. Failing
// those it tries a bare link, which outlasts a removal but not a write, and reports
// false. kept is what the file has, or nil.
func (p *mirrorPass) saveFile(from, to string, object state, kept *node) (safe bool) {
	linked := kept != nil
	if linked && !object.isLinkOf(kept.state) {
		return true
	}
	if object.Size > min(smallFile, p.room.Load()) {
		if !linked && cloneFile(from, to) == nil {
			return true
		}
		linked = linked || os.Link(from, to) == nil
		if linked && p.leases.take(to) {
			return true
		}
	}
	if p.room.take(object.Size) && copyFile(from, to) == nil {
		return true
	}
	if !linked {
		_ = os.Link(from, to)
	}
	return !fspath.Exists(from)
}
