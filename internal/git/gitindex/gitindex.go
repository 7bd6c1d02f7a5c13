// Package gitindex reads git's index in process, which is quicker than
// "git ls-files" and cannot run a repository's core.fsmonitor command.
package gitindex

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
)

const headerSize, statSize, flagsSize, extendedFlag = 12, 40, 2, 0x40

// nameLength masks the flags that hold the length of an entry's name.
const nameLength = 0xfff

// Entry is a tracked file.
type Entry struct {
	// Path has forward slashes, and starts at the top of the repository.
	Path string
	// Hash names the blob. It shares memory with the whole index.
	Hash []byte
	// Stat is how the file looked when git last compared it with the blob.
	Stat Stat
	// head is all of the stored entry that comes before its name.
	head []byte
}

// Stat holds the low 32 bits of what the system reports about a file.
type Stat struct {
	ChangedSec, ChangedNsec, ModifiedSec, ModifiedNsec, Inode, Size uint32
}

// Read returns the entries of the index file at path, whose hashes are hashSize
// bytes long. It gives what it can of a damaged index, and nothing for a missing
// one. The entries are sorted by path.
func Read(path string, hashSize int) []Entry {
	entries, extensions := parse(readRegular(path), hashSize)
	entries, _ = unsplit(filepath.Dir(path), entries, extensions, hashSize)
	return entries
}

func readRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path) // without an index nothing is tracked
	return data
}

// parse reads versions 2 to 4 of the format in gitformat-index(5), and stops at
// the first damage. It also returns what follows the entries.
func parse(data []byte, hashSize int) (entries []Entry, rest []byte) {
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, nil
	}
	word := func(i int) uint32 { return binary.BigEndian.Uint32(data[4*i:]) }
	version, count := word(1), word(2)
	data = data[headerSize:]
	entries = make([]Entry, 0, min(int64(count), int64(len(data)/statSize)))
	previous := ""
	for range count {
		at := statSize + hashSize + flagsSize
		if len(data) < at+flagsSize+1 {
			return entries, nil
		}
		if data[at-flagsSize]&extendedFlag != 0 {
			at += flagsSize
		}
		head, shared := data[:at], ""
		if version >= 4 { // a name is the previous one, less some bytes, plus its own
			drop := -1
			for more := true; more && at < len(data) && drop < len(previous); at++ {
				drop, more = (drop+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
			shared = previous[:len(previous)-min(max(drop, 0), len(previous))]
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 {
			return entries, nil
		}
		previous = shared + string(data[at:at+length])
		entries = append(entries, Entry{previous, data[statSize : statSize+hashSize], Stat{word(0), word(1), word(2), word(3), word(5), word(9)}, head})
		at += length + 1
		if version < 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return entries, data
}
