package sandbox

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// Service is something that the host listens on: a Port of its loopback, or
// else a Unix Socket.
type Service struct {
	Port   int
	Socket string
}

func (s Service) String() string {
	if s.Socket != "" {
		return "socket " + s.Socket
	}
	return "port " + strconv.Itoa(s.Port)
}

// Obstacle is what of the sandbox a command ran into.
type Obstacle int

// The obstacles.
const (
	NoObstacle  Obstacle = iota
	NoNetwork            // the [Network] profile has one
	HostService          // [Sandbox.Allow] lets it through
	NotWritable
	ProtectedPath
	HiddenPath
	ClosedHome // [Policy.Readable] opens a part of it
	PrivateTmp
	NoPrivilege
	NestedSandbox // Chromium cannot start its own
)

// Block says how the sandbox stood in a command's way.
type Block struct {
	Obstacle Obstacle
	// Path is set for the obstacles that are about one, and Service for HostService.
	Path    string
	Service Service
	// Folder is the least that would have to be opened for ClosedHome. It is empty
	// if that is a folder which many programs share.
	Folder string
}

// Attempt is a command that has run.
type Attempt struct {
	Line, Output string
	Exit         Exit
}

// run is how a command was confined.
type run struct {
	layout
	paths guarded
	dir   string
	began time.Time
}

// maxPaths bounds how many paths in a command's output are looked up.
const maxPaths = 200

// Explain tells whether the sandbox made a command fail. The command's words only
// say where to look. An obstacle is named if the kernel counted a refusal, or if a
// path that the command complains of really is closed to it.
func (s *Sandbox) Explain(a Attempt) Block {
	r := a.Exit.run
	if r == nil || a.Exit.Code == 0 {
		return Block{}
	}
	s.lock()
	policy, ports := s.policy, s.engine.blockedPorts(a.Exit)
	s.mu.Unlock()
	if len(ports) > 0 {
		if isProxy(policy.Env, ports[0]) {
			return Block{Obstacle: NoNetwork}
		}
		return Block{Obstacle: HostService, Service: Service{Port: ports[0]}}
	}
	output := strings.ToLower(a.Output)
	silent := strings.TrimSpace(output) == ""
	// Without namespaces nothing counts the look-ups of names, but none can succeed.
	if !r.Network && (a.Exit.noRoute && (silent || containsAny(output, routeErrors...)) || (a.Exit.noRoute || r.Linked) && containsAny(output, lookupErrors...)) {
		return Block{Obstacle: NoNetwork}
	}
	// Git takes a file that it cannot read for one with changes, and lists it by its path from the top.
	if _, listed, found := strings.Cut(a.Output, "would be overwritten by"); found {
		for line := range strings.Lines(listed) {
			if path := fspath.From(policy.Project, strings.TrimSpace(line)); line[0] == '\t' && fspath.WithinAny(r.paths.Hidden, path) {
				return Block{Obstacle: HiddenPath, Path: path}
			}
		}
	}
	if block := s.explainPaths(r, policy, a); block.Obstacle != NoObstacle {
		return block
	}
	has := func(name string) bool { return policy.User != "" && holdsAny(policy.User, name) }
	switch {
	case containsAny(output, "no usable sandbox", "suid sandbox helper", "failed to move to new namespace"):
		return Block{Obstacle: NestedSandbox}
	case containsAny(output, `sudo: the "no new privileges"`, "sudo must be owned by uid 0", "sudo.conf is owned by uid"),
		containsAny(output, "permission denied (publickey", "host key verification failed") && has(".ssh"),
		strings.Contains(output, "gpg failed to sign") && has(".gnupg"):
		return Block{Obstacle: NoPrivilege}
	}
	return Block{}
}

