package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// The SDK reads a structured result into floats, which changes long ids and
// exact amounts. So before it sees a message, that result is put in a string.
const quotedKey = "assay/quoted"

// quoteStructured returns a message with its structured result, if it has one, quoted.
func quoteStructured(message []byte) []byte {
	if !bytes.Contains(message, []byte(`"structuredContent"`)) {
		return message
	}
	tree, err := hujson.Parse(message)
	found := tree.Find("/result/structuredContent")
	var compact bytes.Buffer
	if err != nil || found == nil || json.Compact(&compact, message[found.StartOffset:found.EndOffset]) != nil || compact.String() == "null" {
		return message
	}
	quoted, _ := json.Marshal(map[string]string{quotedKey: compact.String()}) // strings cannot fail
	return slices.Concat(message[:found.StartOffset], quoted, message[found.EndOffset:])
}

// addStructured adds a structured result, unless one of the texts is that same value.
func (c *collector) addStructured(content any) {
	members, _ := content.(map[string]any)
	text, quoted := members[quotedKey].(string)
	if !quoted {
		encoded, _ := json.Marshal(content) // it was decoded from JSON
		text = string(encoded)
	}
	value := exactValue(text)
	wrapped, _ := value.(map[string]any)
	repeats := func(other string) bool {
		// Servers wrap a result that is no object as {"result": ...}.
		inner, isWrapped := wrapped["result"]
		return reflect.DeepEqual(exactValue(other), value) || isWrapped && len(wrapped) == 1 && reflect.DeepEqual(exactValue(other), inner)
	}
	if !slices.ContainsFunc(c.texts, repeats) {
		c.texts = append(c.texts, text)
	}
}

// exactValue decodes JSON with its numbers as written. Other text is a string.
func exactValue(text string) (value any) {
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return text
	}
	return value
}

// quotingBody is an HTTP body, of one message or of events, whose structured results are quoted.
type quotingBody struct {
	io.Closer
	pieces *bufio.Scanner
	ready  []byte
}

func newQuotingBody(body io.ReadCloser, events bool) *quotingBody {
	pieces := bufio.NewScanner(body)
	pieces.Buffer(nil, maxMessage+1)
	pieces.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		end := 0
		if events {
			end = bytes.IndexByte(data, '\n') + 1
		}
		if end == 0 && atEnd {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		if message, ok := bytes.CutPrefix(data[:end], []byte("data:")); ok {
			return end, append([]byte("data:"), quoteStructured(message)...), nil
		}
		return end, quoteStructured(data[:end]), nil
	})
	return &quotingBody{Closer: body, pieces: pieces}
}

func (b *quotingBody) Read(p []byte) (int, error) {
	if len(b.ready) == 0 {
		if !b.pieces.Scan() {
			return 0, cmp.Or(b.pieces.Err(), io.EOF)
		}
		b.ready = b.pieces.Bytes()
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}
