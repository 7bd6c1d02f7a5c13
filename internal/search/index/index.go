// Package index remembers on disk what the files of a tree hold, so that a
// search can pass over most of them.
//
// It knows a file only by the version in its [tree.Stamp], and says nothing of
// one whose version it has not seen. So it cannot be out of date, only
// incomplete, and any subset of its segments is a valid index. That is all the
// recovery there is: a segment that is damaged or mostly obsolete is deleted,
// and its files are read again.
package index

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/match"
	"github.com/assay-agent/assay/internal/search/tree"
)

// Version changes with the format of a segment, and with the meaning of a stamp.
const Version = 1

const segmentSuffix = ".segment"

// Index is safe for concurrent use, and several processes can share its folder.
type Index struct {
	dir string

	mu       sync.Mutex
	segments []*segment
	places   map[uint64]place // by version; nil after a change of segments
	bound    *binding
}

// place is where a document is.
type place struct{ segment, doc int32 }

// binding ties the documents to the entries of one listing.
type binding struct {
	listing *tree.Listing
	entries [][]int32 // for each segment and document, its index in the listing, or -1
	missing []int32   // the files that no segment has
	unread  []int32   // those, and the files that a segment has without their text
	texts   int       // how many files there are with their text
	bytes   int64     // and their size
}

// Open returns the index in dir, which need not exist. Other indexes, and
// nothing else, lie beside dir.
func Open(dir string) *Index { return &Index{dir: dir} }

// Refresh takes up the segments that are on disk now, and reports whether there are any.
func (x *Index) Refresh() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	entries, _ := os.ReadDir(x.dir) // no folder, no index
	unopened := map[string]bool{}
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), segmentSuffix) && e.Type().IsRegular() {
			unopened[filepath.Join(x.dir, e.Name())] = true
		}
	}
	for _, s := range slices.Clone(x.segments) {
		if !unopened[s.file.Name()] {
			x.drop(s)
		}
		delete(unopened, s.file.Name())
	}
	for path := range unopened {
		if s, err := openSegment(path); err == nil {
			x.segments, x.places, x.bound = append(x.segments, s), nil, nil
		} else if errors.Is(err, errDamaged) {
			_ = os.Remove(path)
		}
	}
	return len(x.segments) > 0
}

func (x *Index) drop(s *segment) {
	s.file.Close()
	_ = os.Remove(s.file.Name()) // Windows refuses while another process has it open; the next try will do
	x.segments = slices.DeleteFunc(x.segments, func(other *segment) bool { return other == s })
	x.places, x.bound = nil, nil
}

// Close closes the files of the index.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.segments {
		s.file.Close()
	}
	x.segments, x.places, x.bound = nil, nil, nil
}

func (x *Index) bind(listing *tree.Listing) *binding {
	if x.bound != nil && x.bound.listing == listing {
		return x.bound
	}
	if x.places == nil {
		count := 0
		for _, s := range x.segments {
			count += len(s.docs)
		}
		x.places = make(map[uint64]place, count)
		for i, s := range x.segments {
			for j, doc := range s.docs {
				x.places[doc.version] = place{int32(i), int32(j)}
			}
		}
		delete(x.places, 0) // the version of a file of which nothing is known
	}
	b := &binding{listing: listing}
	for _, s := range x.segments {
		b.entries = append(b.entries, slices.Repeat([]int32{-1}, len(s.docs)))
	}
	for i, e := range listing.Entries {
		if e.Kind != tree.File {
			continue
		}
		at, ok := x.places[e.Version]
		if !ok {
			b.missing, b.unread = append(b.missing, int32(i)), append(b.unread, int32(i))
			continue
		}
		b.entries[at.segment][at.doc] = int32(i)
		if size := x.segments[at.segment].docs[at.doc].size; size == Unread {
			b.unread = append(b.unread, int32(i))
		} else if size != Binary {
			b.texts, b.bytes = b.texts+1, b.bytes+size
		}
	}
	x.bound = b
	return b
}

