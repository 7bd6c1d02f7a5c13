package words

import (
	"strings"
	"testing"
)

func TestFirstPage(t *testing.T) {
	for text, want := range map[string]string{
		"short":       "short",
		"abcd\nefghi": "abcd\n",
		"a\nbcdefghi": "a\nbcde",
		"aéééé":       "aéé",
	} {
		if got := FirstPage(text, 6); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAtMost(t *testing.T) {
	items := []string{"a", "b", "c"}
	for most, want := range map[int]string{1: "a, and 2 more", 3: "a, b, c"} {
		if got := strings.Join(AtMost(items, most), ", "); got != want {
			t.Errorf("at most %d gave %q, want %q", most, got, want)
		}
	}
}
