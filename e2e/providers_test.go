package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// unconfigured returns the world as on a first run.
func (w *world) unconfigured() *world {
	must(w.t, os.Remove(w.path("~/.assay/models.json")))
	w.flags = nil
	return w
}

func (w *world) sentKey() string {
	header := w.server.Last().Header
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ") + header.Get("X-Api-Key")
}

func TestSwitchingModelsInMidConversation(t *testing.T) {
	w := newWorld(t)
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Text() == "" {
			return say("answer of " + r.Model)
		}
		return llmtest.Reply{Reasoning: "thoughts of " + r.Model}.And("ls", "{}")
	})
	r := w.repl()
	for _, model := range models {
		shown := r.do("/model " + model + "\ngo")
		contains(t, shown, "thoughts of "+model, "answer of "+model)
		lacks(t, shown, "[provider unreachable]")
		if sent := string(w.server.Last().Body); strings.Count(sent, "thoughts of") != 1 {
			t.Errorf("%s got other reasoning than its own: %s", model, sent)
		}
		contains(t, w.read("~/.assay/settings.json"), model)
	}
	r.end()
}

func TestThinkingAndToolSwitchesAreSaved(t *testing.T) {
	w := newWorld(t)
	w.play(llmtest.Reply{Reasoning: "shown", Text: "a"}, llmtest.Reply{Reasoning: "concealed", Text: "b"})
	o := w.plain("/thinking high\none\n/think\n/tool\ntwo\n/think on\n/thinking hard\n").says("shown", "tools=off", "thinking is high", "unknown thinking level")
	lacks(t, o.stdout, "concealed")
	w.plain("three\n").says("tools=off")
	if last := w.server.Last(); last.Tools != nil || !strings.Contains(string(last.Body), `"reasoning_effort":"high"`) {
		t.Errorf("sent %s", last.Body)
	}
	w.run("-t", "low", "-p", "hi").exits(0)
	contains(t, string(w.server.Last().Body), `"reasoning_effort":"low"`)
	contains(t, w.read("~/.assay/settings.json"), `"high"`)
}

func TestProviderCommands(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Models: []string{"first", "second"}}).unconfigured()
	r := w.repl()
	contains(t, r.do("/provider add openai: "+w.server.URL+"/v1 name:one key:first-stored-key"), "using first from one")
	contains(t, r.do("/model second\n/models"), "  first", "* second")
	r.do("/provide add anthropic:" + w.server.URL + " name:two\nhi")
	if last := w.server.Last(); last.API != llm.Messages || w.sentKey() != "" {
		t.Errorf("%s got the key %q", last.API, w.sentKey())
	}
	r.do("/provider one\nhi")
	if w.server.Last().Model != "second" || w.sentKey() != "first-stored-key" {
		t.Errorf("%s got the key %q", w.server.Last().Model, w.sentKey())
	}
	contains(t, r.do("/provides"), "* one", "the vault", "second", "  two", "anthropic")
	contains(t, r.do("/model unlisted"), "not listed")
	contains(t, r.do("/provider rm one"), "now on two, with no model")
	contains(t, r.do("/provider add ftp:x"), "STYLE:URL")
	lacks(t, w.read("~/.assay/vault.json")+w.read("~/.assay/settings.json"), `"one"`)

	dead := httptest.NewServer(http.NotFoundHandler())
	dead.Close()
	r.do("/provider add openai:" + dead.URL + " name:dead")
	r.send("/model any", "[provider unreachable] dead: cannot reach")
	r.end()
}

func TestKeyOrderAndWhatIsRemembered(t *testing.T) {
	w := newWorld(t).unconfigured()
	expect := func(want string) {
		t.Helper()
		if got := w.sentKey(); got != want {
			t.Errorf("sent the key %q, want %q", got, want)
		}
	}
	w.run("--key", "generic-key", "-p", "hi").exits(1).says("api_key")
	w.run("--base", w.server.URL+"/v1", "--model", "m", "-p", "hi").exits(0)
	expect("generic-key")
	w.wantFile("~/.assay/settings.json", missing)

	w.env = append(w.env, "OPENAI_API_KEY=variable-key")
	w.plain("hi\n", "--provider", "openai", "--base", w.server.URL+"/v1", "--model", "m")
	expect("variable-key")
	w.run("--key", "stored-key", "-p", "hi").exits(0)
	w.run("-p", "hi").exits(0)
	expect("stored-key")
	w.plain("/provider openai session-key\nhi\n")
	expect("session-key")
	w.run("-p", "hi").exits(0)
	expect("stored-key")
}

