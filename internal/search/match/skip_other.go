//go:build !amd64

package match

func skip(text []byte, places int, probes *[3]probe) int { return skipWords(text, places, probes) }
