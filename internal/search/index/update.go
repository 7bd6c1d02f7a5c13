package index

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/tree"
)

// What a [Source] returns in place of a size.
const (
	// Binary files are never searched.
	Binary = -1
	// Unread files are always searched, until they change and are tried again.
	Unread = -2
)

// Source reads files for one goroutine.
type Source interface {
	// Add gives b the text and the terms of a file, and returns its size. If
	// they may not be those of the version in its stamp, it must return Unread.
	Add(b *Builder, file *tree.Entry) (size int64)
	Close()
}

// ErrBusy says that another process is updating the index.
var ErrBusy = errors.New("another assay is updating the index")

const (
	lockName = "lock"
	// maxBuilders leaves the other cores, and the memory, to the user.
	maxBuilders = 2
	// maxSmall is how many segments of recent changes there can be before they are made one.
	maxSmall  = 8
	smallSize = 512 << 10
)

// Update adds the files that the index lacks, and reclaims the space of those
// that are gone. The listing must be of the whole tree. Indexes of other trees
// are deleted, the longest unused first, to keep them all under limit bytes.
// What has been written when ctx ends is kept.
func (x *Index) Update(ctx context.Context, listing *tree.Listing, limit int64, newSource func() Source) error {
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(x.dir, lockName))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrBusy
	}
	defer lock.Close()
	leftovers, _ := os.ReadDir(x.dir)
	for _, e := range leftovers {
		if e.Name() != lockName && filepath.Ext(e.Name()) != segmentSuffix {
			_ = os.Remove(filepath.Join(x.dir, e.Name())) // of a process that was killed
		}
	}
	x.Refresh()
	x.dropWasteful(listing)

	files := x.Missing(listing)
	const batchSize = 256 // neighbours have the same words, so they share a segment
	batches := slices.Collect(slices.Chunk(files, batchSize))
	err := parallel.Share(ctx, len(batches), maxBuilders, func(indexes iter.Seq[int]) error {
		source := newSource()
		defer source.Close()
		return x.build(ctx, source, batches, indexes, limit)
	})
	x.Refresh()
	return err
}

// build indexes those of the batches that fall to one worker.
func (x *Index) build(ctx context.Context, source Source, batches [][]*tree.Entry, indexes iter.Seq[int], limit int64) error {
	b := new(Builder)
	for i := range indexes {
		for _, file := range batches[i] {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.finish(file.Version, source.Add(b, file))
			if b.full() {
				if err := x.save(b, limit); err != nil {
					return err
				}
			}
		}
	}
	if len(b.docs) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	return x.save(b, limit)
}

// save does not sync the file: one that a crash leaves torn fails its checksums.
func (x *Index) save(b *Builder, limit int64) error {
	path := filepath.Join(x.dir, rand.Text()+segmentSuffix)
	if err := atomicfile.Replace(path, 0o600, func(f *os.File) error { return b.writeTo(f) }); err != nil {
		return err
	}
	if !x.makeRoom(limit) {
		return errors.Join(fmt.Errorf("it has reached its limit of %d MiB", limit>>20), os.Remove(path))
	}
	return nil
}

// dropWasteful drops the segments that have lost a quarter of their files, and
// the small ones if there are many.
func (x *Index) dropWasteful(listing *tree.Listing) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var wasteful, small []*segment
	for i, entries := range x.bind(listing).entries {
		gone := 0
		for _, entry := range entries {
			if entry < 0 {
				gone++
			}
		}
		if s := x.segments[i]; gone*4 > len(entries) {
			wasteful = append(wasteful, s)
		} else if s.size < smallSize {
			small = append(small, s)
		}
	}
	if len(small) > maxSmall {
		wasteful = append(wasteful, small...)
	}
	for _, s := range wasteful {
		x.drop(s)
	}
}

// MarkUsed puts the index last in line for deletion.
func (x *Index) MarkUsed() { _ = os.Chtimes(x.dir, time.Now(), time.Now()) }

// makeRoom reports whether all indexes together are within limit.
func (x *Index) makeRoom(limit int64) bool {
	type neighbour struct {
		dir  string
		used time.Time
		size int64
	}
	var others []neighbour
	var total int64
	entries, _ := os.ReadDir(filepath.Dir(x.dir))
	for _, e := range entries {
		dir := filepath.Join(filepath.Dir(x.dir), e.Name())
		size := Size(dir)
		total += size
		if info, err := e.Info(); err == nil && dir != x.dir {
			others = append(others, neighbour{dir, info.ModTime(), size})
		}
	}
	order.Sort(others, func(a, b neighbour) int { return a.used.Compare(b.used) })
	for _, other := range others {
		if total > limit && os.RemoveAll(other.dir) == nil {
			total -= other.size
		}
	}
	return total <= limit
}

// Size returns the bytes that the index in dir takes.
func Size(dir string) (size int64) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
