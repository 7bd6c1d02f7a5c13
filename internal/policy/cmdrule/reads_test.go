package cmdrule

import "testing"

func TestOnlyReads(t *testing.T) {
	for line, want := range map[string]bool{
		"cat a | head -3": true, "cd x && ls 2>/dev/null": true, "grep -r a . 2>&1": true,
		"cat a > b": false, "ls; rm a": false, "echo $(rm a)": false, "./cat a": false, "PATH=. cat a": false, "cat 'a": false,
	} {
		if Parse(line).OnlyReads() != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}
