package hooks

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Event names the folder under hooks/ whose executables are run.
type Event string

// The events.
const (
	SessionStart     Event = "session-start"
	UserPromptSubmit Event = "user-prompt-submit"
	Stop             Event = "stop"
	SessionEnd       Event = "session-end"
	PreToolUse       Event = "pre-tool-use"
	PostToolUse      Event = "post-tool-use"
)

var events = []string{string(SessionStart), string(UserPromptSubmit), string(Stop), string(SessionEnd), string(PreToolUse), string(PostToolUse)}

const ownTimeout = 60 * time.Second

// Hook is a program that runs at an event.
type Hook struct {
	event Event
	// name is what the user and the model are told: a path, or a command line.
	name string
	// steers says that assay waits for the hook and heeds its answer. Any other
	// hook only observes.
	steers  bool
	timeout time.Duration
	seal    Seal
	// foreign is nil for an executable in one of assay's own folders.
	foreign *foreign
}

// shortName is how a hook is named beside its output.
func (h Hook) shortName() string {
	if h.foreign != nil {
		return h.foreign.place.Event
	}
	return filepath.Base(h.name)
}

// inFolder returns the hooks in a hooks/ folder, by event and then by name.
func (r *Runner) inFolder(folder sources.File) (hooks []Hook) {
	entries, _ := os.ReadDir(folder.Path) // a folder that is not there holds no hooks
	for _, entry := range entries {
		event, dir := Event(strings.ToLower(entry.Name())), filepath.Join(folder.Path, entry.Name())
		known := slices.Contains(events, string(event))
		if stem := strings.TrimSuffix(string(event), filepath.Ext(dir)); entry.Type().IsRegular() && slices.Contains(events, stem) {
			r.warn(fmt.Sprintf("%s never runs; a hook goes in the event's folder, hooks/%s/", dir, stem))
		}
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			path := filepath.Join(dir, file.Name())
			if strings.HasPrefix(file.Name(), ".") || strings.HasSuffix(file.Name(), "~") {
				continue
			}
			if commandFor(path) == nil {
				if text, _ := textfile.Read(path); known && strings.HasPrefix(text, "#!") {
					r.warn(fmt.Sprintf("the hook %s never runs, as it is not executable; run chmod +x on it, or start its name with a dot to turn it off", path))
				}
				continue
			}
			if !known {
				r.warn(unknownEvent(dir))
				break
			}
			optsIn := strings.Contains(strings.ToLower(file.Name())+".", ".steer.") && event != SessionEnd
			hook := Hook{event: event, name: path, timeout: ownTimeout, steers: optsIn || event == PreToolUse || event == PostToolUse}
			if folder.InProject() {
				hook.seal = NewSeal(path)
			}
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func unknownEvent(dir string) string {
	name := filepath.Base(dir)
	advice := "the events are " + strings.Join(events, ", ")
	if nearest := cmp.Or(string(foreignEvents[name]), words.Nearest(name, events)); nearest != "" {
		advice = "did you mean " + nearest + "?"
	}
	return fmt.Sprintf("the hooks in %s never run, as there is no such event; %s", dir, advice)
}
