package match

import "golang.org/x/sys/cpu"

// skip is [skipWords], several times faster.
func skip(text []byte, places int, probes *[3]probe) int {
	if places >= 32 && cpu.X86.HasAVX2 {
		return skipAVX2(text, places, probes)
	}
	return skipWords(text, places, probes)
}

//go:noescape
func skipAVX2(text []byte, places int, probes *[3]probe) int
