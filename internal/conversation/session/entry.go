// Package session keeps conversations as append-only transcripts.
//
// A transcript is a file of JSON lines. The first is a header with the format
// version; each other line is an entry that changes the [State] in one way:
//
//	{"type":"session","version":2,"id":…,"cwd":…,"created":…,"title":…}
//	{"type":"setup","setup":{…},…}       the system prompt
//	{"type":"message","item":{…},…}      a prompt, reply, result or note
//	{"type":"usage","spent":{…},…}       a request that added no message
//	{"type":"checkpoint","checkpoint":…} the files that the last turn changed
//	{"type":"compaction","state":{…},…}  also "clear"
//	{"type":"undo","jump":{…},…,"from":…} also "redo": go on from an earlier entry
//
// A compaction holds the whole state, so a transcript is read from its end back
// to the latest of them, and opens as quickly at any length. Each entry
// ends with its number and the count of messages so far, which a reader can
// take from the line without decoding the rest.
package session

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/assay-agent/assay/llm"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 2

type header struct {
	Type    string    `json:"type"`
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Cwd     string    `json:"cwd"`
	Created time.Time `json:"created"`
	Title   string    `json:"title"`
}

type entryType string

const (
	headerType = "session"

	setupEntry      entryType = "setup"
	messageEntry    entryType = "message"
	usageEntry      entryType = "usage"
	checkpointEntry entryType = "checkpoint"
	compactionEntry entryType = "compaction"
	clearEntry      entryType = "clear"
	undoEntry       entryType = "undo"
	redoEntry       entryType = "redo"
)

type entry struct {
	Type       entryType `json:"type"`
	Time       time.Time `json:"time"`
	Setup      *Setup    `json:"setup,omitempty"`
	Item       *Item     `json:"item,omitempty"`
	Spent      *Spent    `json:"spent,omitempty"`
	Checkpoint string    `json:"checkpoint,omitempty"`
	State      *State    `json:"state,omitempty"`
	Jump       *jump     `json:"jump,omitempty"`
	trailer
}

type trailer struct {
	Seq      int `json:"seq"`
	Messages int `json:"messages"`
	// From is the entry that the conversation goes on from, when that is not
	// the one before.
	From *int `json:"from,omitempty"`
}

// trailerOf reads the trailer from the end of a line.
func trailerOf(line []byte) (t trailer, ok bool) {
	at := bytes.LastIndex(line, []byte(`,"seq":`))
	return t, at >= 0 && json.Unmarshal(append([]byte("{"), line[at+1:]...), &t) == nil
}

func isType(line []byte, t entryType) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"`+t+`"`))
}

// Spent is what one request cost.
type Spent struct {
	Model llm.Origin `json:"model"`
	Usage llm.Usage  `json:"usage"`
	Cost  float64    `json:"cost"`
	// Private says that the server was not a cloud vendor's own.
	Private bool `json:"private,omitempty"`
}
