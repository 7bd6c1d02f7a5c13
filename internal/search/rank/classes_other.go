//go:build !amd64

package rank

func classify(b *block, s *sieve, c *classes) { classifyBytes(b, s, c) }
