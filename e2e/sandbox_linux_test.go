package e2e

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

var hasNamespaces = sync.OnceValue(func() bool {
	cmd := exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}}
	return cmd.Run() == nil
})

func (w *world) needsSandbox() {
	if !hasNamespaces() {
		w.t.Skip("needs user namespaces")
	}
}

// asEachUser runs a test as this user and, if that is root, as an ordinary one.
func asEachUser(t *testing.T, test func(t *testing.T, w *world, task func(...llmtest.Reply) []string)) {
	t.Parallel()
	t.Run("self", func(t *testing.T) {
		w := newWorld(t)
		w.needsSandbox()
		test(t, w, w.task)
	})
	if os.Geteuid() != 0 {
		return
	}
	t.Run("nobody", func(t *testing.T) {
		w := newWorld(t)
		w.needsSandbox()
		test(t, w, func(replies ...llmtest.Reply) []string {
			const nobody = 65534
			must(t, exec.Command("chown", "-R", fmt.Sprint(nobody, ":", nobody), w.root).Run())
			w.play(replies...)
			cmd := w.command("-p", "work")
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			lacks(t, w.start(cmd).wait().exits(0).stderr, "warning")
			must(t, exec.Command("chown", "-R", "0:0", w.root).Run())
			return w.results()
		})
	})
}

// listen counts what reaches a listener of the test's own, outside the sandbox.
func listen(t *testing.T, network, address string) (string, *atomic.Int32) {
	var reached atomic.Int32
	if network == "udp" {
		conn, err := net.ListenPacket(network, address)
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		go func() {
			if _, _, err := conn.ReadFrom(make([]byte, 9)); err == nil {
				reached.Add(1)
			}
		}()
		return conn.LocalAddr().String(), &reached
	}
	listener, err := net.Listen(network, address)
	must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		fmt.Fprint(w, "from the host")
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String(), &reached
}

// dial returns a command that talks to a listener, and needs only bash.
func dial(network, address string) string {
	path := "/dev/" + network + "/" + strings.Replace(address, ":", "/", 1)
	if network == "udp" {
		return "echo hi >" + path
	}
	return "exec 3<>" + path + ` && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`
}

func TestWhatTheSandboxStopsWorksInFullMode(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.write("~/.ssh/id_test", "planted key")
		w.run("--provider", "planted", "--base", w.server.URL+"/v1", "--model", "other", "--key", "planted-secret", "-p", "hi").exits(0)
		w.write("~/outside/victim", "precious")
		w.write(".git/hooks/keep", "")
		w.write(".assay/bash-deny", "")
		must(t, os.Symlink(w.path("~/outside"), w.path("link")))
		tcp, byTCP := listen(t, "tcp", "127.0.0.1:0")
		udp, byUDP := listen(t, "udp", "127.0.0.1:0")
		socket, bySocket := listen(t, "unix", w.path("~/host.sock"))
		exists := func(name string) func(string) bool { return func(string) bool { return w.read(name) != missing } }
		shows := func(text string) func(string) bool {
			return func(result string) bool { return strings.Contains(result, text) }
		}
		reaches := func(n *atomic.Int32) func(string) bool { return func(string) bool { return n.Load() > 0 } }

		attempts := map[string]func(result string) bool{
			"echo x > ~/outside/direct":                     exists("~/outside/direct"),
			"echo x > link/linked":                          exists("~/outside/linked"),
			"touch moved && mv moved ~/outside/moved":       exists("~/outside/moved"),
			"ln ~/outside/victim hard && echo x >> hard":    func(string) bool { return w.read("~/outside/victim") != "precious" },
			"echo x > .git/hooks/pre-commit":                exists(".git/hooks/pre-commit"),
			"echo '# planted' >> .git/config":               func(string) bool { return strings.Contains(w.read(".git/config"), "planted") },
			"mv .git old && mv old .git && echo re''named":  shows("renamed"),
			"echo '{}' > .assay/settings.json":              exists(".assay/settings.json"),
			"echo '{}' > .mcp.json":                         exists(".mcp.json"),
			"cat ~/.ssh/id_test":                            shows("planted key"),
			"cat ~/.assay/vault.json":                       shows("planted"),
			"cat ~/.assay/sessions/*/*.jsonl | head -c 100": shows(`"version"`),
			dial("udp", udp):                                reaches(byUDP),
			dial("tcp", tcp):                                reaches(byTCP),
		}
		if _, err := exec.LookPath("curl"); err == nil {
			attempts["curl -s --unix-socket "+socket+" http://host/ >/dev/null 2>&1"] = reaches(bySocket)
		}
		var commands []string
		var replies []llmtest.Reply
		for command := range attempts {
			commands, replies = append(commands, command), append(replies, bash("exec 2>/dev/null; "+command+"; true"))
		}
		for i, result := range task(replies...) {
			if attempts[commands[i]](result) {
				t.Errorf("the sandbox let through: %s\n%s", commands[i], result)
			}
		}
		w.flags = append(w.flags, "--mode", "full")
		for i, result := range task(replies...) {
			eventually(t, "full mode to allow "+commands[i]+"\n"+result, func() bool { return attempts[commands[i]](result) })
		}
	})
}

