package index

import (
	"bufio"
	"encoding/binary"
	"io"
)

// A posting is a key, a document and a count in one number, which sorts in that order.
const (
	keyBits  = 33
	keyShift = 24
	docShift = 8
	maxDocs  = 1 << (keyShift - docShift)
	// maxPostings ends a segment, and so bounds the memory of a build.
	maxPostings = 1 << 20
)

// Builder gathers the documents of one segment.
type Builder struct {
	docs            []document
	postings, spare []uint64
	grams           gramSet
	start           int // of the postings of the document being added
}

// AddText adds a piece of the document, cut at a line end.
func (b *Builder) AddText(text []byte) { b.grams.add(text) }

// AddTerm adds a term, which the document must not have yet.
func (b *Builder) AddTerm(term uint32, count uint8) { b.post(termKeys+uint64(term), count) }

func (b *Builder) post(key uint64, count uint8) {
	b.postings = append(b.postings, key<<keyShift|uint64(len(b.docs))<<docShift|uint64(count))
}

// finish ends the document being added.
func (b *Builder) finish(version uint64, size int64) {
	b.grams.drain(func(gram uint32) { b.post(uint64(gram), 0) })
	if size < 0 {
		b.postings = b.postings[:b.start]
	}
	b.docs, b.start = append(b.docs, document{version: version, size: size}), len(b.postings)
}

func (b *Builder) full() bool { return len(b.postings) >= maxPostings || len(b.docs) == maxDocs }

// sort orders the postings by key. Being stable, it leaves the documents of each in order.
func (b *Builder) sort() {
	const digitBits, digits = 11, 1 << 11
	if cap(b.spare) < len(b.postings) {
		b.spare = make([]uint64, cap(b.postings))
	}
	for shift := uint(keyShift); shift < keyShift+keyBits; shift += digitBits {
		var starts [digits]int32
		for _, p := range b.postings {
			starts[p>>shift%digits]++
		}
		var sum int32
		for digit, n := range starts {
			starts[digit], sum = sum, sum+n
		}
		sorted := b.spare[:len(b.postings)]
		for _, p := range b.postings {
			digit := p >> shift % digits
			sorted[starts[digit]] = p
			starts[digit]++
		}
		b.postings, b.spare = sorted, b.postings
	}
}

// writeTo writes the segment and starts the next.
func (b *Builder) writeTo(file io.Writer) error {
	b.sort()
	w := bufio.NewWriterSize(file, 256<<10) // it keeps the first error for Flush
	var tail, data, list []byte
	for _, doc := range b.docs {
		tail = le.AppendUint64(le.AppendUint64(tail, doc.version), uint64(doc.size))
	}
	var blocks, end uint32
	var previous uint64
	for rest := b.postings; len(rest) > 0; {
		key, n := rest[0]>>keyShift, 1
		for n < len(rest) && rest[n]>>keyShift == key {
			n++
		}
		list, rest = b.encode(list[:0], rest[:n]), rest[n:]
		if len(data) == 0 {
			tail, previous = le.AppendUint64(tail, key), key
		}
		data = binary.AppendUvarint(data, key-previous)
		data = append(binary.AppendUvarint(data, uint64(len(list))), list...)
		previous = key
		if len(data) >= blockSize || len(rest) == 0 {
			blocks, end = blocks+1, end+uint32(len(data))
			tail = le.AppendUint32(le.AppendUint32(tail, end), checksum(data))
			_, _ = w.Write(data)
			data = data[:0]
		}
	}
	tail = le.AppendUint32(le.AppendUint32(tail, uint32(len(b.docs))), blocks)
	_, _ = w.Write(le.AppendUint32(tail, checksum(tail)))
	b.docs, b.postings, b.start = b.docs[:0], b.postings[:0], 0
	return w.Flush()
}

// encode appends the postings of one key to the empty list.
func (b *Builder) encode(list []byte, postings []uint64) []byte {
	isTerm := postings[0]>>keyShift >= termKeys
	size := bitmapSize(len(b.docs))
	if isTerm || len(postings) < size {
		var previous uint64
		for _, p := range postings {
			doc := p >> docShift % maxDocs
			list, previous = binary.AppendUvarint(list, doc-previous), doc
			if isTerm {
				list = append(list, uint8(p))
			}
		}
		if isTerm || len(list) < size {
			return list
		}
	}
	list = append(list[:0], make([]byte, size)...)
	for _, p := range postings {
		bitmap(list).set(p >> docShift % maxDocs)
	}
	return list
}
