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

// Archive is a folder that holds, as plain text, what compaction took out of one
// conversation, so that the model can read and search it. A file is named after
// its content, so its path is known before it is written.
type Archive string

func (a Archive) path(text string) string {
	sum := sha256.Sum256([]byte(text))
	return filepath.Join(string(a), hex.EncodeToString(sum[:5])+".txt")
}

// Renew marks the archive as in use, which keeps it from being swept, and reports
// whether there is one.
func (a Archive) Renew() bool { return os.Chtimes(string(a), time.Time{}, time.Now()) == nil }

// PointsElsewhere reports whether an item names another folder as its archive.
func (a Archive) PointsElsewhere(item session.Item) bool {
	if !item.Masked && item.Kind != session.Summary {
		return false
	}
	text, id := textOf(item), string(filepath.Separator)+filepath.Base(string(a))
	return strings.Contains(text, id) && !strings.Contains(text, string(a))
}

// Save stores items. Each long result or message of the user's gets a file of
// its own, and the rest goes into one.
func (a Archive) Save(items []session.Item) error {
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

// textOf returns the words of a message, or the text of a result.
func textOf(item session.Item) string {
	for _, result := range llm.Blocks[llm.ToolResult](item.Message) {
		return result.Text
	}
	return item.Message.Text()
}
