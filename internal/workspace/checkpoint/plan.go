package checkpoint

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
)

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

// Final reports whether what the step replaces is too large to keep a copy of, or unreadable.
func (step *Step) Final() bool { return step.now.hasContent() && !step.now.hashed() }

// UseYours makes the step end at what the user last saved. It needs [Step.HasYours].
func (step *Step) UseYours() {
	step.change.Before, step.change.Yours = *step.change.Yours, nil
	step.setAction()
}

// Plan is the way to undo or redo a turn's changes.
type Plan struct {
	// Steps are sorted by path.
	Steps []*Step
	// Gap says why changes by the turn's commands are not covered, if they are not.
	Gap string

	store  *Store
	id     string
	undo   bool
	record *record
}

// Undo returns the plan that reverses the turn with the id. It changes nothing yet.
func (s *Store) Undo(id string) (*Plan, error) { return s.plan(id, true) }

// Redo returns the plan that reverses what was done to undo the turn.
func (s *Store) Redo(id string) (*Plan, error) { return s.plan(id, false) }

func (s *Store) load(id string) (*record, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	return loadRecord(s.path("turns", filepath.Base(id)))
}

func (s *Store) plan(id string, undo bool) (*Plan, error) {
	if err := s.settle(); err != nil {
		return nil, err
	}
	r, err := s.load(id)
	if err != nil {
		return nil, err
	}
	p := &Plan{Gap: r.Gap, store: s, id: id, undo: undo, record: r}
	present := newPresent(s)
	defer present.close()
	for _, c := range r.Changes {
		if !undo && (!c.Undone || c.OneWay) {
			continue
		}
		step := &Step{Path: string(c.Path), Git: string(c.Git), Built: c.Built, change: c, from: &c.Before, to: &c.After}
		if undo {
			step.from, step.to = step.to, step.from
		}
		step.now, err = present.look(c)
		if err == nil && (step.now.same(*step.to) || c.OneWay && !lost(*step.to, step.now)) {
			continue
		}
		p.judge(step, present, err)
		p.Steps = append(p.Steps, step)
	}
	p.judgeGit(present)
	if undo {
		p.nameUnscanned()
	}
	order.Stable(p.Steps, func(a, b *Step) int { return strings.Compare(a.Path, b.Path) })
	return p, nil
}

// present looks at paths as they are now, and reads each git folder's refs once.
type present struct {
	contents
	refs map[string]map[string]state
}

// Half an undo is worse than a slow one, so it cannot be interrupted.
func newPresent(s *Store) present {
	return present{s.contents(context.Background()), map[string]map[string]state{}}
}

func (p present) refsOf(gitDir string) map[string]state {
	if p.refs[gitDir] == nil {
		p.refs[gitDir] = readRefs(gitDir)
	}
	return p.refs[gitDir]
}

func (p present) look(c *change) (state, error) {
	if c.kind() >= ref {
		return p.refsOf(string(c.Git))[c.inGit()], nil
	}
	now, err := p.Store.look(string(c.Path))
	if err == nil && c.isIndex() {
		err = p.capture(string(c.Path), &now)
		p.describeIndexes(&now)
	}
	return now, err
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

// halfway reports whether the path is as an attempt that was cut short may have
// left it: cleared for another kind of thing, or with only its mode still wrong.
func (p *Plan) halfway(step *Step) bool {
	now, to := step.now, *step.to
	return p.record.Moving && step.change.Undone && (now.Kind == absent && step.from.Kind != to.Kind || now.Kind == to.Kind && now.Kind < opaque && now.Hash == to.Hash)
}

// changedSince reports whether someone else has changed the path since the turn, or its undo.
func (p *Plan) changedSince(step *Step) bool {
	return !step.now.same(*step.from) && step.from.Kind != opaque && !p.halfway(step) && !step.change.OneWay
}

func (p *Plan) judge(step *Step, present present, lookErr error) {
	step.setAction()
	c, now, to := step.change, step.now, *step.to
	lose := func(why string) { step.Left, step.Lost = why, true }
	unkept := step.Final()
	switch {
	case lookErr != nil:
		lose(lookErr.Error())
	case to.Kind == opaque || step.from.Kind == opaque && to.Kind != folder:
		step.Left, step.Folder = notCovered, max(to.Inode, step.from.Inode) == 0
	case !to.restorable(), unkept && to.Kind == absent:
		lose("too large or unreadable, so no copy is kept")
	case now.Kind == opaque:
		lose("a pipe, socket or device is in its place")
	case now.Kind == folder && to.Kind == folder || step.Folder && to.Kind == absent && step.from.Kind == folder:
		// Nothing is in a mode, or in a folder that can be removed.
	case unkept || p.changedSince(step):
		step.Risk = Overwrite
	case p.undo && c.Doubt && !step.Folder:
		step.Risk = Unsure
	}
	if p.undo && c.ByCommand {
		step.Risk = max(step.Risk, ByCommand)
	}
	if step.Left == "" && to.hasContent() {
		if _, err := present.of(to, string(c.Repo)); err != nil {
			lose(err.Error())
		}
	}
}

const notCovered = "dependencies and large build folders are not covered"

// nameUnscanned adds a step that is left for each folder that the scans did not
// look into, and in which something changed while a command ran.
func (p *Plan) nameUnscanned() {
	named := map[string]bool{}
	for _, step := range p.Steps {
		named[step.Path] = true
	}
	deadline := time.Now().Add(3 * time.Second)
	for _, dir := range p.record.Unscanned {
		if named[string(dir)] {
			continue
		}
		_ = filepath.WalkDir(string(dir), func(path string, _ fs.DirEntry, _ error) error {
			st, _ := lstat(path)
			why := notCovered
			if time.Now().After(deadline) {
				why = "it is not covered, and too large to check for changes"
			} else if !slices.ContainsFunc(p.record.Spans, func(sp *span) bool { return sp.writes() && sp.holds(time.Unix(0, st.changed)) }) {
				return nil
			}
			p.Steps = append(p.Steps, &Step{Path: string(dir), Folder: true, Action: Restore, Left: why})
			return fs.SkipAll
		})
	}
}