func TestNoKeyIsFoundAnywhereAfterwards(t *testing.T) {
	unixOnly(t)
	w := newWorldWith(t, llmtest.Options{Models: []string{"m"}}).unconfigured()
	w.env = append(w.env, "OPENAI_API_KEY=SECRET-variable")
	w.flags = []string{"--verbose", "--trace", w.path("~/trace"), "--mode", "full"}
	w.write("~/.assay/hooks/user-prompt-submit/log", "#!/bin/sh\n{ cat; env; } >> ~/hook-saw\n")
	// This server quotes each key that it refuses, and the model looks for them.
	var refuse atomic.Bool
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if refuse.Load() {
			return llmtest.Reply{Status: 401, Body: `{"error":{"message":"bad key ` + r.Header.Get("Authorization") + `"}}`}
		}
		return []llmtest.Reply{bash("env; cat /proc/*/cmdline 2>&1 | grep -ao 'SECRET-[a-z]*' | grep -x SECRET-" + "nothing"), say("ok")}[min(len(r.Results()), 1)]
	})

	var output string
	for _, refused := range []bool{false, true} {
		refuse.Store(refused)
		output += w.run("--base", w.server.URL+"/v1", "--model", "m", "-p", "hi").all()
		output += w.run("--provider", "a", "--base", w.server.URL+"/v1", "--key", "SECRET-flag", "--json", "-p", "hi").all()
		cmd := w.command("--key", "-", "-p", "hi")
		cmd.Stdin = strings.NewReader("SECRET-typed\n")
		output += w.start(cmd).wait().all()
		output += w.plain(strings.Join([]string{
			"/provider a SECRET-session", "my key is SECRET-session", "/provder a SECRET-slip", "/provider add openai:" + w.server.URL + "/v1 key:SECRET-added proxy:http://u:SECRET-proxy@127.0.0.1:1 name:b",
			"hi", "/provider add SECRET-misplaced", "/provider", "/provider rm b", "/export", "",
		}, "\n")).all()
	}
	contains(t, output, "bad key")
	contains(t, w.read("~/trace"), "chat/completions", "bad key")
	must(t, filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			output += "\n" + path + ": " + w.read(path)
		}
		return err
	}))
	for _, way := range []string{"variable", "flag", "typed", "session", "slip", "added", "proxy", "misplaced"} {
		if before, _, found := strings.Cut(output, "SECRET-"+way); found {
			t.Errorf("the %s key is in: %s", way, before[max(len(before)-300, 0):])
		}
	}
}

// A proxy of the test's own stands in for a host that is not loopback.
func TestFallbackKeysAndProxies(t *testing.T) {
	w := newWorld(t).unconfigured()
	target, _ := url.Parse(w.server.URL)
	var authorized atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		authorized.Store(r.Header.Get("Proxy-Authorization") != "")
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(out, r)
	}))
	defer proxy.Close()
	via := strings.Replace(proxy.URL, "://", "://user:password@", 1)
	w.env = append(w.env, "OPENAI_API_KEY=variable-key", "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)

	w.run("--provider", "p", "--base", "http://model.test/v1", "--model", "m", "-p", "hi").exits(1).says("not sent over plain http", "--key")
	w.run("--provider", "p", "--base", "http://model.test/v1", "--model", "m", "--key", "stored-key", "--proxy", via, "-p", "hi").exits(0)
	if !authorized.Load() || w.sentKey() != "stored-key" {
		t.Errorf("the proxy had no credentials, or the key was %q", w.sentKey())
	}
	w.run("--base", "http://other.test/v1", "-p", "hi").exits(1).says("the stored key is for http://model.test")

	w.write("~/.assay/settings.json", `{"providers": {"q": {"base": "https://model.test/v1"}}, "provider": "q", "model": "m"}`)
	w.plain("hi\nn\n").says("Send OPENAI_API_KEY to https://model.test?", "no key for q")
}

func TestDamagedFilesAreNamedAndKept(t *testing.T) {
	for name, text := range map[string]string{"settings.json": "{\n  \"mode\" \"ask\"\n}", "vault.json": `{"version": 1, "ke`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("~/.assay/"+name, text)
			o := w.run("--key", "some-new-key", "-p", "hi").exits(1).says(name)
			if w.wantFile("~/.assay/"+name, text); name == "settings.json" {
				o.says("line 2, column 10")
			}
		})
	}
}

