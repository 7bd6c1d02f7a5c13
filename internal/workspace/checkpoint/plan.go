package checkpoint

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
)

// Plan is the way to undo or redo a turn's changes.
type Plan struct {
	// Steps are sorted by path.
	Steps []*Step
	// Gap says why changes by the turn's commands are not covered, if they are not.
	Gap string

	parts  *parts
	id     string
	undo   bool
	record *record
}

// Undo returns the plan that reverses the turn with the id. It changes nothing yet.
func (s *Store) Undo(id string) (*Plan, error) { return s.plan(id, true) }

// Redo returns the plan that reverses what was done to undo the turn.
func (s *Store) Redo(id string) (*Plan, error) { return s.plan(id, false) }

func (s *Store) plan(id string, undo bool) (*Plan, error) {
	if err := s.settle(); err != nil {
		return nil, err
	}
	r, err := s.dir.loadTurn(id)
	if err != nil {
		return nil, err
	}
	p := &Plan{Gap: r.Gap, parts: &s.parts, id: id, undo: undo, record: r}
	present := newPresent(p.parts)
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

func newPresent(p *parts) present {
	return present{p.contents(), map[string]map[string]state{}}
}

func (p present) refsOf(gitDir string) map[string]state {
	if p.refs[gitDir] == nil {
		p.refs[gitDir] = readRefs(gitDir)
	}
	return p.refs[gitDir]
}

func (p present) look(c *change) (state, error) {
	if c.kind() >= ref {
		return p.refsOf(string(c.Git))[c.inGitDir()], nil
	}
	now, err := look(string(c.Path))
	if err == nil && c.isIndex() {
		err = p.copies.capture(string(c.Path), &now)
		p.copies.describeIndexes(c.Git, &now)
	}
	return now, err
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
			} else if !slices.ContainsFunc(p.record.Spans, func(sp *span) bool { return sp.wroteAt(time.Unix(0, st.changed)) }) {
				return nil
			}
			p.Steps = append(p.Steps, &Step{Path: string(dir), Folder: true, Action: Restore, Left: why})
			return fs.SkipAll
		})
	}
}
