package mcp

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestStructuredResultsArriveDigitForDigit(t *testing.T) {
	const value = `{"id":9007199254740993,"price":1.10}`
	for _, lead := range []string{"", "data: "} {
		body := lead + `{"id":1,"result":{"structuredContent": ` + value + "}}\n"
		passed, err := io.ReadAll(newQuotingBody(io.NopCloser(strings.NewReader(body)), lead != ""))
		var m struct {
			Result struct{ StructuredContent any }
		}
		if err != nil || json.Unmarshal(passed[len(lead):], &m) != nil {
			t.Fatalf("got %s, %v", passed, err)
		}
		for text, want := range map[string]string{"a summary": "a summary\n" + value, " " + value: " " + value} {
			c := collector{texts: []string{text}}
			c.addStructured(m.Result.StructuredContent)
			if got := c.content().Text; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestALogLineIsNoMessage(t *testing.T) {
	for line, want := range map[string]bool{
		`{"jsonrpc":"2.0","id":1,"result":{}}`: true, `[{"jsonrpc":"2.0","method":"ping"}]`: true,
		`{"msg":{"jsonrpc":"2.0","method":"ping"}}`: false, `["jsonrpc"]`: false, `"jsonrpc"`: false, `{"jsonrpc":"2.0","level":"info"}`: false,
	} {
		if isMessage([]byte(line)) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
