package rank

import "golang.org/x/sys/cpu"

// classify sorts the bytes of a block into their classes.
func classify(b *block, s *sieve, c *classes) {
	if cpu.X86.HasAVX2 {
		classifyAVX2(b, s, c)
	} else {
		classifyBytes(b, s, c)
	}
}

//go:noescape
func classifyAVX2(b *block, s *sieve, c *classes)
