package sandbox

import "strings"

// assay and a helper share one socket. For each request assay sends over it one
// end of a new socket pair, and for a command its input and outputs too. The request
// and its reply then travel as JSON on that pair. When the shared socket
// closes, however assay has ended, the helper ends its processes and exits.

// The helper's argv: its name, and whether it has namespaces of its own.
const (
	helperName   = "sandbox-helper"
	isolatedFlag = "isolated"
	controlFD    = 3
)

// request has one of its fields set.
type request struct {
	Build   *buildRequest `json:",omitempty"`
	Run     *runRequest   `json:",omitempty"`
	Stop    int           `json:",omitempty"` // the ID of a command
	Publish bool          `json:",omitempty"`
}

// cellKey picks a cell. A checkout has one of its own, so that jobs keep their locks.
type cellKey struct {
	Profile  Profile
	Checkout bool
}

// buildRequest makes the cell that runs such commands from now on.
type buildRequest struct {
	Cell   cellKey
	Layout layout
}

// runRequest is answered when the command has exited.
type runRequest struct {
	ID      int
	Profile Profile
	// The lists are joined by NULs. They need not be UTF-8, as JSON strings must.
	Args, Plain, Env, Dir []byte
	Paths                 guarded
	// Refresh says that the real caches may have changed below their overlays.
	Refresh bool
}

func pack(list []string) []byte { return []byte(strings.Join(list, "\x00")) }

func unpack(packed []byte) []string { return strings.Split(string(packed), "\x00") }

type reply struct {
	Error       string       `json:",omitempty"`
	Code        int          `json:",omitempty"`
	Others      bool         `json:",omitempty"`
	NoRoute     bool         `json:",omitempty"`
	GitSettings []GitSetting `json:",omitempty"`
	// Made are the names of [layout.Watched] that a command has given to something.
	Made []string `json:",omitempty"`
	// Supervised says that a new cell has a [supervisor].
	Supervised bool `json:",omitempty"`
	// Ports are those refused to a command, or those published.
	Ports []int `json:",omitempty"`
	// Uppers has the private layer of each folder that has an overlay.
	Uppers map[string]string `json:",omitempty"`
}
