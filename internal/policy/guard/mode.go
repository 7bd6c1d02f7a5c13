package guard

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is how much runs without a question.
type Mode string

// The modes, strictest first.
const (
	Plan Mode = "plan"
	Ask  Mode = "ask"
	Auto Mode = "auto"
	Full Mode = "full"
)

// Modes lists the modes, strictest first.
func Modes() []Mode { return []Mode{Plan, Ask, Auto, Full} }

// ParseMode reads a mode's name, in any letter case.
func ParseMode(name string) (Mode, error) {
	for _, mode := range Modes() {
		if strings.EqualFold(strings.TrimSpace(name), string(mode)) {
			return mode, nil
		}
	}
	return "", fmt.Errorf("unknown mode %q; use plan, ask, auto or full", name)
}

// Meaning says in one line what the mode lets through.
func (m Mode) Meaning() string {
	switch m {
	case Plan:
		return "no changes; commands run in a read-only sandbox"
	case Ask:
		return "changes in the project run; each command asks"
	case Full:
		return "everything runs, with no sandbox; the deny list still holds"
	default:
		return "changes in the project run; commands run in the sandbox, and high-risk ones ask"
	}
}

// Stricter reports whether m lets less through than other.
func (m Mode) Stricter(other Mode) bool {
	return slices.Index(Modes(), m) < slices.Index(Modes(), other)
}
