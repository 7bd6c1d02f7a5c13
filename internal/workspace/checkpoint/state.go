package checkpoint

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io/fs"
	"time"

	"github.com/assay-agent/assay/internal/git/gitindex"
)

// kind is what lies at a path. The numbers are stored.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	// opaque is what is noted but not looked into: a folder of dependencies, a socket.
	opaque
	// The rest are not files, but what git makes of several. A git folder has a
	// refList, named refs, which holds its refs and its stashes. One named reftable
	// holds those that are kept in tables, and their logs.
	refList
	ref
	stashed
	logged
)

// source is where a file's content can be had again. The numbers are stored.
type source uint8

const (
	undecided source = iota
	inStore
	inGit
	nowhere // too large, or unreadable
)

// hash names content as a SHA-1 repository names a blob, so that what git's
// index says of a file can stand in for reading it.
type hash [sha1.Size]byte

func (h hash) String() string { return hex.EncodeToString(h[:]) }

func (h hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("not a hash")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// state is a path at one moment. A link's content is its target.
type state struct {
	// Size, for a stash, is its place in the list.
	Size  int64  `json:"size,omitempty"`
	Inode uint64 `json:"inode,omitempty"`
	// Stamp changes whenever the file does, unless it is racy. The top folder of a
	// repository has that of its index.
	Stamp  uint64      `json:"stamp,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Hash   hash        `json:"hash,omitzero"`
	Kind   kind        `json:"kind,omitempty"`
	Source source      `json:"source,omitempty"`
	// Value is what a ref points to, a stash's line in the log, a whole log, or the
	// digest of what git's index stages.
	Value string `json:"value,omitempty"`
	// changed is when the path last changed, in Unix nanoseconds.
	changed int64
	// built says that the path lies in a build folder that git ignores.
	built bool
	// shared says that the file has other names.
	shared bool
	// racy says that the path was so new that a further write might leave its
	// times as they are.
	racy bool
}

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// newState describes a file that was looked at no earlier than now.
func newState(mode fs.FileMode, size int64, inode uint64, modified, changed, now time.Time) state {
	s := state{Kind: opaque, Mode: mode & modeBits, Inode: inode, changed: changed.UnixNano()}
	tick := 50 * time.Millisecond // file times come from a coarse clock
	if changed.Nanosecond() == 0 || modified.Nanosecond() == 0 {
		tick = 2 * time.Second // as on FAT
	}
	racy := now.Sub(modified) < tick || now.Sub(changed) < tick
	switch {
	case mode.IsDir():
		s.Kind, s.racy = folder, racy
		return s
	case mode.IsRegular():
		s.Kind = file
	case mode&fs.ModeSymlink != 0:
		s.Kind, s.Mode = link, 0
	default:
		return s
	}
	s.Size, s.racy = size, racy
	s.Stamp = stampOf(gitindex.Stat{
		ChangedSec: uint32(changed.Unix()), ChangedNsec: uint32(changed.Nanosecond()),
		ModifiedSec: uint32(modified.Unix()), ModifiedNsec: uint32(modified.Nanosecond()),
		Inode: uint32(inode), Size: uint32(size),
	})
	return s
}

// mix adds a number to a stamp as FNV-1a adds a byte.
func mix(stamp, n uint64) uint64 { return (stamp ^ n) * 1099511628211 }

func stampOf(s gitindex.Stat) uint64 {
	stamp := uint64(14695981039346656037)
	for _, field := range [...]uint32{s.ChangedSec, s.ChangedNsec, s.ModifiedSec, s.ModifiedNsec, s.Inode, s.Size} {
		stamp = mix(stamp, uint64(field))
	}
	return stamp
}

func (s state) hasContent() bool { return s.Kind == file || s.Kind == link }

// isLinkOf reports whether two files are one. It is false where the system does not tell.
func (s state) isLinkOf(other state) bool { return s.Inode == other.Inode && s.Inode != 0 }

func (s state) hashed() bool { return s.Hash != hash{} }

// restorable reports whether a path can be brought back to s.
func (s state) restorable() bool {
	return s.Kind == absent || s.Kind == folder || s.Kind >= refList || s.Source == inStore || s.Source == inGit
}

// same reports whether a user would find no difference between s and other.
func (s state) same(other state) bool {
	switch {
	case s.Kind != other.Kind:
		return false
	case s.Kind == opaque:
		return true
	case s.Kind == folder:
		return s.Mode == other.Mode
	case s.Value != "" && other.Value != "":
		return s.Value == other.Value
	case s.hashed() && other.hashed():
		return s.Mode == other.Mode && s.Hash == other.Hash
	}
	return s.Mode == other.Mode && s.Stamp == other.Stamp
}
