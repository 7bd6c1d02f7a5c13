package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/git/gitindex"
)

// repository is the part of a scan that one git repository may hold. A project
// that is no repository has one too, which holds nothing.
type repository struct {
	top          string
	indexChanged bool // since the earlier scan
	index        func() map[string]indexed
	pending      []pending
	// committed has the blobs of HEAD. One that is only staged could be pruned.
	committed map[hash]bool
}

// indexed says that a file with the stamp was found to match the blob.
type indexed struct {
	hash  hash
	stamp uint64
}

// openRepository notes the index's stamp in marker, the scan's node for .git.
func openRepository(top string, marker *node) *repository {
	r := &repository{top: top, indexChanged: true}
	path := filepath.Join(gitindex.Dir(top), "index")
	if index, _ := lstat(path); marker != nil {
		r.indexChanged, marker.Stamp = marker.Stamp != index.Stamp, index.Stamp
	}
	r.index = sync.OnceValue(func() map[string]indexed {
		info, err := os.Stat(path)
		if err != nil {
			return nil
		}
		entries := gitindex.Read(path, sha1.Size)
		files := make(map[string]indexed, len(entries))
		for _, e := range entries {
			entry := indexed{hash: hash(e.Hash)}
			// A file as new as the index may have changed since, within the same tick.
			if time.Unix(int64(e.Stat.ModifiedSec), int64(e.Stat.ModifiedNsec)).Before(info.ModTime()) {
				entry.stamp = stampOf(e.Stat)
			}
			files[e.Path] = entry
		}
		return files
	})
	return r
}

// stillTracks reports whether git has reason to keep a blob that it once had.
func (r *repository) stillTracks(p pending) bool {
	return !r.indexChanged || r.index()[p.inRepo()].hash == p.Hash
}

// consult marks the pending files that git can give back byte for byte, without
// reading them. If git fails it marks none, and they are copied.
//
// That git finds a file unchanged is not enough: it compares after converting
// line ends and running filters. Nearly every conversion changes the size.
func (r *repository) consult(ctx context.Context) {
	var filters string
	var listing sync.WaitGroup
	listing.Go(func() {
		filters = string(output(ctx, r.top, nil, "config", "--name-only", "--get-regexp", `^filter\.`))
		r.committed = committedBlobs(ctx, r.top)
	})
	var clean []pending
	var blobs []hash
	for _, p := range r.pending {
		if entry := r.index()[p.inRepo()]; entry.stamp == p.Stamp && p.Kind == file {
			clean, blobs = append(clean, p), append(blobs, entry.hash)
		}
	}
	sizes := blobSizes(ctx, r.top, blobs)
	listing.Wait()
	// A filter may keep the size. That of Git LFS does so only by chance, for a
	// file as short as its pointer.
	const longestPointer = 1024
	if strings.Count(filters, "filter.lfs.") != strings.Count(filters, "\n") {
		return
	}
	for i, p := range clean {
		if sizes[i] == p.Size && r.committed[blobs[i]] && (filters == "" || p.Size > longestPointer) {
			p.Hash, p.Source = blobs[i], inGit
		}
	}
}

func committedBlobs(ctx context.Context, top string) map[hash]bool {
	tree := output(ctx, top, nil, "ls-tree", "-r", "-z", "HEAD")
	blobs := make(map[hash]bool, bytes.Count(tree, []byte{0}))
	for entry := range bytes.SplitSeq(tree, []byte{0}) {
		header, _, _ := bytes.Cut(entry, []byte("\t"))
		_, name, _ := bytes.Cut(header, []byte(" blob "))
		if h := (hash{}); h.UnmarshalText(name) == nil {
			blobs[h] = true
		}
	}
	return blobs
}

// blobSizes gives -1 for a blob that git does not have.
func blobSizes(ctx context.Context, top string, blobs []hash) []int64 {
	sizes := slices.Repeat([]int64{-1}, len(blobs))
	share := max(len(blobs)/min(runtime.GOMAXPROCS(0), 4)+1, 4096)
	var asking sync.WaitGroup
	for first := 0; first < len(blobs); first += share {
		asking.Go(func() {
			var names bytes.Buffer
			for _, h := range blobs[first:min(first+share, len(blobs))] {
				names.WriteString(h.String() + "\n")
			}
			i := first
			for line := range bytes.Lines(output(ctx, top, &names, "cat-file", "--buffer", "--batch-check=%(objectsize)")) {
				if size, err := strconv.ParseInt(string(bytes.TrimSpace(line)), 10, 64); err == nil {
					sizes[i] = size
				}
				i++
			}
		})
	}
	asking.Wait()
	return sizes
}

// git returns a command that only reads. These run outside the sandbox, so they
// must start no program that a repository names, as fetching a missing blob would.
func git(ctx context.Context, top string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-replace-objects", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" // set when assay runs from a hook
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

// output returns nothing if git fails.
func output(ctx context.Context, top string, input io.Reader, args ...string) []byte {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := git(ctx, top, args...)
	cmd.Stdin = input
	if out, err := cmd.Output(); err == nil {
		return out
	}
	return nil
}

// blobReader reads many blobs of one repository through one process.
type blobReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func newBlobReader(ctx context.Context, top string) (*blobReader, error) {
	cmd := git(ctx, top, "cat-file", "--batch=%(objectsize)")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	return &blobReader{cmd, in, bufio.NewReader(out)}, nil
}

func (b *blobReader) read(h hash) ([]byte, error) {
	if _, err := fmt.Fprintln(b.in, h); err != nil {
		return nil, err
	}
	header, _ := b.out.ReadString('\n')
	size, err := strconv.ParseUint(strings.TrimSpace(header), 10, 31)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // a line end follows
	_, err = io.ReadFull(b.out, data)
	return data[:size], err
}

func (b *blobReader) close() {
	_ = b.in.Close()
	_ = b.cmd.Wait() // each read has reported its own failure
}
