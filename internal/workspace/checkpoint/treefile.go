package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/assay-agent/assay/internal/base/atomicfile"
)

// A tree file holds the nodes of a scan, each before its children, and then the
// CRC-32 of them all. Numbers are little-endian. A node is, in bytes:
//
//	size 8, inode 8, stamp 8, mode 4, children 4, name length 2,
//	kind 1, source 1, flags 1, hash 20, name
//
// A ref, a stash or a log goes on with the length of its value in 4 bytes, and the value.
const nodeSize = 57

// The flags of a node.
const (
	racyFlag = 1 << iota
	builtFlag
)

var errDamaged = errors.New("the record is damaged")

func saveTree(path string, tree *node) error {
	return atomicfile.Replace(path, 0o600, func(f *os.File) error {
		sum := crc32.NewIEEE()
		out := bufio.NewWriterSize(io.MultiWriter(f, sum), 64<<10)
		write := func(n *node) { _, _ = out.Write(appendNode(out.AvailableBuffer(), n)) } // Flush reports
		write(tree)
		tree.each(write)
		if err := out.Flush(); err != nil {
			return err
		}
		_, err := f.Write(binary.LittleEndian.AppendUint32(nil, sum.Sum32()))
		return err
	})
}

const checksumSize = crc32.Size

// cutChecksum returns what comes before the checksum, or nothing if that is wrong.
func cutChecksum(data []byte) (content []byte, ok bool) {
	end := len(data) - checksumSize
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, false
	}
	return data[:end], true
}

func appendNode(data []byte, n *node) []byte {
	order := binary.LittleEndian
	data = order.AppendUint64(order.AppendUint64(order.AppendUint64(data, uint64(n.Size)), n.Inode), n.Stamp)
	data = order.AppendUint32(order.AppendUint32(data, uint32(n.Mode)), uint32(len(n.children)))
	var flags byte
	if n.racy {
		flags |= racyFlag
	}
	if n.built {
		flags |= builtFlag
	}
	data = append(order.AppendUint16(data, uint16(len(n.name))), byte(n.Kind), byte(n.Source), flags)
	data = append(append(data, n.Hash[:]...), n.name...)
	if n.Kind >= ref {
		data = append(order.AppendUint32(data, uint32(len(n.Value))), n.Value...)
	}
	return data
}

func loadTree(path string) (*node, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, ok := cutChecksum(data)
	if !ok || len(data) < nodeSize {
		return nil, errDamaged
	}
	tree := new(node)
	readNode(data, tree)
	return tree, nil
}

// readNode returns what follows the node. The checksum has vouched for data.
func readNode(data []byte, n *node) []byte {
	order := binary.LittleEndian
	n.state = state{
		Size: int64(order.Uint64(data)), Inode: order.Uint64(data[8:]), Stamp: order.Uint64(data[16:]),
		Mode: fs.FileMode(order.Uint32(data[24:])), Kind: kind(data[34]), Source: source(data[35]),
		racy: data[36]&racyFlag != 0, built: data[36]&builtFlag != 0, Hash: hash(data[37:nodeSize]),
	}
	end := nodeSize + int(order.Uint16(data[32:]))
	n.name, n.children = string(data[nodeSize:end]), make([]node, order.Uint32(data[28:]))
	data = data[end:]
	if n.Kind >= ref {
		end = 4 + int(order.Uint32(data))
		n.Value, data = string(data[4:end]), data[end:]
	}
	for i := range n.children {
		data = readNode(data, &n.children[i])
	}
	return data
}
