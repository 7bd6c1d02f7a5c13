package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/base/markup"
)

// export is /export.
func (s sessionCommands) export(_ context.Context, path string) error {
	history, err := s.relay.replay(s.current.Session, math.MaxInt)
	if err != nil {
		return err
	}
	if path == "" {
		// An earlier export is replaced, and not written through: a command may have left a link.
		path = "assay-" + s.current.Session.ID + ".md"
		_ = os.Remove(s.config.dirs.Abs(path))
	}
	path = s.config.dirs.Abs(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(markdown(s.current.Session.ID, history))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.console.inform("exported to " + path)
	return nil
}

func markdown(id string, history []Event) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Session %s\n", id)
	for _, event := range history {
		switch event := event.(type) {
		case UserMessage:
			fmt.Fprintf(&text, "\n## User\n\n%s\n", event.Text)
		case Reply:
			if event.Text != "" {
				fmt.Fprintf(&text, "\n## Assistant\n\n%s\n", event.Text)
			}
		case ToolFinished:
			fmt.Fprintf(&text, "\n%s\n", markup.Fence(event.Call.Tool+" "+event.Call.Subject+"\n\n"+cmp.Or(event.Diff, event.Text), ""))
		}
	}
	return text.String()
}
