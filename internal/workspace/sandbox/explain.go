package sandbox

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	GitConfig
	HiddenPath
	PrivateTmp
	NoPrivilege
)

// Block says how the sandbox stood in a command's way.
type Block struct {
	Obstacle Obstacle
	// Path is set for HiddenPath and PrivateTmp, and Service for HostService.
	Path    string
	Service Service
}

// Attempt is a command that has run.
type Attempt struct {
	Line, Output string
	Profile      Profile
	Exit         Exit
}

// maxPaths bounds how many paths in a command's output are looked up.
const maxPaths = 64

// Explain tells whether the sandbox is the likely cause of a command's trouble.
// The kernel reports no denials, so this goes mostly by the words of errors: it
// is advice, and nothing is allowed because of it.
func (s *Sandbox) Explain(a Attempt) Block {
	if a.Profile == Unconfined {
		return Block{}
	}
	// A pipe or a script may swallow the exit code, and git branch -m reports success.
	// But a command that works may print any words, so of its output only the lines
	// that have the form of a complaint count.
	output := a.Output
	if a.Exit.Code == 0 {
		output = complaints(output)
		if output == "" {
			return Block{}
		}
	}
	lower := strings.ToLower(output)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	full := s.Strength().Level == Full
	s.mu.Lock()
	defer s.mu.Unlock()
	network := a.Profile == Network || a.Profile == Workspace && s.policy.Network
	// Without mounts a denial is only "permission denied", or "not permitted".
	denied := !full && says("permission denied", "operation not permitted", "eacces", "eperm")

	if ports := s.engine.blockedPorts(a.Exit); len(ports) > 0 {
		if isProxy(s.policy.Env, ports[0]) {
			return Block{Obstacle: NoNetwork}
		}
		return Block{Obstacle: HostService, Service: Service{Port: ports[0]}}
	}
	if says("could not write config file", "could not lock config file", "unable to write upstream", "config-file failed") {
		return Block{Obstacle: GitConfig}
	}
	if block := s.explainPaths(pathsIn(a.Line+"\n"+output, s.policy.User), network, full, says); block.Obstacle != NoObstacle {
		return block
	}
	switch {
	case !network && (says(networkErrors...) || denied && says("socket", "connect", "listen", "bind", "dial")):
		return Block{Obstacle: NoNetwork}
	case says("read-only file system", "erofs", "device or resource busy") || denied:
		return Block{Obstacle: NotWritable}
	case says("no new privileges", "must be owned by uid 0", "bad system call", "permission denied (publickey", "gpg failed to sign", "host key verification failed"):
		return Block{Obstacle: NoPrivilege}
	}
	return Block{}
}

var networkErrors = []string{
	"network is unreachable", "enetunreach", "could not resolve", "couldn't resolve", "failure in name resolution", "failure resolving",
	"eai_again", "enotfound", "getaddrinfo", "no such host", "name or service not known", "dial tcp: lookup", "dial udp", "dns error",
	"failed to lookup address", "unknownhostexception", "nodename nor servname", "unable to resolve host",
}

func (s *Sandbox) explainPaths(paths []string, network, full bool, says func(...string) bool) Block {
	missing := says("no such file", "not found", "enoent", "does not exist", "cannot connect", "could not connect", "can't connect")
	if !missing && !says("denied", "not permitted", "refused", "eacces") {
		return Block{}
	}
	open := slices.Concat(s.policy.Readable, s.policy.Writable, []string{s.policy.Project, s.policy.User})
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		path = fspath.Resolve(path)
		hides := func(hidden string) bool {
			hidden = fspath.Resolve(hidden)
			return fspath.Within(hidden, path) && !slices.ContainsFunc(open, func(dir string) bool { return fspath.Within(hidden, dir) && fspath.Within(dir, path) })
		}
		switch {
		case slices.ContainsFunc(s.policy.Hidden, hides):
			if !network || !slices.Contains(packageConfigs(s.policy.User), path) {
				return Block{Obstacle: HiddenPath, Path: path}
			}
		case info.Mode().Type() == os.ModeSocket && s.engine.coversPaths():
			if !fspath.Within(s.temp, path) && !slices.Contains(resolved(slices.Concat(s.policy.Sockets, s.opened.Sockets)), path) {
				return Block{Obstacle: HostService, Service: Service{Socket: path}}
			}
		case missing && full && fspath.Within("/tmp", path) && !fspath.Within(s.temp, path):
			if top := topOfTmp(path); top != "" && !fspath.Exists(filepath.Join(s.temp, filepath.Base(top))) && !fspath.WithinAny(s.policy.Writable, path) {
				return Block{Obstacle: PrivateTmp, Path: path}
			}
		}
	}
	return Block{}
}

// topOfTmp returns the entry of /tmp that path lies in, or "" if there is none.
func topOfTmp(path string) string {
	rest, ok := strings.CutPrefix(path, "/tmp/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return "/tmp/" + name
}

// complaints returns the lines of output that hold the system's words for a denial.
func complaints(output string) string {
	var found strings.Builder
	for _, words := range []string{
		": Read-only file system", ": Device or resource busy", ": Permission denied", ": Operation not permitted", ": No such file or directory",
		"Network is unreachable", "Could not resolve host", "failure in name resolution", "onnection refused", "code EAI_AGAIN", "ECONNREFUSED ",
		"Couldn't connect to server", "error: could not write config file", "error: could not lock config file",
	} {
		if before, _, ok := strings.Cut(output, words); ok {
			start := strings.LastIndexByte(before, '\n') + 1
			line, _, _ := strings.Cut(output[start:], "\n")
			if !strings.HasSuffix(strings.TrimRight(line, ",;)"), `"`) { // source code that quotes them
				fmt.Fprintln(&found, line)
			}
		}
	}
	return found.String()
}

// pathsIn returns the absolute paths that text names.
func pathsIn(text, user string) (paths []string) {
	separator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`‘’:;,=<>|&()[]", r) }
	for word := range strings.FieldsFuncSeq(text, separator) {
		for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
			if rest, ok := strings.CutPrefix(word, home); ok {
				word = filepath.Join(user, rest)
			}
		}
		if !strings.HasPrefix(word, "/") {
			continue
		}
		word = filepath.Clean(strings.TrimRight(word, ".?"))
		if !slices.Contains(paths, word) {
			paths = append(paths, word)
			if len(paths) == maxPaths {
				break
			}
		}
	}
	return paths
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
