package tools

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// withoutDamagedExtras returns a PNG less those of its optional chunks, such as a
// colour profile, whose checksum is wrong. Viewers pass over them, but Go's
// decoder would refuse the whole picture. Other data comes back as it is.
func withoutDamagedExtras(data []byte) []byte {
	const signature, framing, optionalBit = "\x89PNG\r\n\x1a\n", 12, 0x20
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= framing && uint64(binary.BigEndian.Uint32(rest)) <= uint64(len(rest)-framing) {
		end := framing + int(binary.BigEndian.Uint32(rest))
		named, checksum := rest[4:end-4], binary.BigEndian.Uint32(rest[end-4:])
		if named[0]&optionalBit == 0 || crc32.ChecksumIEEE(named) == checksum {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}