var (
	lookupErrors = []string{
		"could not resolve host", "couldn't resolve host", "failure in name resolution", "failure resolving", "eai_again", "getaddrinfo enotfound",
		"dial tcp: lookup", "dns error", "unknownhostexception", "unknown host ", "nodename nor servname", "unable to resolve host",
	}
	routeErrors = []string{"unreachable", "enetunreach", "failed to connect", "couldn't connect", "fetch failed", "name or service not known", "getaddrinfo"}

	missingErrors = []string{
		"no such file", "not found", "enoent", "does not exist", "doesn't exist", "cannot find", "can't find", "could not find", "can't open", "can't cd",
		"failed to read", "not a valid", "nosuchfile", "filenotfound",
	}
	deniedErrors   = []string{"permission denied", "not permitted", "eacces", "eperm", "accessdenied", "can only add regular files"}
	readOnlyErrors = []string{"read-only file system", "erofs", "resource busy", "ebusy"}
	socketErrors   = []string{"connect", "refused"}
)

// complaint is what a line of output says went wrong.
type complaint struct{ missing, denied, readOnly, socket bool }

func (s *Sandbox) explainPaths(r *run, p Policy, a Attempt) Block {
	from := r.dir
	if rest, ok := strings.CutPrefix(a.Line, "cd "); ok {
		target, _, _ := strings.Cut(rest, " ")
		if dirs := r.pathsIn(target, r.dir, p.User); len(dirs) > 0 && isFolder(dirs[0]) && !strings.Contains(a.Output, "cd: ") {
			from = dirs[0]
		}
	}
	lines, looked := strings.Split(a.Output, "\n"), 0
	for i, line := range slices.Backward(lines) {
		lower := strings.ToLower(line)
		c := complaint{containsAny(lower, missingErrors...), containsAny(lower, deniedErrors...), containsAny(lower, readOnlyErrors...), containsAny(lower, socketErrors...)}
		if strings.TrimSpace(a.Output) == "" { // as from test -f
			c, line = complaint{missing: true, socket: true}, a.Line
		}
		if c == (complaint{}) {
			continue
		}
		paths := r.pathsIn(line, from, p.User)
		if i >= 3 && strings.HasPrefix(lines[i-1], "Caused by:") { // Rust names the path before the cause
			paths = r.pathsIn(lines[i-3], from, p.User)
		}
		if c.socket { // curl does not say which
			paths = append(paths, slices.DeleteFunc(r.pathsIn(a.Line, from, p.User), func(path string) bool { return !isSocket(path) })...)
		}
		for _, path := range paths {
			looked++
			if looked > maxPaths {
				return Block{}
			}
			if block := s.explainPath(r, p, path, c); block.Obstacle != NoObstacle {
				return block
			}
		}
	}
	return Block{}
}

// explainPath returns the obstacle at path, if it is one that leads to such a complaint.
func (s *Sandbox) explainPath(r *run, p Policy, named string, c complaint) Block {
	path := fspath.Resolve(named)
	exists, shown := fspath.Exists(path), r.shown()
	hides := func(hidden string) bool {
		return fspath.Within(hidden, path) && !slices.ContainsFunc(shown, func(dir string) bool { return dir != hidden && fspath.Within(hidden, dir) && fspath.Within(dir, path) })
	}
	private := s.private(r.layout, path)
	unseen := exists && (c.missing || c.denied) && !fspath.WithinAny(shown, path) && (r.Linked || !fspath.Exists(private))
	switch {
	case isSocket(path):
		if (c.socket || c.denied || c.missing) && !fspath.Within(r.Temp, path) && !slices.Contains(fspath.ResolveAll(r.Sockets), path) && hostListens(path) {
			return Block{Obstacle: HostService, Service: Service{Socket: path}}
		}
	case exists && (c.missing || c.denied || c.readOnly) && (fspath.WithinAny(r.paths.Hidden, path) || slices.ContainsFunc(r.Hidden, hides)),
		unseen && (slices.ContainsFunc(p.Hidden, hides) || fspath.Within(r.User, path) && p.IsSecret != nil && p.IsSecret(path)):
		return Block{Obstacle: HiddenPath, Path: path}
	case unseen && fspath.Within(r.User, path) && path != r.User && !fspath.Within(path, p.Project):
		return Block{Obstacle: ClosedHome, Path: path, Folder: folderToOpen(r.User, path, p.Project)}
	case unseen && fspath.Within(r.Temp, private):
		return Block{Obstacle: PrivateTmp, Path: path}
	case !c.readOnly && (!c.denied || !r.Linked):
	case fspath.WithinAny(r.paths.Protected, path) || path != r.dir && path != p.Project && r.pins(path):
		if c.readOnly || locksByName { // only macOS calls this a matter of permission
			return Block{Obstacle: ProtectedPath, Path: path}
		}
	case !fspath.WithinAny(r.Writable, path) && !fspath.Within(r.Home, path) && (c.readOnly || userMayWrite(path)):
		return Block{Obstacle: NotWritable, Path: path}
	}
	return Block{}
}

