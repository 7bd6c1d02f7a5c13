package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

var say = llmtest.Say

// The models of every world's models.json, one for each protocol.
var models = map[llm.API]string{
	llm.ChatCompletions: "m",
	llm.Responses:       "gpt-5.5-test",
	llm.Messages:        "claude-opus-5-5-test",
	llm.Converse:        "test.anthropic.claude-sonnet-4-5",
}

// world is a user with an empty home, a git project and a model.
type world struct {
	t testing.TB
	// user is $HOME, home is assay's folder in it, and dir the project.
	root, user, home, dir string
	server                *llmtest.Server
	env                   []string
	// flags come before the arguments of every run.
	flags []string
}

func newWorld(t testing.TB) *world { return newWorldWith(t, llmtest.Options{}) }

func newWorldWith(t testing.TB, options llmtest.Options) *world {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	return newSerialWorld(t, options)
}

// newSerialWorld is for a test that has several worlds, or must run alone.
func newSerialWorld(t testing.TB, options llmtest.Options) *world {
	must(t, dependOnSources())
	root, err := os.MkdirTemp("", "w") //nolint:usetesting // t.TempDir is too long for a socket's name
	must(t, err)
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	w := &world{t: t, root: root, user: filepath.Join(root, "user"), dir: filepath.Join(root, "project"), flags: []string{"--model", "m"}}
	w.home = filepath.Join(w.user, ".assay")
	w.server = llmtest.NewServer(options, llmtest.Replies())
	t.Cleanup(func() {
		w.server.Close()
		if err := w.server.Breaches(); err != nil {
			t.Errorf("a real server would have refused a request: %v", err)
		}
		_ = exec.Command("chmod", "-R", "u+rwx", root).Run()
		_ = os.RemoveAll(root)
	})

	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "SystemRoot=" + os.Getenv("SystemRoot"), "HOME=" + w.user, "USERPROFILE=" + w.user,
		"TMPDIR=" + filepath.Join(root, "tmp"), "LANG=C.UTF-8", "TERM=xterm-256color", "ASSAY_NO_KEYRING=1",
		"OLLAMA_HOST=" + w.server.URL, "AWS_ENDPOINT_URL=" + w.server.URL, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=AKIDTEST", "AWS_SECRET_ACCESS_KEY=aws-test-secret",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	for _, dir := range []string{w.home, w.dir, filepath.Join(root, "tmp")} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	w.declareModels(options.Window)
	w.git("init", "-q", "-b", "main", "--template=")
	return w
}

func (w *world) declareModels(window int) {
	var entries []llm.Model
	for api, id := range models {
		base := w.server.URL
		if api == llm.ChatCompletions || api == llm.Responses {
			base += "/v1"
		}
		entries = append(entries, llm.Model{
			ID: id, API: api, Provider: "test-" + string(api), BaseURL: base, Reasoning: true, Input: []string{"text", "image"},
			ContextWindow: window, Cost: &llm.Cost{Input: 3, Output: 15, CachedRead: 0.3, CachedWrite: 3.75},
		})
	}
	w.write("~/.assay/models.json", jsonOf(entries))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func jsonOf(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// args are the arguments of a tool call.
type args = map[string]any

func call(tool string, arguments args) llmtest.Reply { return llmtest.Call(tool, jsonOf(arguments)) }
func bash(command string) llmtest.Reply              { return call("bash", args{"command": command}) }
func read(path string) llmtest.Reply                 { return call("read", args{"path": path}) }

func write(path, content string) llmtest.Reply {
	return call("write", args{"path": path, "content": content})
}

func edit(path, from, to string) llmtest.Reply {
	return call("edit", args{"path": path, "old_string": from, "new_string": to})
}

// together joins the calls of several replies into one.
func together(replies ...llmtest.Reply) (all llmtest.Reply) {
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

// path resolves a name in the project, or after ~/ in the user's home.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.user, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

// write makes a file, which is executable if it starts with #!.
func (w *world) write(name, text string) {
	w.t.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(text), mode))
}

const missing = "(no such file)"

func (w *world) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	if err != nil {
		return missing
	}
	return string(text)
}

func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got := w.read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (w *world) git(arguments ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", arguments...)
	cmd.Dir, cmd.Env = w.dir, w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func (w *world) commit() {
	w.t.Helper()
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "work")
}

