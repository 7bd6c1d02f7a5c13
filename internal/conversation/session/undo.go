package session

import (
	"cmp"
	"slices"

	"github.com/assay-agent/assay/llm"
)

// jump is what an undo or a redo adds to the state of the entry that it goes on from.
type jump struct {
	// Undone is the turn that an undo took back, ready for its redo.
	Undone *Turn `json:"undone,omitempty"`
	// The rest is as in [State], and does not go back.
	Model   llm.Origin `json:"model,omitzero"`
	Private bool       `json:"private,omitempty"`
	Usage   llm.Usage  `json:"usage"`
	Cost    float64    `json:"cost"`
}

func (j *jump) apply(s *State) {
	s.Model, s.Private, s.Usage, s.Cost = j.Model, j.Private, j.Usage, j.Cost
	if j.Undone == nil {
		return
	}
	// The redo of this turn returns to a state that knows the next one.
	s.Undone = []Turn{*j.Undone}
	// A turn from before a clear goes back only to the clear, which still has it.
	if at := slices.IndexFunc(s.Turns, func(t Turn) bool { return t.Checkpoint != "" && t.Checkpoint == j.Undone.Checkpoint }); at >= 0 {
		s.Turns = s.Turns[:at]
	}
}

// Clear empties the context and keeps the setup. The turns that changed files can
// still be undone, which brings no message back.
func (s *Session) Clear() error {
	state := State{Setup: s.Setup, Model: s.Model, Private: s.Private, Usage: s.Usage, Cost: s.Cost}
	for _, turn := range s.Turns {
		if turn.Checkpoint != "" {
			turn.Back = s.last.Seq + 1
			state.Turns = append(state.Turns, turn)
		}
	}
	return s.append(entry{Type: clearEntry, State: &state, trailer: trailer{From: new(int)}})
}

// Undo steps back to before the last of [State.Turns], which must exist.
func (s *Session) Undo() error {
	turn := s.Turns[len(s.Turns)-1]
	from := turn.Back
	turn.Back = s.last.Seq
	return s.jumpTo(undoEntry, from, &turn)
}

// Redo reverses the last undo; [State.Undone] must not be empty.
func (s *Session) Redo() error { return s.jumpTo(redoEntry, s.Undone[len(s.Undone)-1].Back, nil) }

func (s *Session) jumpTo(why entryType, from int, undone *Turn) error {
	state, _, err := s.stateAt(from)
	if err != nil {
		return err
	}
	j := &jump{Undone: undone, Model: s.Model, Private: s.Private, Usage: s.Usage, Cost: s.Cost}
	if err := s.append(entry{Type: why, Jump: j, trailer: trailer{From: &from}}); err != nil {
		return err
	}
	j.apply(&state)
	s.State = state
	return nil
}

// PromptOf returns what the user typed to start a turn, or else its title.
func (s *Session) PromptOf(turn Turn) string {
	for line, err := range linesBackward(s.file, s.size) {
		t, ok := trailerOf(line)
		if err != nil || ok && t.Seq <= turn.Back {
			break
		}
		if t.Seq != turn.Back+1 {
			continue
		}
		if e, ok := decode(line); ok && e.Item != nil && e.Item.Kind == Prompt && titleOf(*e.Item) == turn.Title {
			return cmp.Or(e.Item.Typed, e.Item.Message.Text())
		}
	}
	return turn.Title
}
