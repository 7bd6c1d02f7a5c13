package reftable

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"hash/crc32"
	"io"
)

// Parse reads a table from start to end, and so needs none of its indexes.
func Parse(data []byte) (*Table, error) {
	in := cursor{rest: data}
	known, version := string(in.take(4)) == magic, in.number(1)
	in.take(3) // the size of blocks, whose padding is told by its zeros
	t := &Table{First: in.number(8), Last: in.number(8)}
	t.SHA256 = version == 2 && string(in.take(4)) == "s256"
	header := len(data) - len(in.rest)
	end := len(data) - header - footerTail
	if !known || end < header || crc32.ChecksumIEEE(data[end:len(data)-4]) != order.Uint32(data[len(data)-4:]) {
		return nil, ErrDamaged
	}
	blocks := data[:end]
	for at := header; at < end && blocks[at] == refBlock; {
		size, ok := blockSize(blocks, at, header)
		if !ok || at+4+size > end || !readRecords(blocks[at+4:][:size], t.readRef) {
			return nil, ErrDamaged
		}
		at = end - len(bytes.TrimLeft(blocks[at+4+size:], "\x00"))
	}
	for at := int(min(max(order.Uint64(data[end+header+3*8:]), uint64(header)), uint64(end))); at < end && blocks[at] == logBlock; {
		size, ok := blockSize(blocks, at, header)
		packed := bytes.NewReader(blocks[min(at+4, end):])
		inflater, err := zlib.NewReader(packed)
		if !ok || err != nil {
			return nil, ErrDamaged
		}
		block, err := io.ReadAll(io.LimitReader(inflater, int64(size)+1))
		if err != nil || len(block) != size || !readRecords(block, t.readLog) {
			return nil, ErrDamaged
		}
		at = end - packed.Len()
	}
	return t, nil
}

// blockSize returns the size of what follows the four bytes that start a block.
// The first block counts the file's header as its own.
func blockSize(blocks []byte, at, header int) (size int, ok bool) {
	in := cursor{rest: blocks[at+1:]}
	size = int(in.number(3)) - 4
	if at == header {
		size -= header
	}
	return size, size >= 2
}

// readRecords has read take the value of each record in a block.
func readRecords(block []byte, read func(in *cursor, key []byte, kind uint64)) (ok bool) {
	end := len(block) - 2 - 3*int(order.Uint16(block[len(block)-2:])) // a table of offsets follows
	in := cursor{rest: block[:max(end, 0)]}
	var key []byte
	for len(in.rest) > 0 {
		shared, own := in.varint(), in.varint()
		if shared > uint64(len(key)) {
			return false
		}
		key = append(key[:shared], in.take(own>>3)...)
		read(&in, key, own&7)
	}
	return end >= 0 && !in.failed
}

func (t *Table) readRef(in *cursor, key []byte, kind uint64) {
	ref := Ref{Name: string(key)}
	in.varint() // the update that set it
	switch kind {
	case symbolic:
		ref.Target = in.text()
	case plain:
		ref.Object = t.readObject(in)
	case peeled:
		ref.Object = t.readObject(in)
		t.readObject(in)
	}
	t.Refs = append(t.Refs, ref)
}

func (t *Table) readLog(in *cursor, key []byte, kind uint64) {
	name, update, _ := bytes.Cut(key, []byte{0})
	log := Log{Name: string(name), Update: ^(&cursor{rest: update}).number(8)}
	if kind != deletion {
		log.Old, log.New = t.readObject(in), t.readObject(in)
		log.Author, log.Email = in.text(), in.text()
		log.Time, log.Zone, log.Message = in.varint(), int16(in.number(2)), in.text()
	}
	t.Logs = append(t.Logs, log)
}

func (t *Table) readObject(in *cursor) string {
	return hex.EncodeToString(in.take(uint64(t.hashSize())))
}

// cursor reads values one after the other. Past the end it gives zero values, and has failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.failed = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) number(size uint64) (n uint64) {
	for _, b := range c.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

// varint reads a number as git's packs write an offset.
func (c *cursor) varint() uint64 {
	b := c.number(1)
	n := b & 0x7f
	for b&0x80 != 0 {
		b = c.number(1)
		n = (n+1)<<7 | b&0x7f
	}
	return n
}

func (c *cursor) text() string { return string(c.take(c.varint())) }
