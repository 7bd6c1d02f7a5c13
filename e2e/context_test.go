package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

var cacheMark = regexp.MustCompile(`,"cache_control":\{"type":"ephemeral"\}|,\{"cachePoint":\{"type":"default"\}\}`)

// extends reports whether a request starts with the bytes of the one before, up
// to the end of its messages. Cache marks move, and are no part of what is cached.
func extends(next, previous llmtest.Request) bool {
	body := cacheMark.ReplaceAll(previous.Body, nil)
	var fields struct{ Messages, Input json.RawMessage }
	if json.Unmarshal(body, &fields) != nil {
		return false
	}
	history := slices.Concat(fields.Messages, fields.Input)
	end := bytes.Index(body, history) + len(history) - len("]")
	if previous.API == llm.Converse { // which must merge neighbours of one role
		end -= len("]}")
	}
	return bytes.HasPrefix(cacheMark.ReplaceAll(next.Body, nil), body[:end])
}

func TestEachRequestExtendsTheOneBefore(t *testing.T) {
	t.Parallel()
	for api, model := range models {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(api, " ", seed), func(t *testing.T) {
				w, random := newWorld(t), rand.New(rand.NewPCG(seed, uint64(len(model))))
				w.flags = []string{"--model", model, "--session", "s"}
				w.write("sub/f", "bad \xff byte <&>\n")
				w.write("sub/AGENTS.md", "Subfolder rules.")
				w.write(".assay/skills/first.md", "---\n---\nFirst skill.")

				w.server.Play(func(r llmtest.Request) llmtest.Reply {
					var reply llmtest.Reply
					if r.Tools != nil && len(r.Messages)%4 == 1 {
						reply = together(read("sub/f"), call("ls", args{}), llmtest.Call("read", "{"))
					}
					reply.Reasoning, reply.Text = "hm", "Looking."
					return reply
				})

				r, planning := w.repl(), false
				mayBreak := map[int]bool{}
				for step := range 40 {
					switch random.IntN(12) {
					case 0:
						mode := []string{"plan", "ask", "auto", "full"}[random.IntN(4)]
						r.do("/mode " + mode)
						planning = mode == "plan"
					case 1:
						r.do("/skill first")
					case 2:
						w.write("AGENTS.md", fmt.Sprint("Rule ", step))
						w.write(fmt.Sprintf(".assay/skills/s%d.md", step), "---\n---\nA skill.")
						r.do("/hot-reload")
					case 3:
						r.end()
						w.write("AGENTS.md", fmt.Sprint("Rule ", step))
						r, planning = w.repl(), false
					case 4:
						r.do("!echo shared")
					case 5:
						r.do([]string{"/clear", "/undo", "/tool", "/hot-reload s"}[random.IntN(4)])
						mayBreak[len(w.server.Requests())] = true
					default:
						if prompt := fmt.Sprint("prompt ", step, " @sub/f"); planning {
							r.do(prompt + "\nn")
						} else {
							r.do(prompt)
						}
					}
				}
				r.end()
				requests := w.server.Requests()
				for i := 1; i < len(requests); i++ {
					if !mayBreak[i] && !extends(requests[i], requests[i-1]) {
						t.Fatalf("request %d does not extend the one before:\n%s", i, udiff.Unified("before", "after", lined(requests[i-1]), lined(requests[i])))
					}
				}
			})
		}
	}
}