func (b *binding) files(indexes []int32) []*tree.Entry {
	files := make([]*tree.Entry, len(indexes))
	for i, index := range indexes {
		files[i] = b.listing.Entries[index]
	}
	return files
}

// consult calls ask, on all cores, for each segment that has a file of the listing.
// Any that turn out to be damaged are dropped, and the result is then false.
func (x *Index) consult(b *binding, ask func(c *cursor, entries []int32)) (intact bool) {
	damaged := make([]*segment, len(x.segments))
	err := parallel.Share(context.Background(), len(x.segments), parallel.AllCores, func(indexes iter.Seq[int]) error {
		var c cursor
		for i := range indexes {
			if slices.ContainsFunc(b.entries[i], func(entry int32) bool { return entry >= 0 }) {
				c.segment, c.err = x.segments[i], nil
				if ask(&c, b.entries[i]); c.err != nil {
					damaged[i] = c.segment
				}
			}
		}
		return nil
	})
	if err != nil {
		panic(err) // a worker's own, passed on to the caller
	}
	damaged = slices.DeleteFunc(damaged, func(s *segment) bool { return s == nil })
	for _, s := range damaged {
		x.drop(s)
	}
	return len(damaged) == 0
}

// Select returns, in order, the files of the listing that may meet need.
func (x *Index) Select(listing *tree.Listing, need match.Need) []*tree.Entry {
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		b := x.bind(listing)
		selected := slices.Clone(b.unread)
		var selecting sync.Mutex
		if x.consult(b, func(c *cursor, entries []int32) {
			docs := bitmap(bytes.Repeat([]byte{0xff}, bitmapSize(len(entries))))
			c.narrow(docs, need)
			selecting.Lock()
			defer selecting.Unlock()
			docs.each(func(doc int) {
				if doc < len(entries) && entries[doc] >= 0 && c.docs[doc].size >= 0 {
					selected = append(selected, entries[doc])
				}
			})
		}) {
			slices.Sort(selected)
			return b.files(selected)
		}
	}
}

// Terms is the answer to [Index.Terms].
type Terms struct {
	// Holders counts the files that have each term.
	Holders []int
	// Files and Bytes measure the text that the index could answer for.
	Files int
	Bytes int64
	// Unread are the files that it could not.
	Unread []*tree.Entry
}

// Terms calls found, in the order of the listing, for each file that holds any of
// the terms, with the size of its text and its count for each term.
func (x *Index) Terms(listing *tree.Listing, terms []uint32, found func(file *tree.Entry, size int64, counts []uint8)) Terms {
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		b := x.bind(listing)
		counts, sizes := make([]uint8, len(listing.Entries)*len(terms)), make([]int64, len(listing.Entries))
		holders := make([]int, len(terms))
		var counting sync.Mutex
		if !x.consult(b, func(c *cursor, entries []int32) {
			for t, term := range terms {
				n := 0
				for doc, count := range c.holders(term) {
					if i := int(entries[doc]); i >= 0 {
						counts[i*len(terms)+t], sizes[i] = count, c.docs[doc].size+1 // so that zero means no holder
						n++
					}
				}
				counting.Lock()
				holders[t] += n
				counting.Unlock()
			}
		}) {
			continue
		}
		for i, size := range sizes {
			if size > 0 {
				found(listing.Entries[i], size-1, counts[i*len(terms):][:len(terms):len(terms)])
			}
		}
		return Terms{Holders: holders, Files: b.texts, Bytes: b.bytes, Unread: b.files(b.unread)}
	}
}

// Missing returns the files of the listing that the index has not seen as they are now.
func (x *Index) Missing(listing *tree.Listing) []*tree.Entry {
	x.mu.Lock()
	defer x.mu.Unlock()
	b := x.bind(listing)
	return b.files(b.missing)
}
