package wire

import (
	"bytes"
	"io"
	"net"
	"slices"
)

// Payload is a body in pieces, which spares a copy of the history for each request.
type Payload [][]byte

// Open returns a reader of the whole.
func (p Payload) Open() (io.ReadCloser, error) {
	return io.NopCloser(new(net.Buffers(slices.Clone(p)))), nil
}

// CutPrefix returns what follows prefix in p, wherever either is cut into pieces.
func (p Payload) CutPrefix(prefix Payload) (rest Payload, found bool) {
	rest = slices.Clone(p)
	for _, piece := range prefix {
		for len(piece) > 0 {
			if len(rest) == 0 {
				return nil, false
			}
			n := min(len(piece), len(rest[0]))
			if !bytes.Equal(piece[:n], rest[0][:n]) {
				return nil, false
			}
			piece, rest[0] = piece[n:], rest[0][n:]
			if len(rest[0]) == 0 {
				rest = rest[1:]
			}
		}
	}
	return rest, true
}