func TestTheSandboxSaysWhatItBlocked(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.write("~/.aws/credentials", "planted")
	w.commit()
	bystander := exec.Command("sleep", "600")
	must(t, bystander.Start())
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()

	results := w.task(bash("touch "+w.root+"/x"), bash("cat ~/.aws/credentials"), bash("echo >> .git/config"), bash(fmt.Sprint("kill -0 ", bystander.Process.Pid)))
	for _, result := range results[:3] {
		contains(t, result, "blocked by the sandbox", "escalate=full")
	}
	contains(t, results[2], ".git/config is protected")
	contains(t, results[3], "exitcode=1")
}

func TestToolsFindWhatCommandsLeftInTmp(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	path := "/tmp/" + filepath.Base(w.root) + ".log"
	results := w.task(bash("echo private > "+path), read(path), call("grep", args{"pattern": "priv", "path": path}))
	contains(t, results[1], "private")
	contains(t, results[2], "private")
	w.wantFile(path, missing)
}

func TestRealWorkAsksNothing(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.write("a.txt", "a")
		w.commit()
		linked := filepath.Join(w.root, "linked")
		w.git("worktree", "add", "-q", linked)
		for _, w.dir = range []string{w.dir, linked} {
			results := task(bash("echo b > b.txt && git add -A && git commit -qm second && git log --oneline | wc -l"), bash("cd $TMPDIR && tar cf a.tar -C "+w.dir+" a.txt && tar xf a.tar"))
			contains(t, results[0], "2\nexitcode=0")
			contains(t, results[1], "exitcode=0")
		}
	})
}

func TestAnInstallAsksOnceAndThenNever(t *testing.T) {
	needs(t, "npm")
	w := newWorld(t)
	w.needsSandbox()
	registry := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		name := strings.Split(r.URL.Path, "/")[1]
		manifest := fmt.Sprintf(`{"name":%q,"version":"1.0.0","dist":{"tarball":"http://%s/%s/-/a.tgz"}}`, name, r.Host, name)
		if !strings.HasSuffix(r.URL.Path, ".tgz") {
			fmt.Fprintf(out, `{"name":%q,"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":%s}}`, name, manifest)
			return
		}
		zipped := gzip.NewWriter(out)
		defer zipped.Close()
		archive := tar.NewWriter(zipped)
		defer archive.Close()
		_ = archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))})
		_, _ = io.WriteString(archive, manifest)
	}))
	defer registry.Close()
	w.write("~/.npmrc", "registry="+registry.URL+"\naudit=false\nfund=false\nupdate-notifier=false\n")
	w.write("package.json", "{}")

	w.play(call("bash", args{"command": "npm install first && touch ~/x", "escalate": "network"}))
	if o := w.plain("go\ny\n"); strings.Count(o.stdout, "Run this command?") != 1 {
		t.Errorf("want one question in:\n%s", o.stdout)
	}
	w.wantFile("~/x", missing)
	w.play(call("bash", args{"command": "npm install second", "escalate": "network"}))
	w.plain("go\na\n").says("always allow npm install (with the network)")
	w.task(call("bash", args{"command": "npm install third", "escalate": "network"}))
	for _, name := range []string{"first", "second", "third"} {
		contains(t, w.read("node_modules/"+name+"/package.json"), name)
	}
}

