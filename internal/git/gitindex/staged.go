package gitindex

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// Staged is what an index stages, apart from what it caches of the files' times.
type Staged struct {
	entries  []Entry
	hashSize int
}

// ErrUnsupported is the error for an index whose entries do not tell all.
var ErrUnsupported = errors.New("the index is damaged, or of an unknown kind")

// sparseExtension says that an entry may stand for a whole folder. Its path then ends in a slash.
const sparseExtension = "sdir"

// Parse reads a whole index file that belongs in gitDir.
func Parse(data []byte, gitDir string) (Staged, error) {
	misread := func(e Entry) bool {
		return int(binary.BigEndian.Uint16(e.flags())&nameLength) != min(len(e.Path), nameLength) || e.Path == ""
	}
	for _, hashSize := range []int{sha1.Size, sha256.Size} {
		entries, rest := parse(data, hashSize)
		entries, whole := unsplit(gitDir, entries, rest, hashSize)
		// An extension need not be understood if its name starts with a capital.
		for len(rest) >= hashSize+8 && (rest[0] >= 'A' && rest[0] <= 'Z' || string(rest[:4]) == "link" || string(rest[:4]) == sparseExtension) {
			rest = rest[min(8+int64(binary.BigEndian.Uint32(rest[4:])), int64(len(rest))):]
		}
		if whole && len(rest) == hashSize && !slices.ContainsFunc(entries, misread) {
			return Staged{entries, hashSize}, nil
		}
	}
	return Staged{}, ErrUnsupported
}

func (e Entry) flags() []byte { return e.head[statSize+len(e.Hash):] }

// sameAs compares the mode, the blob and the flags, which hold a conflict's stage.
func (e Entry) sameAs(other Entry) bool {
	return string(e.mode()) == string(other.mode()) && string(e.head[statSize:]) == string(other.head[statSize:])
}

func (e Entry) mode() []byte { return e.head[24:28] }

// Digest is the same for two indexes only if they stage the same.
func (s Staged) Digest() string {
	sum := sha256.New()
	var line []byte
	for _, e := range s.entries {
		line = append(append(append(append(line[:0], e.mode()...), e.head[statSize:]...), e.Path...), 0)
		sum.Write(line)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Newest returns the latest time of a file in the index. Git believes a cached
// time only if it is before the index's own, so an index that is written anew
// must be no newer than this.
func (s Staged) Newest() time.Time {
	var newest uint32
	for _, e := range s.entries {
		newest = max(newest, e.Stat.ModifiedSec)
	}
	return time.Unix(int64(max(newest, 1)), 0) // git takes zero for no time at all
}

// Merge returns an index file that has each path as ours does, if that differs
// from base, and otherwise as theirs does.
func Merge(base, ours, theirs Staged) ([]byte, error) {
	was, mine, merged := base.byPath(), ours.byPath(), theirs.byPath()
	for _, e := range slices.Concat(base.entries, ours.entries) {
		if !slices.EqualFunc(was[e.Path], mine[e.Path], Entry.sameAs) {
			merged[e.Path] = mine[e.Path]
		}
	}
	const version = 3 // allows extended flags; git goes back to 2 if it needs none
	data := binary.BigEndian.AppendUint32([]byte("DIRC"), version)
	data = append(data, 0, 0, 0, 0)
	trusted := min(ours.Newest().Unix(), theirs.Newest().Unix())
	var count uint32
	sparse := ""
	for _, path := range slices.Sorted(maps.Keys(merged)) {
		for _, e := range merged[path] {
			if sparse != "" && strings.HasPrefix(path, sparse) {
				return nil, errors.New("one index has a folder as a whole, and another by its files")
			} else if strings.HasSuffix(path, "/") {
				sparse = path
			}
			start := len(data)
			data = append(append(data, e.head...), path...)
			data = append(data, make([]byte, 8-(len(data)-start)%8)...)
			if int64(e.Stat.ModifiedSec) >= trusted {
				clear(data[start : start+16]) // without its times, git compares the file itself
			}
			count++
		}
	}
	binary.BigEndian.PutUint32(data[8:], count)
	if sparse != "" {
		data = append(data, sparseExtension+"\x00\x00\x00\x00"...)
	}
	sum := sha1.New()
	if max(ours.hashSize, theirs.hashSize) == sha256.Size {
		sum = sha256.New()
	}
	sum.Write(data)
	return sum.Sum(data), nil
}

func (s Staged) byPath() map[string][]Entry {
	paths := make(map[string][]Entry, len(s.entries))
	for _, e := range s.entries {
		paths[e.Path] = append(paths[e.Path], e)
	}
	return paths
}