// pins reports whether a writable folder cannot be moved, as it holds a guarded path.
func (r *run) pins(dir string) bool {
	holds := func(path string) bool { return fspath.Within(dir, path) && fspath.Exists(path) }
	return fspath.WithinAny(r.Writable, dir) && slices.ContainsFunc(slices.Concat(r.paths.Protected, r.paths.Hidden), holds)
}

// folderToOpen returns the repository or package that path is in, or else its folder.
func folderToOpen(user, path, project string) string {
	s := survey{user: user}
	narrow := func(dir string) bool { return !s.tooWide(dir) && !fspath.Within(dir, project) }
	if !isFolder(path) {
		path = filepath.Dir(path)
	}
	for dir := path; narrow(dir); dir = filepath.Dir(dir) {
		if holdsAny(dir, ".git") || s.isPackage(dir) || s.isInstallation(dir) {
			return dir
		}
	}
	if !narrow(path) {
		return ""
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// pathsIn returns the paths that the words of text may be, as the user's home has
// them: first those that look like paths. A quoted one may hold spaces.
func (r *run) pathsIn(text, from, user string) []string {
	const longest = 1000
	text = text[:min(len(text), longest)]
	isQuote := func(r rune) bool { return strings.ContainsRune("\"'`‘’", r) }
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isQuote(r) || strings.ContainsRune(":;,=<>|&()[]", r) })
	for _, phrase := range strings.FieldsFunc(text, func(r rune) bool { return isQuote(r) || r == ':' }) {
		phrase = strings.Replace(strings.TrimSpace(phrase), r.Home, user, 1)
		if filepath.IsAbs(phrase) && strings.Contains(phrase, " ") && fspath.Exists(phrase) {
			words = append(words, phrase)
		}
	}
	var paths, names []string
	for i, word := range words {
		// A complaint starts with the program that makes it, unless that is what is missing.
		if i == 0 && len(words) > 1 && strings.HasPrefix(text, word+": ") && (fspath.Exists(word) || !strings.Contains(word, "/")) && !fspath.Within(r.User, word) {
			continue
		}
		for _, home := range []string{"~/", "$HOME/", "${HOME}/", r.Home + "/"} {
			if rest, ok := strings.CutPrefix(word, home); ok {
				word = filepath.Join(user, rest)
			}
		}
		if trimmed := strings.TrimRight(word, ".?"); !strings.HasSuffix(word, "..") && trimmed != "" {
			word = trimmed
		}
		if path := fspath.From(from, word); strings.Contains(word, "/") {
			paths = append(paths, path)
		} else if strings.Contains(word, ".") || containsAny(text, word+"'", word+"’", word+": ") || fspath.Exists(path) {
			names = append(names, path)
		}
	}
	return append(paths, names...)
}

// isProxy reports whether port is that of the user's proxy: to let it through
// would be to open the network under another name.
func isProxy(env environ.Env, port int) bool {
	return slices.ContainsFunc([]string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"}, func(name string) bool {
		return slices.ContainsFunc([]string{env.Get(name), env.Get(strings.ToLower(name))}, func(value string) bool {
			proxy, err := url.Parse(value)
			return err == nil && proxy.Port() == strconv.Itoa(port) || strings.HasSuffix(value, ":"+strconv.Itoa(port))
		})
	})
}