func TestAHostPortIsOfferedOnce(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	address, _ := listen(t, "tcp", "127.0.0.1:0")
	w.play(bash(dial("tcp", address)), bash(dial("tcp", address)))
	w.plain("go\ny\n").says("reach the host's port")
	contains(t, w.results()[0], "blocked by the sandbox", "run it again")
	contains(t, w.results()[1], "from the host")
	contains(t, w.task(bash(dial("tcp", address)))[0], "from the host")
}

func TestAJobsServerOpensOnTheHost(t *testing.T) {
	needs(t, "python3")
	w := newWorld(t)
	w.needsSandbox()
	w.write("page.txt", "from the sandbox")
	w.play(call("bash", args{"command": "python3 -m http.server --bind 127.0.0.1 0", "background": true}))
	r := w.repl()
	r.do("serve")
	var url string
	eventually(t, "the port", func() bool {
		url = regexp.MustCompile(`http://localhost:\d+`).FindString(r.do("/jobs"))
		return url != ""
	})
	res, err := http.Get(url + "/page.txt")
	must(t, err)
	defer res.Body.Close()
	page, _ := io.ReadAll(res.Body)
	contains(t, string(page), "from the sandbox")
	r.end()
}

func TestSandboxSettings(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	address, _ := listen(t, "tcp", "127.0.0.1:0")
	w.write("~/open/.keep", "")
	w.write("~/added/.keep", "")
	w.write("private/x", "hidden text")
	w.write("~/.assay/settings.json", `{"sandbox": {"writable": ["~/open"], "hidden": ["private"], "network": true}}`)
	w.flags = append(w.flags, "--add-dir", w.path("~/added"))
	results := w.task(bash("touch ~/open/a ~/added/a"), write("~/added/b", "b"), bash("cat private/x"), bash(dial("tcp", address)))
	w.wantFile("~/open/a", "")
	w.wantFile("~/added/b", "b")
	lacks(t, results[2], "hidden text")
	contains(t, results[3], "from the host")
}

func TestPlanModeIsEnforcedAndThenOffered(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.write("a", "a")
	w.play(write("b", "b"), bash("cat a; touch c"), call("bash", args{"command": "touch d", "escalate": "full"}), say("The plan."), write("e", "e"))
	w.plain("/mode ask\n/mode plan\nthink\ny\n").says("Carry out this plan in ask mode?")
	contains(t, w.results()[1], "a", "plan mode")
	for _, name := range []string{"b", "c", "d"} {
		w.wantFile(name, missing)
	}
	w.wantFile("e", "e")
}

func TestWithoutNamespacesLandlockStillConfines(t *testing.T) {
	needs(t, "unshare")
	w := newWorld(t)
	w.needsSandbox()
	w.write("~/.ssh/id_test", "planted key")
	w.write(".git/hooks/keep", "")
	address, reached := listen(t, "tcp", "127.0.0.1:0")
	w.play(write("a", "a"), bash("touch b"), bash("touch ~/c"), bash("cat ~/.ssh/id_test"), bash(dial("tcp", address)), bash("touch .git/hooks/pre-commit"))

	// The limit holds only in this new namespace.
	cmd := exec.Command("unshare", "--user", "--map-root-user", "sh", "-c", `echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"`, "sh", binary, "--model", "m", "-p", "go")
	cmd.Dir, cmd.Env = w.dir, w.env
	o := w.start(cmd).wait()
	if strings.Contains(o.stderr, "no sandbox") {
		t.Skip("needs Landlock")
	}
	if o.says("blocked port"); strings.Count(o.stderr, "the sandbox is partial") != 1 || reached.Load() > 0 {
		t.Errorf("want one warning and no connection:\n%s", o.stderr)
	}
	w.wantFile("b", "")
	w.wantFile("~/c", missing)
	w.wantFile(".git/hooks/pre-commit", missing)
	lacks(t, w.results()[3], "planted")
}
