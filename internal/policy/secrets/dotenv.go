package secrets

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
)

const (
	// maxFolders bounds the one search for .env files, nearest the root first.
	maxFolders = 256
	// recheck is how long redacting goes on without a look for changed files.
	recheck = 100 * time.Millisecond
)

// dotenv keeps track of the secrets in the project's .env files. A value that
// was once a secret stays one, since an old key may well still work.
type dotenv struct {
	mu       sync.Mutex
	roots    []string
	searched bool
	checked  time.Time
	// seen holds the files and folders being watched, with the time of change
	// that each had when it was read.
	seen map[string]time.Time
	// all holds every secret; distinct those to hide beyond a command's output.
	// Both are replaced, never changed in place.
	all, distinct []string
	isKnown       map[string]bool
}

// Watch makes the secrets in the .env files of these folders known, now and
// whenever the files change. It reads nothing until there is text to redact.
func (r *Redactor) Watch(folders ...string) {
	e := &r.dotenv
	e.mu.Lock()
	defer e.mu.Unlock()
	e.roots = append(e.roots, folders...)
	e.seen, e.checked, e.searched = nil, time.Time{}, false
}

func (e *dotenv) values() (distinct, all []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.checked) > recheck {
		e.refresh()
	}
	return e.distinct, e.all
}

// BeforeCommand reads the .env files that a command could load, move or print.
func (r *Redactor) BeforeCommand(d dirs.Dirs, script *cmdrule.Script) {
	e := &r.dotenv
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refresh()
	if !e.searched {
		e.searched = true
		queue := slices.Compact(slices.Clone(e.roots))
		for i := 0; i < min(len(queue), maxFolders); i++ {
			queue = append(queue, e.list(queue[i])...)
		}
	}
	for _, dir := range script.Dirs() {
		e.list(d.Abs(dir))
	}
	for _, path := range script.Paths(func(word string) bool { return isDotenv(filepath.Base(word)) }) {
		e.look(d.Abs(path))
	}
}

// Reveal lets file tools show the values of a file that the model may read.
func (r *Redactor) Reveal(path string) {
	e := &r.dotenv
	e.mu.Lock()
	defer e.mu.Unlock()
	if !isDotenv(filepath.Base(path)) {
		return
	}
	shown := map[string]bool{}
	for _, secret := range e.read(path) {
		shown[secret] = true
	}
	e.distinct = slices.DeleteFunc(slices.Clone(e.distinct), func(secret string) bool { return shown[secret] })
}

func (e *dotenv) refresh() {
	e.checked = time.Now()
	if e.seen == nil {
		e.seen = map[string]time.Time{}
		for _, root := range e.roots {
			e.seen[root] = time.Time{}
		}
	}
	for path := range e.seen {
		e.look(path)
	}
}

// look reads a file or a folder, unless it is as it was.
func (e *dotenv) look(path string) {
	info, err := os.Stat(path)
	if err != nil || info.ModTime().Equal(e.seen[path]) {
		return
	}
	e.seen[path] = time.Time{}
	if time.Since(info.ModTime()) > clockTick(info.ModTime()) {
		e.seen[path] = info.ModTime()
	}
	if !info.IsDir() {
		e.read(path)
	} else if slices.Contains(e.roots, path) {
		e.list(path)
	}
}

// clockTick returns the longest that two changes can share a timestamp, on the
// file system that gave this one.
func clockTick(stamp time.Time) time.Duration {
	if stamp.Nanosecond()%int(10*time.Millisecond) == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// list takes up the .env files in a folder, and returns its subfolders.
func (e *dotenv) list(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir) // what assay cannot read, its commands cannot either
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			if name != ".git" && !buildfolder.Is(name) {
				folders = append(folders, filepath.Join(dir, name))
			}
		case isDotenv(name):
			path := filepath.Join(dir, name)
			if _, watched := e.seen[path]; !watched {
				e.look(path)
			}
		}
	}
	return folders
}

func (e *dotenv) read(path string) []string {
	secrets := dotenvSecrets(textfile.Decode([]byte(head(path, textfile.MaxSize))))
	if e.isKnown == nil {
		e.isKnown = map[string]bool{}
	}
	for _, secret := range secrets {
		if !e.isKnown[secret] {
			e.isKnown[secret] = true
			e.all = append(e.all, secret)
			if distinctive(secret) {
				e.distinct = append(e.distinct, secret)
			}
		}
	}
	return secrets
}

// distinctive reports whether a secret is unlikely to occur as other text.
func distinctive(secret string) bool {
	return len(secret) >= 24 || len(secret) >= 12 && strings.ContainsAny(secret, "0123456789")
}

// dotenvSecrets returns the keys, tokens and passwords in a .env file. Loaders
// disagree on quoting and comments, so it takes what any of them would load,
// and also what is commented out.
func dotenvSecrets(text string) (secrets []string) {
	var open string // the quote of a secret that goes on over several lines
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if open != "" {
			part, _, closed := strings.Cut(line, open)
			secrets = append(secrets, part)
			if closed {
				open = ""
			}
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok {
			name, value, _ = strings.Cut(line, ": ")
		}
		value, unclosed := unquote(strings.TrimSpace(value))
		if password := urlPassword(value); password != "" {
			decoded, _ := url.PathUnescape(password)
			secrets = append(secrets, password, decoded)
		}
		if namesSecret(name) || looksLikeKey(value) {
			secrets = append(secrets, value)
			secrets = append(secrets, strings.Split(value, `\n`)...)
			if open == "" {
				open = unclosed
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool {
		return len(secret) < minLength || strings.HasPrefix(secret, "-----") && strings.HasSuffix(secret, "-----") || strings.HasPrefix(secret, "${")
	})
}

// urlPassword returns the password in a URL as it is written. [url.Parse] would
// refuse many that database drivers take.
func urlPassword(value string) string {
	_, rest, _ := strings.Cut(value, "://")
	user, password, _ := strings.Cut(rest[:max(strings.LastIndexByte(rest, '@'), 0)], ":")
	if strings.Contains(user, "/") {
		return ""
	}
	return password
}

// unquote returns a value without its quotes or its comment, and the quote if
// it is not closed.
func unquote(value string) (text, unclosed string) {
	if value == "" || !strings.ContainsAny(value[:1], "\"'`") {
		text, _, _ = strings.Cut(value, " #")
		return strings.TrimSpace(text), ""
	}
	for i := 1; i < len(value); i++ {
		if value[i] == value[0] && value[i-1] != '\\' {
			return value[1:i], ""
		}
	}
	return value[1:], value[:1]
}

func namesSecret(name string) bool {
	name = strings.TrimPrefix(strings.TrimLeft(strings.TrimSpace(name), "# "), "export ")
	words := strings.FieldsFunc(strings.ToUpper(strings.TrimSpace(name)), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	if len(words) == 0 || slices.Contains([]string{"PATH", "FILE", "DIR", "URL", "URI", "HOST", "DOMAIN", "NAME", "TYPE", "HEADER"}, words[len(words)-1]) && !slices.Contains(words, "WEBHOOK") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		endsIn := func(end string) bool { return strings.HasSuffix(strings.TrimSuffix(word, "S"), end) }
		return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"}, endsIn) ||
			slices.Contains([]string{"PASS", "PWD", "PW", "PAT", "SALT", "DSN", "JWT", "WEBHOOK"}, word) || word == "AUTH" && word == words[len(words)-1]
	})
}

// looksLikeKey knows the keys of some common services, whatever they are called.
func looksLikeKey(value string) bool {
	starts := []string{"sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "hf_", "npm_", "eyJ"}
	return len(value) >= 20 && slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(value, start) })
}
