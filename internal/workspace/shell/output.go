package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/workspace/shell/fold"
)

const (
	defaultMaxOutput = 50 << 10
	// longLine is where a line is passed on without waiting for its end.
	longLine = 64 << 10
	// longSecret is how much of such a line is held back, so that a secret is
	// not cut in two before it has been redacted.
	longSecret = 4 << 10
	// floodKeep is how much of the end of a flood is kept.
	floodKeep = 256 << 10
	// The size of the live tail.
	tailLines, tailBytes = 10, 2 << 10
	// maxFolded is the size of the largest output that is folded.
	maxFolded = 4 << 20
)

// output turns what a command prints into text: it cleans and redacts whole
// lines, saves them, and keeps an excerpt. Past [maxSaved] the output is a
// flood, of which only the end is looked at, so that reading costs no more than
// a copy.
type output struct {
	// changed gets a value when there is new output.
	changed chan struct{}
	redact  func(string) string
	pipes   pipes
	// foldFor is the command line, if its output is to be folded.
	foldFor string

	mu      sync.Mutex
	written time.Time // when output last came
	partial []byte    // the line that has not ended yet
	work    int       // bytes handled since the last take
	flood   []byte
	dropped int64 // bytes of the flood that were never looked at
	repeats repeats
	excerpt excerpt
	saved   savedOutput
	// whole is the text since the last take, as long as it may be folded.
	whole []byte
	// piped holds the failures inside pipes since the last take.
	piped []string
}

func newOutput(limit int, dir string, redact func(string) string) *output {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	limit = cmp.Or(limit, defaultMaxOutput)
	return &output{
		changed: make(chan struct{}, 1), redact: redact,
		excerpt: excerpt{limit: limit}, saved: savedOutput{dir: dir, threshold: limit},
	}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written = time.Now()
	if o.work < maxSaved {
		o.work += len(p)
		o.split(p)
	} else {
		o.flood = append(o.flood, p...)
	}
	if len(o.flood) > 4*floodKeep {
		excess := len(o.flood) - floodKeep
		o.dropped += int64(excess)
		o.flood = append(o.flood[:0], o.flood[excess:]...)
	}
	select {
	case o.changed <- struct{}{}:
	default:
	}
	return len(p), nil
}

// split passes on the lines that p completes.
func (o *output) split(p []byte) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		o.emit(o.repeats.fold(o.text(append(o.partial, p[:end]...))))
		o.partial = o.partial[:0]
	}
	o.partial = append(o.partial, p[end:]...)
	if len(o.partial) > longLine {
		// The very end may be half a character or half an escape sequence.
		raw := runeStart(string(o.partial), len(o.partial)-64)
		text := o.text(o.partial[:raw])
		held := runeStart(text, max(len(text)-longSecret, 0))
		if held > 0 {
			o.emit(o.repeats.end() + text[:held])
		}
		o.partial = append([]byte(text[held:]), o.partial[raw:]...)
	}
}

func (o *output) text(raw []byte) string {
	text, failures := o.pipes.extract(string(raw))
	for _, failure := range failures {
		if !slices.Contains(o.piped, failure) { // an unfinished line is looked at more than once
			o.piped = append(o.piped, failure)
		}
	}
	return o.redact(clean(text))
}

func (o *output) emit(text string) {
	o.saved.write(text)
	o.excerpt.add(text)
	if o.foldFor != "" && len(o.whole) <= maxFolded {
		o.whole = append(o.whole, text...)
	}
}

// endFlood handles what was kept of a flood.
func (o *output) endFlood() {
	flood := o.flood
	if o.dropped > 0 {
		kept := afterCut(flood)
		skipped := o.dropped + int64(len(o.partial)+len(flood)-len(kept))
		o.emit(o.repeats.end() + fmt.Sprintf("\n[%d MiB of output cut here and not saved]\n", skipped>>20))
		o.excerpt.lost = skipped
		o.partial, flood = nil, kept
	}
	o.split(flood)
	o.flood, o.dropped, o.work = nil, 0, 0
}

// afterCut drops the start of raw, which was cut at no particular place and
// could hold the second half of a secret.
func afterCut(raw []byte) []byte {
	start := min(longSecret, len(raw))
	return raw[start+bytes.IndexByte(raw[start:min(2*start, len(raw))], '\n')+1:]
}

// unfinished returns the line that is still being printed. A long last word is
// left out: it could be the first half of a secret.
func (o *output) unfinished(raw []byte) string {
	text := o.text(raw)
	if word := strings.LastIndexAny(text, " \t\n") + 1; len(text)-word >= 8 {
		return text[:word]
	}
	return text
}

// close says that nothing more will be written.
func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endFlood()
	o.emit(o.repeats.end() + o.text(o.partial))
	o.partial = nil
	o.saved.close()
}

// take returns the text, and the failures inside pipes, since the last take.
func (o *output) take(failed bool) (text string, piped []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endFlood()
	o.emit(o.repeats.end())
	unfinished := lastBytes(o.unfinished(o.partial), tailBytes)
	text = o.excerpt.take(o.saved.where(), unfinished)
	text, piped = cmp.Or(o.folded(failed || o.piped != nil, unfinished), text), o.piped
	o.whole, o.piped = nil, nil
	return text, piped
}

// folded returns the text without its noise, or "" if it is to stay as it is.
func (o *output) folded(failed bool, unfinished string) string {
	if len(o.whole) < fold.Least || len(o.whole) > maxFolded {
		return ""
	}
	run, foldable := workOf(o.foldFor)
	if !foldable {
		return ""
	}
	run.Failed = failed
	text, gone := fold.Output(string(o.whole), run)
	if gone == "" || !o.saved.force() {
		return ""
	}
	note := fmt.Sprintf("[folded: %s; the whole is in %s]\n", gone, o.saved.file.Name())
	short := excerpt{limit: o.excerpt.limit - len(note), unnumbered: true}
	short.add(text)
	return note + short.take("see the whole", unfinished)
}

// last returns the last few lines.
func (o *output) last() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var text string
	if len(o.flood) > 4*longSecret {
		text = o.unfinished(afterCut(o.flood[len(o.flood)-4*longSecret:]))
	} else {
		text = o.excerpt.last(tailBytes) + o.unfinished(o.partial)
	}
	lines := strings.Split(strings.TrimRight(lastBytes(text, tailBytes), "\n"), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