// play sets the model's next replies; after them it says "done".
func (w *world) play(replies ...llmtest.Reply) { w.server.Play(llmtest.Replies(replies...)) }

// results returns the texts of the tool results in the latest request.
func (w *world) results() (texts []string) {
	for _, result := range w.server.Last().Results() {
		texts = append(texts, result.Text)
	}
	return texts
}

// command returns a run of assay that has not started.
func (w *world) command(arguments ...string) *exec.Cmd {
	return w.bare(slices.Concat(w.flags, arguments)...)
}

// bare is command without the world's flags.
func (w *world) bare(arguments ...string) *exec.Cmd {
	cmd := exec.Command(binary, arguments...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

type outcome struct {
	t              testing.TB
	stdout, stderr string
	code           int
}

func (o outcome) all() string { return o.stdout + o.stderr }

// exits checks the exit code.
func (o outcome) exits(code int) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit code %d, want %d\n%s", o.code, code, clip(o.all()))
	}
	return o
}

// says checks that the output holds each part.
func (o outcome) says(parts ...string) outcome {
	o.t.Helper()
	contains(o.t, o.all(), parts...)
	return o
}

// process is a run in progress.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr syncBuffer
}

type syncBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (s *syncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.Write(p)
}

func (s *syncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.String()
}

func (w *world) start(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{Cmd: cmd, t: w.t}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return p
}

func (p *process) wait() outcome {
	defer time.AfterFunc(5*time.Minute, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	return outcome{p.t, p.stdout.String(), p.stderr.String(), p.ProcessState.ExitCode()}
}

func (w *world) run(arguments ...string) outcome { return w.start(w.command(arguments...)).wait() }

// task runs one headless task in which the model gives the replies, and returns their results.
func (w *world) task(replies ...llmtest.Reply) []string {
	w.t.Helper()
	w.play(replies...)
	w.run("-p", "work").exits(0)
	return w.results()
}

// plain feeds lines to the REPL.
func (w *world) plain(lines string, arguments ...string) outcome {
	w.t.Helper()
	cmd := w.command(append(arguments, "--plain")...)
	cmd.Stdin = strings.NewReader(lines)
	return w.start(cmd).wait().exits(0)
}

// repl is a --plain run that is fed line by line.
type repl struct {
	*process
	in *os.File
}

func (w *world) repl(arguments ...string) *repl {
	reader, writer, err := os.Pipe()
	must(w.t, err)
	defer reader.Close()
	cmd := w.command(append(arguments, "--plain")...)
	cmd.Stdin = reader
	return &repl{w.start(cmd), writer}
}

// send types a line, and waits until the output that follows holds until.
func (r *repl) send(line, until string) string {
	r.t.Helper()
	from := len(r.stdout.String())
	_, err := r.in.WriteString(line + "\n")
	must(r.t, err)
	defer func() {
		if r.t.Failed() {
			r.t.Log(clip(r.stdout.String()[from:] + r.stderr.String()))
		}
	}()
	eventually(r.t, fmt.Sprintf("%q after %q", until, line), func() bool { return strings.Contains(r.stdout.String()[from:], until) })
	return r.stdout.String()[from:]
}

// do types a line that asks nothing, and waits until it has been dealt with.
func (r *repl) do(line string) string {
	r.t.Helper()
	return r.send(line+"\n/jobs stop 0", "there is no job 0")
}

func (r *repl) end() outcome {
	r.t.Helper()
	must(r.t, r.in.Close())
	return r.wait().exits(0)
}

// transcript returns the path of a session's file.
func (w *world) transcript(id string) string {
	w.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", id+".jsonl"))
	if len(paths) != 1 {
		w.t.Fatalf("transcripts of %s: %v", id, paths)
	}
	return paths[0]
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	// The pauses grow, so that a long wait leaves the processor to what it waits for.
	for began := time.Now(); !holds(); time.Sleep(2*time.Millisecond + min(time.Since(began)/8, 50*time.Millisecond)) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, clip(text))
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, clip(text))
		}
	}
}

func clip(text string) string {
	if len(text) > 3000 {
		return text[:1500] + "\n[…]\n" + text[len(text)-1500:]
	}
	return text
}

func needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
}

func goEnv(t testing.TB, name string) string {
	value, err := exec.Command("go", "env", name).Output()
	must(t, err)
	return strings.TrimSpace(string(value))
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
