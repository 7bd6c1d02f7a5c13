package index

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"math/bits"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/search/match"
)

// A segment is one file, which describes about a thousand documents and never
// changes. Numbers are little-endian or uvarints.
//
//	blocks     of about 2 KiB; in each, in order of key:
//	             key less the one before, length of the postings, postings
//	documents  version, size
//	directory  for each block: first key, end, CRC
//	footer     number of documents, number of blocks, CRC from the documents on
//
// A key is a gram, or a term plus termKeys. A gram's postings are the gaps
// between its documents or, if that is no shorter, a bitmap. A term's are a gap
// and a count for each document.
//
// Blocks are read and checked one at a time as they are needed, so the index
// takes little memory, and damage never passes for an answer.
type segment struct {
	file   *os.File
	size   int64
	docs   []document
	blocks []block
}

type document struct {
	version uint64
	size    int64 // as its [Source] gave it
}

type block struct {
	firstKey uint64
	end, crc uint32
}

const (
	termKeys   = 1 << 32
	blockSize  = 2 << 10
	recordSize = 16 // of a document, and of a block's entry in the directory
	footerSize = 12
)

var (
	errDamaged = errors.New("the segment is damaged")
	le         = binary.LittleEndian
)

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func openSegment(path string) (*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &segment{file: file}
	if err := s.readDirectory(); err != nil {
		file.Close()
		return nil, errDamaged
	}
	return s, nil
}

func (s *segment) readDirectory() (err error) {
	s.size, err = s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var footer [footerSize]byte
	if _, err := s.file.ReadAt(footer[:], s.size-footerSize); err != nil {
		return err
	}
	docs, blocks := int64(le.Uint32(footer[:])), int64(le.Uint32(footer[4:]))
	length := (docs+blocks)*recordSize + footerSize
	if length > s.size {
		return errDamaged
	}
	data := make([]byte, length-4)
	if _, err := s.file.ReadAt(data, s.size-length); err != nil || checksum(data) != le.Uint32(footer[8:]) {
		return errDamaged
	}
	s.docs, s.blocks = make([]document, docs), make([]block, blocks)
	for i := range s.docs {
		s.docs[i], data = document{version: le.Uint64(data), size: int64(le.Uint64(data[8:]))}, data[recordSize:]
	}
	for i := range s.blocks {
		s.blocks[i], data = block{firstKey: le.Uint64(data), end: le.Uint32(data[8:]), crc: le.Uint32(data[12:])}, data[recordSize:]
	}
	return nil
}

// cursor looks keys up in a segment. After a failure it finds nothing.
type cursor struct {
	*segment
	buffer []byte
	err    error
}

// postings returns bytes that are valid until the next call.
func (c *cursor) postings(key uint64) []byte {
	i, found := slices.BinarySearchFunc(c.blocks, key, func(b block, key uint64) int { return cmp.Compare(b.firstKey, key) })
	if !found {
		i--
	}
	if i < 0 || c.err != nil {
		return nil
	}
	var start uint32
	if i > 0 {
		start = c.blocks[i-1].end
	}
	length := int(c.blocks[i].end - start)
	c.buffer = slices.Grow(c.buffer[:0], length)[:length]
	data := c.buffer
	if _, err := c.file.ReadAt(data, int64(start)); err != nil || checksum(data) != c.blocks[i].crc {
		c.err = errDamaged
		return nil
	}
	for at := c.blocks[i].firstKey; len(data) > 0 && at <= key; {
		var gap, length uint64
		gap, data = cutUvarint(data)
		length, data = cutUvarint(data)
		at += gap
		if at == key {
			return data[:length]
		}
		data = data[length:]
	}
	return nil
}

// cutUvarint is [binary.Uvarint] for data that has been checked. It is small enough to be inlined.
func cutUvarint(data []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(data[i]&0x7f) << (7 * i & 63)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
}

// bitmap has a bit for each document of a segment.
type bitmap []byte

func bitmapSize(docs int) int { return (docs + 7) / 8 }

func (b bitmap) set(doc uint64) { b[doc/8] |= 1 << (doc % 8) }

func (b bitmap) each(visit func(doc int)) {
	for i, octet := range b {
		for ; octet != 0; octet &= octet - 1 {
			visit(i*8 + bits.TrailingZeros8(octet))
		}
	}
}

// narrow takes from docs those that cannot meet need, and reports whether any are left.
func (c *cursor) narrow(docs bitmap, need match.Need) bool {
	if need.Any != nil {
		union, some := make(bitmap, len(docs)), make(bitmap, len(docs))
		for _, n := range need.Any {
			copy(some, docs)
			c.narrow(some, n)
			for i := range union {
				union[i] |= some[i]
			}
		}
		return intersect(docs, union)
	}
	for _, n := range need.All {
		if !c.narrow(docs, n) {
			return false
		}
	}
	holders := make(bitmap, len(docs))
	for _, gram := range gramsOf(need.Literal.Text) {
		if postings := c.postings(uint64(gram)); len(postings) == len(holders) {
			copy(holders, postings)
		} else {
			clear(holders)
			for doc := uint64(0); len(postings) > 0; {
				var gap uint64
				gap, postings = cutUvarint(postings)
				doc += gap
				holders.set(doc)
			}
		}
		if !intersect(docs, holders) {
			return false
		}
	}
	return true
}

func intersect(docs, with bitmap) (someLeft bool) {
	var left byte
	for i := range docs {
		docs[i] &= with[i]
		left |= docs[i]
	}
	return left != 0
}

// holders yields each document that has a term, with its count.
func (c *cursor) holders(term uint32) iter.Seq2[uint64, uint8] {
	return func(yield func(doc uint64, count uint8) bool) {
		postings := c.postings(termKeys + uint64(term))
		for doc := uint64(0); len(postings) > 0; postings = postings[1:] {
			var gap uint64
			gap, postings = cutUvarint(postings)
			doc += gap
			if !yield(doc, postings[0]) {
				return
			}
		}
	}
}
