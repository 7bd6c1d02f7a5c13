package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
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

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/git/gitindex"
)

// workTree is where git runs, and with what environment.
type workTree struct {
	top string
	env environ.Env
	// bare says that top is a git folder, whatever has become of its work tree.
	bare bool
}

func (w workTree) command(ctx context.Context, args ...string) *exec.Cmd {
	if w.bare {
		args = append([]string{"--git-dir=."}, args...)
	}
	return git.Command(ctx, w.env, w.top, args...)
}

// repository is the part of a scan that one git repository may hold. A project
// that is no repository has one too, which holds nothing.
type repository struct {
	workTree
	indexChanged bool // since the earlier scan
	index        func() map[string]indexed
	pending      []pending
	// blobs has those that git holds, of the ones that the index names for pending files.
	blobs map[hash]bool
}

// indexed says that a file with the stamp was found to match the blob.
type indexed struct {
	hash  hash
	stamp uint64
}

// openRepository notes the index's stamp in the scan's node for the top folder.
func openRepository(tree workTree, top *node) *repository {
	r := &repository{workTree: tree, indexChanged: true}
	path := filepath.Join(git.Dir(r.top), "index")
	if top.child(".git") != nil {
		index, _ := lstat(path)
		r.indexChanged, top.Stamp = top.Stamp != index.Stamp, index.Stamp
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
func (r *repository) consult(ctx context.Context) error {
	var filters string
	var listing parallel.Group
	listing.Run(func() {
		filters = string(r.output(ctx, nil, "config", "--name-only", "--get-regexp", `^filter\.`))
	})
	var tracked []pending
	var blobs []hash
	var unchanged []bool // in git's view
	for _, p := range r.pending {
		if entry, known := r.index()[p.inRepo()]; known {
			unchanged = append(unchanged, entry.stamp == p.Stamp && p.Kind == file)
			tracked, blobs = append(tracked, p), append(blobs, entry.hash)
		}
	}
	sizes, err := r.blobSizes(ctx, blobs)
	if err := errors.Join(err, listing.Wait()); err != nil {
		return err
	}
	// A filter may keep the size. That of Git LFS does so only by chance, for a
	// file as short as its pointer.
	const longestPointer = 1024
	onlyLFS := strings.Count(filters, "filter.lfs.") == strings.Count(filters, "\n")
	r.blobs = map[hash]bool{}
	for i, p := range tracked {
		switch {
		case sizes[i] < 0:
		case unchanged[i] && sizes[i] == p.Size && onlyLFS && (filters == "" || p.Size > longestPointer):
			p.Hash, p.Source = blobs[i], inGit
		default:
			r.blobs[blobs[i]] = true
		}
	}
	return nil
}

// blobSizes gives -1 for a blob that git does not have.
func (w workTree) blobSizes(ctx context.Context, blobs []hash) ([]int64, error) {
	sizes := slices.Repeat([]int64{-1}, len(blobs))
	share := max(len(blobs)/min(runtime.GOMAXPROCS(0), maxReaders)+1, 4096)
	return sizes, parallel.Each(ctx, (len(blobs)+share-1)/share, maxReaders, func(batch int) error {
		i := batch * share
		names := make([]byte, 0, share*(hex.EncodedLen(sha1.Size)+1))
		for _, h := range blobs[i:min(i+share, len(blobs))] {
			names = append(hex.AppendEncode(names, h[:]), '\n')
		}
		for line := range bytes.Lines(w.output(ctx, bytes.NewReader(names), "cat-file", "--buffer", "--batch-check=%(objectsize)")) {
			if size, err := strconv.ParseInt(string(bytes.TrimSpace(line)), 10, 64); err == nil {
				sizes[i] = size
			}
			i++
		}
		return nil
	})
}

// output returns nothing if git fails.
func (w workTree) output(ctx context.Context, input io.Reader, args ...string) []byte {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := w.command(ctx, args...)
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

func (w workTree) newBlobReader(ctx context.Context) (*blobReader, error) {
	cmd := w.command(ctx, "cat-file", "--batch=%(objectsize)")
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