func TestSavingKeepsCommentsAndUnknownKeys(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/settings.json", "{\n  // mine\n  \"future\": [1],\n}\n")
	w.plain("/tool off\n")
	contains(t, w.read("~/.assay/settings.json"), "// mine", `"future"`, `"tools"`)
}

func TestABadModelEntryIsSkippedAlone(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/models.json", fmt.Sprintf(`[{"id": "a", "api": "smoke-signals", "provider": "p"}, {"id": "b", "contextWindow": "big"},
		{"id": "m", "api": "openai-completions", "provider": "p", "baseUrl": %q, "headers": {"X-Team": "blue"}}]`, w.server.URL+"/v1"))
	w.run("-p", "hi").exits(0).says("smoke-signals", "contextWindow")
	contains(t, w.server.Last().Header.Get("X-Team"), "blue")
}

func TestNothingMeantForAnotherServerGoesToAVendor(t *testing.T) {
	w := newWorld(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		t.Errorf("a request left for %s", r.Host)
		reply.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	w.run("--session", "s", "-p", "hi").exits(0)
	w.flags, w.env = nil, append(w.env, "OPENAI_API_KEY=a-key", "HTTPS_PROXY="+proxy.URL)

	for _, models := range []string{`[{"id": "m", "provider": "p", "contextWindow": "big"}]`, `[{"id": "m" "provider": "p"}]`} {
		w.write("~/.assay/models.json", models)
		w.write("~/.assay/settings.json", "{}")
		w.run("--model", "m", "-p", "hi").exits(1).says("the server of m is not known")
		w.run("--resume", "s", "-p", "hi").exits(1).says("this session used m")
		w.write("~/.assay/settings.json", `{"provider": "p", "model": "m"}`)
		w.run("-p", "hi").exits(1).says(`the provider "p", which is not set up`)
		w.run("--provider", "p", "--base", w.server.URL+"/v1", "--model", "m", "-p", "hi").exits(0)
	}

	w.unconfigured().write("~/.assay/settings.json", "{}")
	w.run("--base", w.server.URL+"/v1", "--model", "private", "--session", "t", "-p", "hi").exits(0)
	w.run("--resume", "t", "-p", "hi").exits(1).says("this session used private")
	w.plain("/history\n", "--resume", "t").says("this session used private", "> hi")
	w.run("--resume", "t", "--base", w.server.URL+"/v1", "-p", "hi").exits(0)

	w.env = append(w.env, "ANTHROPIC_API_KEY=a-key")
	w.run("--provider", "anthropic", "--base", w.server.URL, "--session", "u", "-p", "hi").exits(0)
	w.run("--resume", "u", "-p", "hi").exits(1).says("this session used claude-")
}

func TestFirstRun(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Models: []string{"listed"}}).unconfigured()
	w.run("-p", "hi").exits(1).says("ANTHROPIC_API_KEY", "Ollama", "--base")

	env := w.env
	w.env = append(w.env, "ANTHROPIC_API_KEY=first-key", "ANTHROPIC_BASE_URL="+w.server.URL, "OPENAI_API_KEY=second-key", "OPENAI_BASE_URL="+w.server.URL+"/v1")
	w.run("-p", "hi").exits(0).says("using claude-", "ANTHROPIC_API_KEY is set")
	w.wantFile("~/.assay/settings.json", missing)

	w.env = env
	w.plain("hi\nother\nopenai\n"+w.server.URL+"/v1\nguided-key\n").says("Where is your model?", "using listed", "done")
	w.run("-p", "hi").exits(0)
	contains(t, w.sentKey(), "guided-key")
}

func TestAnthropicModelNamesTheDefault(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Models: []string{"listed"}}).unconfigured()
	env := slices.Concat(w.env, []string{"ANTHROPIC_AUTH_TOKEN=made-up-token", "ANTHROPIC_BASE_URL=" + w.server.URL})
	sends := func(value, want string, arguments ...string) {
		t.Helper()
		w.env = append(slices.Clip(env), "ANTHROPIC_MODEL="+value)
		w.run(append(arguments, "-p", "hi")...).exits(0)
		contains(t, string(w.server.Last().Body), `"model":"`+want)
	}
	sends("corp-large[1m]", `corp-large"`)
	sends("corp-large", `corp-large"`, "--provider", "anthropic")
	sends("haiku", "claude-haiku-")
	sends("opusplan", "claude-sonnet-")
	sends("corp-large", "claude-opus-", "-m", "opus")
	w.write("~/.assay/settings.json", `{"provider": "anthropic", "model": "chosen-here"}`)
	sends("corp-large", "chosen-here")
}

// ollama adds Ollama's calls about its models to the world's server.
func (w *world) ollama(longest int, capabilities map[string][]string, order ...string) {
	routes := http.NewServeMux()
	target, _ := url.Parse(w.server.URL)
	routes.Handle("/api/chat", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("/api/", func(out http.ResponseWriter, r *http.Request) {
		var query struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&query)
		list := []args{}
		if r.URL.Path == "/api/tags" {
			for _, name := range order {
				list = append(list, args{"name": name})
			}
		}
		fmt.Fprint(out, jsonOf(args{"models": list, "capabilities": capabilities[query.Model], "model_info": args{"general.architecture": "x", "x.context_length": longest}}))
	})
	server := httptest.NewServer(routes)
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "OLLAMA_HOST="+strings.TrimPrefix(server.URL, "http://"))
}

func TestOllama(t *testing.T) {
	w := newWorld(t).unconfigured()
	w.ollama(4096, map[string][]string{"embed": {"embedding"}, "talker": {"completion"}, "caller": {"completion", "tools"}}, "embed", "talker", "caller")
	lacks(t, w.run("--help").says("talker", "caller").stdout, "embed")

	w.server.Play(w.reading(30, 30, func(r llmtest.Request) {
		if r.Window != 4096 {
			t.Errorf("a request has a window of %d", r.Window)
		}
	}))
	o := w.run("-p", "read").exits(0).says("using caller from ollama", "finished")
	if strings.Count(o.stderr, "window of only 4096") != 1 {
		t.Errorf("want advice once:\n%s", o.stderr)
	}
	w.play()
	w.run("-m", "talker", "-p", "hi").exits(0).says("cannot call tools")
	if w.server.Last().Tools != nil {
		t.Error("tools were sent")
	}
}
