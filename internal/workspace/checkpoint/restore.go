package checkpoint

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/git/gitindex"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// ErrUnfinished is the error of a plan in which a step has failed. Planning and
// applying again goes on from there.
var ErrUnfinished = errors.New("not all could be put back")

// Apply takes the steps that are not left. What a step replaces is copied first,
// so that the opposite plan can bring it back. Unless all can be, nothing is changed.
func (p *Plan) Apply() error {
	lock, err := p.parts.dir.hold()
	if err != nil {
		return err
	}
	defer lock.Close()
	r := restorer{present: newPresent(p.parts), plan: p, opened: map[string]fs.FileMode{}}
	defer r.close()
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return step.Left != "" })
	unfinished := func() error {
		if slices.ContainsFunc(steps, func(step *Step) bool { return step.Err != nil }) {
			return ErrUnfinished
		}
		return nil
	}
	var files []*Step
	for _, step := range steps {
		step.Err = r.prepare(step)
		if step.change != nil && step.change.kind() < ref {
			files = append(files, step)
		}
	}
	repos := r.prepareRepositories(steps)
	if err := unfinished(); err != nil {
		return err
	}
	if p.record.Moving {
		p.removeLeftovers()
	}
	// The copies must be on record before anything is replaced.
	for _, step := range steps {
		if step.change != nil {
			step.change.Undone = true
		}
	}
	if err := p.save(true); err != nil {
		return err
	}

	// Git's state comes between: a repository that goes needs its refs gone first,
	// and one that comes needs its folder.
	for _, repo := range repos {
		if repo.goes() {
			repo.restore()
		}
	}
	for _, step := range slices.Backward(files) {
		if step.Err == nil && step.now.Kind != absent && step.now.Kind != step.to.Kind {
			step.Err = r.remove(step)
		}
	}
	for _, step := range files {
		if step.Err == nil && step.Left == "" && step.to.Kind != absent {
			step.Err = r.put(step)
		}
	}
	// A stash is not dropped, nor a commit, while the files that it holds are not back.
	for _, repo := range repos {
		if !repo.goes() && unfinished() == nil {
			repo.restore()
		}
	}
	r.setFolderModes()
	if err := unfinished(); err != nil {
		return err
	}
	for _, c := range p.record.Changes {
		c.Undone = c.Undone && p.undo
	}
	return p.save(false)
}

func (p *Plan) save(moving bool) error {
	p.record.Moving = moving
	return p.parts.dir.saveTurn(p.id, p.record)
}

// removeLeftovers removes the files that an attempt was writing when it was killed.
func (p *Plan) removeLeftovers() {
	dirs := map[string]bool{}
	for _, c := range p.record.Changes {
		dirs[filepath.Dir(string(c.Path))] = true
	}
	for dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); isTemp(entry.Name()) && direct(path) {
				_ = os.Remove(path)
			}
		}
	}
}

type restorer struct {
	present
	plan *Plan
	// opened has the mode that each folder must be left with.
	opened map[string]fs.FileMode
}

// prepare makes sure that a step can be both taken and reversed.
func (r restorer) prepare(step *Step) error {
	if step.change == nil {
		return nil
	}
	lockable := step.Path
	if step.change.inTable() {
		lockable = filepath.Join(step.Git, git.TableList)
	}
	now, err := r.look(step.change)
	switch {
	case err != nil:
		return err
	case !now.same(step.now):
		return errors.New("it changed while you were being asked")
	case step.Git != "" && fspath.Exists(lockable+".lock"):
		return git.Writable(lockable)
	case r.plan.halfway(step):
		return nil
	}
	if err := r.copies.capture(step.Path, &now); err != nil {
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
	r.open(filepath.Dir(step.Path))
	err := os.Remove(step.Path)
	if errors.Is(err, fs.ErrExist) {
		step.Left, step.Lost = "it holds other files", step.to.Kind != absent
		return nil
	}
	return err
}

func (r restorer) put(step *Step) error {
	path, to := step.Path, *step.to
	if !direct(path) {
		step.Left, step.Lost = "a folder above it has become a link", true
		return nil
	}
	r.open(filepath.Dir(path))
	dir := filepath.Dir(path)
	if to.Kind == folder {
		dir = path
	}
	if err := os.MkdirAll(dir, 0o777); errors.Is(err, syscall.ENOTDIR) {
		step.Left, step.Lost = "a folder above it has become a file", true
		return nil
	} else if err != nil {
		return err
	}
	if to.Kind == folder {
		r.opened[path] = to.Mode
		return os.Chmod(path, to.Mode|0o700)
	}
	if step.now.Kind == file && step.now.Hash == to.Hash && to.Kind == file && (step.now.Inode == to.Inode || !step.now.shared) {
		return os.Chmod(path, to.Mode)
	}
	content, err := r.of(to, string(step.change.Repo))
	if err != nil {
		return err
	}
	switch {
	case step.change.isIndex():
		return atomicfile.Replace(path, to.Mode, func(f *os.File) error {
			_, err := f.WriteString(content)
			if index, parseErr := gitindex.Parse([]byte(content), step.Git); err == nil && parseErr == nil {
				err = os.Chtimes(f.Name(), time.Time{}, index.Newest())
			}
			return err
		})
	case to.Kind == link:
		temp := tempBeside(path)
		if err := os.Symlink(content, temp); err != nil {
			return err
		}
		defer os.Remove(temp)
		return os.Rename(temp, path)
	// If the turn made this a name of some other file, that file must not change.
	case step.now.Kind == file && (step.now.Inode == to.Inode || !step.now.shared):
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
