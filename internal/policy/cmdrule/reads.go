package cmdrule

import "slices"

// OnlyReads reports whether the script consists of programs that look at files
// and change none. It is a hint that saves work, and must allow nothing: any
// program can be given such a name.
func (s *Script) OnlyReads() bool {
	discarded := func(target string) bool { return target == "/dev/null" }
	return s.Err == nil && !s.opaque && all(s.writes, discarded) && all(s.all, onlyReads)
}

func onlyReads(c *command) bool {
	readers := []string{"cat", "head", "tail", "wc", "ls", "grep", "rg", "pwd", "echo", "printf", "nl", "cut", "tr", "diff", "stat", "du", "which"}
	return neutral(c) || !c.guessed && slices.Contains(readers, c.words[0])
}
