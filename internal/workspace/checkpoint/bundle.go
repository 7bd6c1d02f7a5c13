package checkpoint

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
)

// A bundle is one file with many loose objects, since a file for each would take
// ten times as long to make. Numbers are little-endian. Each object is, in bytes:
//
//	name length 1, size 4, name, git's file as it is
//
// Then come a checksum of them all in 4 bytes, and the bundle's stamp in 8.
const (
	bundledHeader = 5
	stampSize     = 8
)

// looseObject is the file of an object. Its name lacks the two digits that name its folder.
type looseObject struct {
	name string
	data []byte
	// offset is where data lies in the bundle that it was read from.
	offset int64
}

// bundleStamp changes whenever one of the files does. It is zero if that is not certain.
func bundleStamp(objects []node) (stamp uint64) {
	for _, object := range objects {
		if object.racy {
			return 0
		}
		stamp = mix(stamp, object.Stamp)
	}
	return stamp
}

func saveBundle(path string, objects []looseObject, stamp uint64) error {
	size := checksumSize + stampSize
	for _, object := range objects {
		size += bundledHeader + len(object.name) + len(object.data)
	}
	data := make([]byte, 0, size)
	for _, object := range objects {
		data = binary.LittleEndian.AppendUint32(append(data, byte(len(object.name))), uint32(len(object.data)))
		data = append(append(data, object.name...), object.data...)
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return save(path, binary.LittleEndian.AppendUint64(data, stamp))
}

// readBundleStamp gives another number if the bundle is missing, or a power cut has left it short.
func readBundleStamp(path string) uint64 {
	var stamp [stampSize]byte
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		if _, err := f.Seek(-stampSize, io.SeekEnd); err == nil {
			_, _ = f.Read(stamp[:])
		}
	}
	return binary.LittleEndian.Uint64(stamp[:])
}

// loadBundle returns nothing if the bundle is missing or damaged.
func loadBundle(path string) (objects []looseObject) {
	data, _ := os.ReadFile(path)
	data, _ = cutChecksum(data[:max(len(data)-stampSize, 0)])
	for at := 0; at < len(data); {
		start := at + bundledHeader + int(data[at])
		end := start + int(binary.LittleEndian.Uint32(data[at+1:]))
		objects = append(objects, looseObject{string(data[at+bundledHeader : start]), data[start:end], int64(start)})
		at = end
	}
	return objects
}

// intact reports whether the object is what its name says. It is not if a script had damaged it.
func (o looseObject) intact(folder string) bool {
	sum := sha1.New()
	if len(folder+o.name) == 2*sha256.Size {
		sum = sha256.New()
	}
	content, err := zlib.NewReader(bytes.NewReader(o.data))
	if err == nil {
		_, err = io.Copy(sum, content)
	}
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == folder+o.name
}

// bundlePlace is where an object lies in a bundle.
type bundlePlace struct {
	path         string
	offset, size int64
}

// content returns that of the blob at the place.
func (p bundlePlace) content() ([]byte, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	object, err := zlib.NewReader(io.NewSectionReader(f, p.offset, p.size))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(object, 2*maxFile))
	_, content, _ := bytes.Cut(data, []byte{0}) // the type and the size come first
	return content, err
}
