package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/workspace/edit"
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
	Unsure         // the change was a command's, or the user's during the turn
	Overwrite      // the path has changed since, or is too large to keep a copy of
)

// Step is a path to bring back to another state.
type Step struct {
	Path   string
	Folder bool
	Action Action
	Risk   Risk
	// Err says why the step cannot be taken, or was not.
	Err error

	change *change
	// from and to point into change; now is what the plan found.
	from, to *state
	now      state
}

// Plan is the way to undo or redo a turn's changes.
type Plan struct {
	// Steps are sorted by path.
	Steps []*Step
	// Gap says why changes by the turn's commands are not covered, if they are not.
	Gap string

	store  *Store
	id     string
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
	r, err := s.load(id)
	if err != nil {
		return nil, err
	}
	p := &Plan{Gap: r.Gap, store: s, id: id, record: r}
	for _, c := range r.Changes {
		if c.Undone == undo {
			continue
		}
		step := &Step{Path: string(c.Path), change: c, from: &c.Before, to: &c.After}
		if undo {
			step.from, step.to = step.to, step.from
		}
		if step.now, step.Err = s.look(step.Path); step.Err != nil || !step.now.same(*step.to) {
			step.judge(undo && c.Unsure)
			p.Steps = append(p.Steps, step)
		}
	}
	return p, nil
}

func (step *Step) judge(unsure bool) {
	now, to := step.now, *step.to
	step.Action, step.Folder = Restore, to.Kind == folder
	switch {
	case to.Kind == absent:
		step.Action, step.Folder = Remove, now.Kind == folder
	case now.Kind == absent:
		step.Action = Create
	}
	unkept := now.hasContent() && (!now.hashed() || step.from.hasContent() && !step.from.hashed())
	switch {
	case step.Err != nil:
	case to.Kind == opaque || step.from.Kind == opaque && to.Kind != folder:
		step.Err = errors.New("repositories, dependency and build folders are not covered")
	case !to.restorable(), unkept && to.Kind == absent:
		step.Err = errors.New("too large or unreadable, so no copy is kept")
	case unkept || !now.same(*step.from) && step.from.Kind != opaque:
		step.Risk = Overwrite
	case unsure:
		step.Risk = Unsure
	}
}

// Apply takes the steps that have no error and that accept agrees to, and
// returns those that worked. One that fails gets its Err. What a step replaces is
// copied first, so that the opposite plan can bring it back.
func (p *Plan) Apply(accept func(*Step) bool) ([]*Step, error) {
	lock, err := p.store.hold()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// Half an undo is worse than a slow one, so it cannot be interrupted.
	r := restorer{contents: p.store.contents(context.Background()), opened: map[string]fs.FileMode{}}
	defer r.close()
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return step.Err != nil || !accept(step) })
	for _, step := range steps {
		step.Err = r.prepare(step)
	}
	// The copies must be on record before anything is replaced.
	save := func() error { return p.record.save(p.store.path("turns", filepath.Base(p.id))) }
	if err := save(); err != nil {
		return nil, err
	}
	for _, step := range slices.Backward(steps) {
		if step.Err == nil && step.now.Kind != absent && step.now.Kind != step.to.Kind {
			step.Err = r.remove(step)
		}
	}
	for _, step := range steps {
		if step.Err == nil && step.to.Kind != absent {
			step.Err = r.put(step)
		}
	}
	r.setFolderModes()
	steps = slices.DeleteFunc(steps, func(step *Step) bool { return step.Err != nil })
	for _, step := range steps {
		step.change.Undone = !step.change.Undone
	}
	return steps, save()
}

type restorer struct {
	contents
	// opened has the mode that each folder must be left with.
	opened map[string]fs.FileMode
}

// prepare makes sure that a step can be both taken and reversed.
func (r restorer) prepare(step *Step) error {
	now, err := r.look(step.Path)
	switch {
	case err != nil:
		return err
	case !now.same(step.now):
		return errors.New("it changed while you were being asked")
	case now.Kind == opaque:
		return errors.New("a pipe, socket or device is in its place")
	}
	if err := r.capture(step.Path, &now); err != nil {
		return err
	}
	if step.now.hashed() && !now.restorable() {
		return errMoving
	}
	*step.from = now
	return nil
}

// open makes a folder writable until setFolderModes.
func (r restorer) open(dir string) {
	if st, _ := lstat(dir); st.Kind == folder && st.Mode&0o700 != 0o700 && os.Chmod(dir, st.Mode|0o700) == nil {
		if _, set := r.opened[dir]; !set {
			r.opened[dir] = st.Mode
		}
	}
}

func (r restorer) setFolderModes() {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(r.opened))) {
		if st, _ := lstat(dir); st.Kind == folder {
			_ = os.Chmod(dir, r.opened[dir])
		}
	}
}

func (r restorer) remove(step *Step) error {
	if step.to.hasContent() { // do not clear the way for content that is lost
		if _, err := r.of(*step.to, string(step.change.Repo)); err != nil {
			return err
		}
	}
	r.open(filepath.Dir(step.Path))
	err := os.Remove(step.Path)
	if errors.Is(err, fs.ErrExist) {
		return errors.New("it holds other files")
	}
	return err
}

func (r restorer) put(step *Step) error {
	path, to := step.Path, *step.to
	if !direct(path) {
		return errors.New("a folder above it has become a link")
	}
	r.open(filepath.Dir(path))
	if to.Kind == folder {
		r.opened[path] = to.Mode
		return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, to.Mode|0o700))
	}
	if step.now.Kind == file && step.now.Hash == to.Hash && to.Kind == file && (step.now.Inode == to.Inode || !shared(path)) {
		return os.Chmod(path, to.Mode)
	}
	content, err := r.of(to, string(step.change.Repo))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	switch {
	case to.Kind == link:
		temp := filepath.Join(filepath.Dir(path), ".assay-"+rand.Text()+".tmp")
		if err := os.Symlink(content, temp); err != nil {
			return err
		}
		defer os.Remove(temp)
		return os.Rename(temp, path)
	// If the turn made this a name of some other file, that file must not change.
	case step.now.Kind == file && (step.now.Inode == to.Inode || !shared(path)):
		_ = os.Chmod(path, step.now.Mode|0o600) // if this was needed and failed, so will the write
		if err := edit.Put(path, content, r.RecoveryDir); err != nil {
			return err
		}
		if st, _ := lstat(path); st.Mode == to.Mode {
			return nil
		}
		return os.Chmod(path, to.Mode)
	}
	return atomicfile.Replace(path, to.Mode, func(f *os.File) error {
		_, err := f.WriteString(content)
		return err
	})
}
