package secrets

import (
	"fmt"
	"strings"
	"testing"
)

func TestAKeyIsRedactedOnceItIsKnown(t *testing.T) {
	t.Parallel()
	var trace strings.Builder
	r := New([]string{"ONE_KEY=exported-key\r\n"}, []string{"ONE_KEY"})
	out := r.Writer(&trace)
	const text = "exported-key later-key none"
	fmt.Fprintln(out, text)
	r.Add("later-key", "none")
	fmt.Fprintln(out, text)
	if got := trace.String(); got != "[key] later-key none\n[key] [key] none\n" {
		t.Errorf("the trace has %q", got)
	}
	if want := Placeholder + " " + Placeholder + " none"; r.Redact(text) != want || r.RedactOutput(text) != want {
		t.Errorf("got %q and %q", r.Redact(text), r.RedactOutput(text))
	}
}
