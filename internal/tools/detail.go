package tools

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// Detail holds the facts of a result, for the host. It is stored in the transcript.
type Detail struct {
	// Note describes the result in a few words.
	Note string `json:"note,omitempty"`
	// Path is the absolute path of the file that was read or changed, and Line
	// the place in it.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Diff is the change as a unified diff.
	Diff string `json:"diff,omitempty"`
	// Shown lists the lines that the model knows from the call, failed or not.
	Shown []edit.Shown `json:"shown,omitempty"`
	// Command is set if the call ran or followed a command.
	Command *Outcome `json:"command,omitempty"`
	// Changed names the files that a command changed, as a person would write them.
	Changed []string `json:"changed,omitempty"`
}

// Summary implements agent.Detail.
func (d Detail) Summary() string { return d.Note }

// UnmarshalJSON also reads the details that hold a command's outcome only in their note.
func (d *Detail) UnmarshalJSON(data []byte) error {
	type fields Detail
	if err := json.Unmarshal(data, (*fields)(d)); err != nil {
		return err
	}
	if d.Command == nil && d.Path == "" {
		d.Command = outcomeInNote(d.Note)
	}
	return nil
}

// State says how a command ended, or that it has not.
type State string

// The states of a command.
const (
	Exited      State = ""
	Running     State = "running"
	TimedOut    State = "timed_out"
	Interrupted State = "interrupted"
)

// Outcome is what became of a command. The zero value is a plain success.
type Outcome struct {
	State State `json:"state,omitempty"`
	// Exit is the exit code, unless the command is still running.
	Exit int `json:"exit,omitempty"`
	// Job is the job that has more output to give, or else zero.
	Job int `json:"job,omitempty"`
	// Piped names what failed inside a pipe, as in "go test: 1".
	Piped string `json:"piped,omitempty"`
	// Blocked says that the sandbox was in the command's way.
	Blocked bool `json:"blocked,omitempty"`
}

// OutcomeOf returns the facts of a shell's result.
func OutcomeOf(r shell.Result) *Outcome {
	states := map[shell.State]State{shell.Running: Running, shell.TimedOut: TimedOut, shell.Stopped: Interrupted}
	return &Outcome{State: states[r.State], Exit: r.Code, Job: r.Job, Piped: strings.Join(r.Piped, ", ")}
}

// Output returns a result's text without the line that gives the exit code.
func (o Outcome) Output(text string) string { return strings.TrimSuffix(text, o.exitLine()) }

func (o Outcome) exitLine() string {
	if o.Piped != "" {
		return fmt.Sprintf("exitcode=%d (%s)", o.Exit, o.Piped)
	}
	return fmt.Sprintf("exitcode=%d", o.Exit)
}

// ending returns the last lines of a command's result.
func (o Outcome) ending() string {
	switch {
	case o.State == Running:
		return fmt.Sprintf("[running as job %d]", o.Job)
	case o.State == TimedOut:
		return "[timed out and was ended; raise timeout, or set background]\n" + o.exitLine()
	case o.State == Interrupted:
		return "[interrupted]\n" + o.exitLine()
	case o.Job != 0:
		return fmt.Sprintf("[left a process running, as job %d]\n%s", o.Job, o.exitLine())
	}
	return o.exitLine()
}

var endingToNote = strings.NewReplacer("[", "", "]", "", "\n", "; ")

// note returns the ending on one line.
func (o Outcome) note() string {
	note := endingToNote.Replace(o.ending())
	if o.Blocked {
		note += "; blocked by the sandbox"
	}
	return note
}

// outcomeInNote reads a stored note of a command. For any other, it returns nil.
func outcomeInNote(note string) *Outcome {
	number := func(label string) (n int, found bool) {
		_, rest, _ := strings.Cut(note, label)
		_, err := fmt.Sscanf(rest, "%d", &n)
		return n, err == nil
	}
	exit, ended := number("exitcode=")
	job, hasJob := number("as job ")
	o := &Outcome{Exit: exit, Job: job, Blocked: strings.HasSuffix(note, "blocked by the sandbox")}
	switch {
	case !ended && !hasJob:
		return nil
	case !ended:
		o.State = Running
	case strings.HasPrefix(note, "timed out"):
		o.State = TimedOut
	case strings.HasPrefix(note, "interrupted"):
		o.State = Interrupted
	}
	return o
}
