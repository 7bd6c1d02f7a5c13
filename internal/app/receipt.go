package app

import "time"

// TurnEnded follows each turn. It holds what assay saw, not what the model says.
type TurnEnded struct {
	// Changed lists the files that the turn changed, by path.
	Changed []FileChange
	// Undoable says that /undo would put something back.
	Undoable bool
	// Checks lists the tests and builds that ran after the last change, in order.
	Checks []Check
	// Calls counts the turn's tool calls.
	Calls int
	Took  time.Duration
	// Cost is in US dollars. Priced is false when the price is unknown.
	Cost   float64
	Priced bool
}

func (TurnEnded) event() {}

// FileChange is what a turn did to one file.
type FileChange struct {
	// Path is as a person would write it.
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// By is "tool" or "command".
	By string `json:"by"`
}

// Check is a test or a build that ran, and how it ended.
type Check struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exitCode"`
	Passed   bool   `json:"passed"`
}
