package checkpoint

// Action is what a step does to its path.
type Action string

// The actions.
const (
	Restore Action = "restore"
	Create  Action = "create"
	Remove  Action = "remove"
)

// Risk says whether a step could take away the user's own work.
type Risk int

// The risks, least first.
const (
	None      Risk = iota
	ByCommand      // it changed while a command ran
	Unsure         // it changed while a job ran, or the user changed it during the turn too
	Overwrite      // it has changed since, or is too large to keep a copy of
)

// Step is a path to bring back to another state.
type Step struct {
	Path   string
	Folder bool
	Action Action
	Risk   Risk
	// Git is the git folder that the step belongs to, if any. Name then says what it
	// restores, as in "branch main", unless that is only git's bookkeeping.
	Git, Name string
	// Built says that the path is in a build folder that git ignores.
	Built bool
	// Left says why the step is not taken. The caller may set it too.
	Left string
	// Lost says that it is left because it cannot be taken.
	Lost bool
	// Err says why the step failed.
	Err error

	// change is nil for the step that only gives a repository its objects back.
	change *change
	// from and to point into change; now is what the plan found.
	from, to *state
	now      state
}

// HasYours reports whether the user saved the file between two of the turn's changes.
func (step *Step) HasYours() bool {
	c := step.change
	return c != nil && step.to == &c.Before && c.Yours != nil && c.Yours.restorable()
}

// ByCommand reports whether a command had a part in the change, whatever the risk.
func (step *Step) ByCommand() bool { return step.change != nil && step.change.ByCommand }

// Final reports whether what the step replaces is too large to keep a copy of, or unreadable.
func (step *Step) Final() bool { return step.now.hasContent() && !step.now.hashed() }

// UseYours makes the step end at what the user last saved. It needs [Step.HasYours].
func (step *Step) UseYours() {
	step.change.Before, step.change.Yours = *step.change.Yours, nil
	step.setAction()
}

func (step *Step) setAction() {
	step.Action, step.Folder = Restore, step.to.Kind == folder
	switch {
	case step.to.Kind == absent:
		step.Action, step.Folder = Remove, step.now.Kind == folder
	case step.now.Kind == absent:
		step.Action = Create
	}
}
