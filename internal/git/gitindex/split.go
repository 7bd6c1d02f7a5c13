package gitindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// SharedPrefix starts the name of the file that holds most entries of a split index.
const SharedPrefix = "sharedindex."

// unsplit returns all the entries of an index in gitDir that has own and the
// extensions. If it is split, it says how they differ from those of a shared file.
func unsplit(gitDir string, own []Entry, extensions []byte, hashSize int) (all []Entry, ok bool) {
	link, isSplit := bytes.CutPrefix(extensions, []byte("link"))
	if !isSplit || len(link) < 4+hashSize {
		return own, !isSplit
	}
	all, rest := parse(readRegular(filepath.Join(gitDir, SharedPrefix+hex.EncodeToString(link[4:][:hashSize]))), hashSize)
	deleted, bitmaps := readBitmap(link[4+hashSize:], len(all))
	replaced, _ := readBitmap(bitmaps, len(all))
	if rest == nil || len(replaced) > len(own) {
		return own, false
	}
	// A replacement is stored without its name.
	for i, at := range replaced {
		e := own[i]
		e.Path, e.head = all[at].Path, slices.Clone(e.head)
		binary.BigEndian.PutUint16(e.flags(), binary.BigEndian.Uint16(e.flags())|uint16(min(len(e.Path), nameLength)))
		all[at] = e
	}
	for _, at := range deleted {
		all[at].Path = ""
	}
	all = slices.DeleteFunc(slices.Concat(own[len(replaced):], all), func(e Entry) bool { return e.Path == "" })
	byPlace := func(a, b Entry) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.stage()-b.stage()) }
	order.Stable(all, byPlace)
	return slices.CompactFunc(all, func(a, b Entry) bool { return byPlace(a, b) == 0 }), true
}

func (e Entry) stage() int { return int(e.flags()[0] >> 4 & 3) }

// readBitmap returns the bits below size that are set in an EWAH bitmap, and what
// follows it. Each marker in it gives a run of equal words, and how many others follow.
func readBitmap(data []byte, size int) (set []int, rest []byte) {
	const framing = 12 // the numbers of bits and of words before them, and the last marker's place after
	if len(data) < framing || uint64(binary.BigEndian.Uint32(data[4:])) > uint64(len(data)-framing)/8 {
		return nil, nil
	}
	end := 8 + 8*int(binary.BigEndian.Uint32(data[4:]))
	at, literals := 0, uint64(0)
	add := func(word uint64) {
		for bit := range min(64, size-at) {
			if word>>bit&1 != 0 {
				set = append(set, at+bit)
			}
		}
		at += 64
	}
	for stored := range slices.Chunk(data[8:end], 8) {
		word := binary.BigEndian.Uint64(stored)
		if literals > 0 {
			add(word)
			literals--
			continue
		}
		for run := uint32(word >> 1); run > 0 && at < size; run-- {
			add(-(word & 1))
		}
		literals = word >> 33
	}
	return set, data[end+4:]
}
