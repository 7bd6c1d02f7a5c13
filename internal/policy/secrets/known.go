package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/listing"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

// recheck is how long redacting goes on without a look for changed files.
const recheck = 100 * time.Millisecond

// mask is a text that holds a secret, and what takes its place.
type mask struct{ text, masked string }

// known keeps track of the secrets in the environment and in files. A value that was
// once a secret stays one, since an old key may well still work.
type known struct {
	mu       sync.Mutex
	roots    []string
	folders  listing.Cache
	searched bool
	checked  time.Time
	// variables are those that have yet to be looked at.
	variables []string
	// files holds those being watched, with the time of change that each had when it was read.
	files map[string]time.Time
	// inOutput holds every mask, and everywhere those that apply beyond a command's
	// output. They grow or are replaced, and are never changed in place.
	inOutput, everywhere []mask
	learnt               map[mask]bool
}

// Watch makes the secrets in the files of these folders known, now and whenever the
// files change. It reads nothing until there is text to redact.
func (r *Redactor) Watch(folders ...string) {
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.roots = append(k.roots, folders...)
	k.checked, k.searched = time.Time{}, false
}

// WatchFiles does the same for files of settings outside the project that commands
// may read, whatever they are called. It reads them at once.
func (r *Redactor) WatchFiles(paths ...string) {
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, path := range paths {
		k.look(path)
	}
}

// Folders returns the listings that the search for secret files keeps, so that other
// searches of the project need not read the folders again.
func (r *Redactor) Folders() *listing.Cache { return &r.known.folders }

// ListFolders fills those listings, so that the first command need not wait for them.
func (r *Redactor) ListFolders() {
	k := &r.known
	k.mu.Lock()
	roots, searched := k.roots, k.searched
	k.mu.Unlock()
	if !searched {
		for range k.folders.Walk(roots, listing.FirstWalk) {
			continue // to walk is all the work
		}
	}
}

func (k *known) masks() (everywhere, inOutput []mask) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.learnVariables()
	if time.Since(k.checked) > recheck {
		k.search(k.roots, len(k.roots))
		k.refresh()
	}
	return k.everywhere, k.inOutput
}

// BeforeProgram reads the secret files that a program in the project could load,
// move or print.
func (r *Redactor) BeforeProgram() {
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.refresh()
	if k.searched {
		k.search(k.roots, listing.LaterWalks)
	} else {
		k.search(k.roots, listing.FirstWalk)
	}
	k.searched = true
}

// BeforeCommand is [Redactor.BeforeProgram], and also reads the secret files that a
// command names, or that lie where it runs.
func (r *Redactor) BeforeCommand(d dirs.Dirs, script *cmdrule.Script) {
	r.BeforeProgram()
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, dir := range script.Dirs() {
		k.search([]string{d.Abs(dir)}, 1)
	}
	for _, path := range script.Paths(func(word string) bool { return strings.ContainsAny(word, "*?") || maybeSecret(filepath.Base(word)) }) {
		k.search([]string{filepath.Dir(d.Abs(path))}, 1)
	}
}

func (k *known) search(roots []string, limit int) {
	for dir, entries := range k.folders.Walk(roots, limit) {
		for _, entry := range entries {
			if entry.IsDir() || !maybeSecret(entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if _, watched := k.files[path]; !watched {
				k.look(path)
			}
		}
	}
}

func (k *known) refresh() {
	k.checked = time.Now()
	for path := range k.files {
		k.look(path)
	}
}

// look reads a file, unless it is as it was.
func (k *known) look(path string) {
	info, err := os.Stat(path)
	if err != nil || info.ModTime().Equal(k.files[path]) {
		return
	}
	if k.files == nil {
		k.files = map[string]time.Time{}
	}
	k.files[path] = time.Time{}
	if listing.Settled(info.ModTime()) {
		k.files[path] = info.ModTime()
	}
	k.learn(secretsOf(path))
}

func (k *known) learn(found []secret) {
	if k.learnt == nil {
		k.learnt = map[mask]bool{}
	}
	for _, s := range found {
		m, grade := mask{s.value, Placeholder}, gradeOf(s.value)
		// Projects often use their own name as a password for development.
		if grade == ordinary || grade == unusual && slices.ContainsFunc(k.roots, func(root string) bool { return strings.Contains(root, s.value) }) {
			if s.before == "" {
				continue
			}
			m = mask{s.before + s.value + s.after, s.before + Placeholder + s.after}
		}
		if grade == standIn || k.learnt[m] {
			continue
		}
		k.learnt[m] = true
		k.inOutput = append(k.inOutput, m)
		if grade == distinct {
			k.everywhere = append(k.everywhere, m)
		}
	}
}

// Reveal lets file tools show the secrets of a file that the model may read.
func (r *Redactor) Reveal(path string) {
	r.Disclose(textOf(path))
	found := secretsOf(path)
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.learnVariables()
	k.learn(found)
	k.everywhere = slices.DeleteFunc(slices.Clone(k.everywhere), func(m mask) bool {
		return slices.ContainsFunc(found, func(s secret) bool { return s.value == m.text })
	})
}