func TestInstructionsAtEveryLevel(t *testing.T) {
	w := newWorld(t)
	for name, text := range map[string]string{
		"~/.assay/AGENTS.md": "first", ".assay/CLAUDE.md": "second", "AGENTS.md": "third", "CLAUDE.md": "third",
		"app/CLAUDE.md": "fourth", "app/lib/AGENTS.md": "later", "app/lib/f": "", "other/AGENTS.md": "never",
	} {
		w.write(name, "Rule: "+text)
	}
	w.dir = w.path("app")
	w.task(read("lib/f"), read("lib/f"))
	last := w.server.Last()
	got := regexp.MustCompile(`Rule: \w+`).FindAllString(last.System+" Rule: END\n"+last.Text(), -1)
	if want := "[Rule: first Rule: second Rule: third Rule: fourth Rule: END Rule: later]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

func TestTemplatesAndSkills(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/prompts/fix.md", "home")
	w.write("prompts/fix.md", "---\ndescription: Fix a thing\n---\nFix $1 in ${2:-here}.")
	w.write("~/.assay/skills/pdf/SKILL.md", "---\ndescription: \"Reads PDFs\"\n---\nUse pdftotext.")
	w.play(say("a"), say("b"), read(w.path("~/.assay/skills/pdf/SKILL.md")))
	w.plain("/help\n/fix \"the bug\"\n/review\n/skills\n/skill pdf\ngo\n").says("Fix a thing", "/init", "pdf  Reads PDFs")
	last := w.server.Last()
	contains(t, last.System, "pdf", "Reads PDFs")
	contains(t, last.Text(), "Fix the bug in here.", "loaded the skill pdf")
	contains(t, last.LastResult(), "Use pdftotext.")
}

func TestHooks(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	for _, event := range []string{"session-start", "user-prompt-submit", "stop", "session-end"} {
		w.write("~/.assay/hooks/"+event+"/log", "#!/bin/sh\ncat >> ~/events\nexit 1\n")
	}
	w.write("~/.assay/hooks/pre-tool-use/veto", "#!/bin/sh\ngrep -q forbidden && { echo not that one; exit 2; }\nexit 0\n")
	w.write(".assay/hooks/post-tool-use/lint", "#!/bin/sh\ngrep -o '\"tool\":\"[a-z]*\"'\n")
	w.play(write("forbidden", ""), write("fine", ""))
	w.plain("hello\n/hot-reload\n", "--trust", "--session", "s")
	contains(t, w.results()[0], "not that one")
	contains(t, w.results()[1], `"tool":"write"`)
	w.wantFile("forbidden", missing)

	var events []string
	for line := range strings.Lines(w.read("~/events")) {
		var p struct {
			Event, SessionID, SessionRef, Cwd, Prompt string
			Timestamp                                 int64
		}
		must(t, json.Unmarshal([]byte(line), &p))
		if events = append(events, p.Event+p.Prompt); p.SessionID != "s" || p.SessionRef != w.transcript("s") || p.Cwd != w.dir || p.Timestamp == 0 {
			t.Errorf("payload %s", line)
		}
	}
	if fmt.Sprint(events) != "[session-start user-prompt-submithello stop session-end]" {
		t.Errorf("events %v", events)
	}
	contains(t, w.read("~/.assay/logs/assay.log"), "hook failed")
}

func TestHotReload(t *testing.T) {
	w := newWorld(t)
	w.write("AGENTS.md", "Use tabs.\n")
	r := w.repl("--session", "s")
	r.do("one")
	w.write("AGENTS.md", "Use spaces.\n")
	w.write(".assay/prompts/new-one.md", "From a new template.")
	w.write(".assay/bash-deny", "^forbidden")
	w.play(bash("forbidden"))
	r.do("/hot-reload\n/new-one")
	contains(t, w.server.Last().System, "Use tabs.")
	contains(t, w.server.Last().Text(), "[context update]", "-Use tabs.", "+Use spaces.", "From a new template.", "denied")

	w.write(".assay/settings.json", "{,")
	contains(t, r.do("/hot-reload"), "settings.json", "line 1")
	must(t, os.Remove(w.path(".assay/settings.json")))
	r.do("/new\n/hot-reload s\nthree")
	contains(t, w.server.Last().System, "Use spaces.")
	contains(t, w.server.Last().Text(), "one", "three")
	r.end()
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	outcomeWith := func(t *testing.T, save func(string) string) string {
		w := newSerialWorld(t, llmtest.Options{})
		for name, text := range map[string]string{
			"~/.assay/settings.json": "{\n// why\n\"thinking\": \"high\",\n}\n",
			"~/.assay/models.json":   "[\n{\"id\": \"m\", \"api\": \"openai-completions\", \"provider\": \"p\", \"reasoning\": true, \"baseUrl\": \"" + w.server.URL + "/v1\"},\n]\n",
			"~/.assay/bash-deny":     "# rules\n^forbidden$\n",
			"AGENTS.md":              "Be\nkind.\n",
			"prompts/go.md":          "---\ndescription: Go\n---\nDo $1\nnow.\n",
			".assay/skills/s.md":     "---\nname: tidy\n---\nTidy\nup.\n",
		} {
			w.write(name, save(text))
		}
		w.play(bash("forbidden"))
		w.plain(crlf("/skill tidy\n/go it\n"))
		return regexp.MustCompile(regexp.QuoteMeta(w.root)+`|:\d+|line \d+`).ReplaceAllString(string(w.server.Last().Body), "")
	}
	t.Parallel()
	clean := outcomeWith(t, func(text string) string { return text })
	contains(t, clean, `"high"`, "denied", `Be\nkind.`, `Do it\nnow.`, `Tidy\nup.`)
	for name, save := range map[string]func(string) string{
		"BOM and CRLF": func(text string) string { return "\uFEFF" + crlf(text) },
		"CR":           strings.NewReplacer("\n", "\r").Replace,
		"blank lines":  func(text string) string { return "\n" + text + "\n\n" },
		"no last line": strings.TrimSpace,
		"UTF-16": func(text string) (saved string) {
			for _, unit := range utf16.Encode([]rune("\uFEFF" + crlf(text))) {
				saved += string([]byte{byte(unit), byte(unit >> 8)})
			}
			return saved
		},
	} {
		if got := outcomeWith(t, save); got != clean {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, clean)
		}
	}
}

func lined(r llmtest.Request) string { return strings.ReplaceAll(string(r.Body), "},", "},\n") }
