package ignore

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// trackedFiles are the paths in git's index. The index is read only once a rule
// has excluded something, and in process: "git ls-files" would run the
// repository's core.fsmonitor command.
type trackedFiles struct {
	path     string
	hashSize int

	mu     sync.Mutex
	loaded bool
	info   os.FileInfo // nil if there is no index
	paths  []string    // sorted
}

// has reports whether path is tracked, or is a folder above a tracked file.
func (t *trackedFiles) has(path string, isDir bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		t.loaded = true
		t.info, _ = os.Stat(t.path)
		t.paths = t.read()
	}
	if _, found := slices.BinarySearch(t.paths, path); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(t.paths, path+"/")
	return i < len(t.paths) && strings.HasPrefix(t.paths[i], path+"/")
}

// changed reports whether an answer given so far may be wrong now.
func (t *trackedFiles) changed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		return false
	}
	info, _ := os.Stat(t.path)
	if info == nil || t.info == nil {
		return info != t.info
	}
	if os.SameFile(info, t.info) && info.Size() == t.info.Size() && info.ModTime().Equal(t.info.ModTime()) {
		return false
	}
	if !slices.Equal(t.read(), t.paths) {
		return true
	}
	t.info = info // most rewrites, such as that of "git status", leave the paths alone
	return false
}

func (t *trackedFiles) read() []string {
	paths, extensions := parseIndex(readIndex(t.path), t.hashSize)
	// A split index names the file that holds most of its entries.
	if link, ok := bytes.CutPrefix(extensions, []byte("link")); ok && len(link) >= 4+t.hashSize {
		name := "sharedindex." + hex.EncodeToString(link[4:4+t.hashSize])
		shared, _ := parseIndex(readIndex(filepath.Join(filepath.Dir(t.path), name)), t.hashSize)
		paths = append(paths, shared...)
		slices.Sort(paths)
	}
	return paths
}

func readIndex(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path) // without an index nothing is tracked
	return data
}

// parseIndex reads versions 2 to 4 of the format in gitformat-index(5), and
// stops at the first damage. It also returns what follows the entries.
func parseIndex(data []byte, hashSize int) (paths []string, rest []byte) {
	const headerSize, statSize, flagsSize, extendedFlag = 12, 40, 2, 0x40
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, nil
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[headerSize:]
	previous := ""
	for range count {
		at := statSize + hashSize + flagsSize
		if len(data) < at+flagsSize+1 {
			return paths, nil
		}
		if data[at-flagsSize]&extendedFlag != 0 {
			at += flagsSize
		}
		shared := ""
		if version >= 4 { // a name is the previous one, less some bytes, plus its own
			drop := -1
			for more := true; more && at < len(data) && drop < len(previous); at++ {
				drop, more = (drop+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
			shared = previous[:len(previous)-min(max(drop, 0), len(previous))]
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 {
			return paths, nil
		}
		previous = shared + string(data[at:at+length])
		paths = append(paths, previous)
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return paths, data
}
