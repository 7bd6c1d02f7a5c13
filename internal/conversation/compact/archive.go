package compact

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// archiveAge is how long the archive of a session that nobody uses is kept. The
// transcript can make it again.
const archiveAge = 7 * 24 * time.Hour

// Archive is a folder that holds, as plain text, what compaction took out of one
// conversation, so that the model can read and search it. A file is named after
// its content, so its path is known before it is written.
type Archive string

func (a Archive) path(text string) string {
	sum := sha256.Sum256([]byte(text))
	return filepath.Join(string(a), hex.EncodeToString(sum[:5])+".txt")
}

// Missing reports whether there is no archive on the disk.
func (a Archive) Missing() bool {
	_, err := os.Stat(string(a))
	return err != nil
}

// Save stores items. Each long result or message of the user's gets a file of
// its own, and the rest goes into one.
func (a Archive) Save(items []session.Item) error {
	if a.Missing() {
		a.pruneNeighbours()
	}
	if err := os.MkdirAll(string(a), 0o700); err != nil {
		return err
	}
	var rest strings.Builder
	for _, item := range items {
		switch text := textOf(item); {
		case item.Masked, item.Kind == session.Summary, item.Kind == session.News:
		case maskable(item), isUsers(item) && Size(item) > shortMessage:
			if err := a.write(text); err != nil {
				return err
			}
		default:
			rest.WriteString(recordOf(item, math.MaxInt))
		}
	}
	return a.write(rest.String())
}

func (a Archive) write(text string) error {
	if text == "" {
		return nil
	}
	return os.WriteFile(a.path(text), []byte(text), 0o600)
}

func (a Archive) pruneNeighbours() {
	parent := filepath.Dir(string(a))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && time.Since(info.ModTime()) > archiveAge {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // the next archive tries again
		}
	}
}

// textOf returns the words of a message, or the text of a result.
func textOf(item session.Item) string {
	for _, result := range llm.Blocks[llm.ToolResult](item.Message) {
		return result.Text
	}
	return item.Message.Text()
}
