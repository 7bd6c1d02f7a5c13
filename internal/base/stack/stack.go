// Package stack gives a goroutine room for its calls before it needs it.
//
// A stack starts at 2 KiB and doubles when it is full. Each time, the runtime looks
// up every function on it, in tables that are spread over the program's file. At
// the start, that would load more than 2 MiB of the file for nothing else. An empty
// stack has nothing to look up, and the part that is never used takes no memory.
package stack

// This package imports nothing, so Go initialises it before the libraries, which go
// deep as they compile their regular expressions.
func init() { Reserve() }

// Reserve is the first call of a new goroutine.
func Reserve() { occupy(0) }

// occupy has a large frame, which it leaves untouched if index is 0.
//
//go:noinline
func occupy(index int) byte {
	if index == 0 {
		return 0
	}
	var room [100 << 10]byte
	room[index] = 1
	return room[index-1]
}
