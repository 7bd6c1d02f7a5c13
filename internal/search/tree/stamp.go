package tree

// Stamp tells one version of a file from another without reading it. The zero
// Stamp stands for a file of which nothing is known.
//
// Two changes within one tick of the file system's clock can leave the same
// stamp. So it vouches only for content that was read well after Changed.
type Stamp struct {
	// Version is a hash of the file's path, identity, size and times. One of the
	// times is that of the last change, which programs cannot set back.
	Version uint64
	Size    int64
	// Modified and Changed are in nanoseconds since 1970.
	Modified, Changed int64
}

// newStamp must give the same version in every process: versions are stored.
func newStamp(path string, id uint64, size, modified, changed int64) Stamp {
	hash := uint64(0xcbf29ce484222325)
	for i := range len(path) {
		hash = (hash ^ uint64(path[i])) * 0x100000001b3 // FNV-1a
	}
	for _, n := range [...]uint64{id, uint64(size), uint64(modified), uint64(changed)} {
		hash = (hash ^ n) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	return Stamp{Version: hash | 1, Size: size, Modified: modified, Changed: changed}
}

// Stamp returns the stamp that the entry at path has now.
func (t *Tree) Stamp(path string) Stamp {
	stamp, _ := stampAt(nil, t.Abs(path), path)
	return stamp
}
