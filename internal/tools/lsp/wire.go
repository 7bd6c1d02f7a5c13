package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

// maxMessage is the limit for one message from a server.
const maxMessage = 32 << 20

// message is a request, a response or a notification of JSON-RPC.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func readMessage(from *bufio.Reader) (m message, _ error) {
	header, err := textproto.NewReader(from).ReadMIMEHeader()
	if err != nil {
		return m, err
	}
	size, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || size < 0 || size > maxMessage {
		return m, errors.New("a message has no length, or is too long")
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(from, body); err != nil {
		return m, err
	}
	return m, json.Unmarshal(body, &m)
}

func writeMessage(to io.Writer, m message) error {
	m.Version = "2.0"
	body, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(to, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	return err
}

// encode returns text as a JSON string.
func encode(text string) []byte {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return encoded
}

// uriOf returns the address of a file, as a JSON string.
func uriOf(path string) []byte {
	return encode((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

func pathOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil {
		return ""
	}
	if rest := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(rest) != "" { // file:///c:/…
		return filepath.FromSlash(strings.ToUpper(rest[:1]) + rest[1:])
	}
	return filepath.FromSlash(address.Path)
}
