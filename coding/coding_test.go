package coding_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/coding"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestMain(m *testing.M) {
	coding.Main()
	os.Exit(m.Run())
}

const key = "sk-made-up-0123456789abcdef"

// work plays the replies in a project that holds a.txt, and returns the results.
func work(t *testing.T, options coding.Options, replies ...llmtest.Reply) (dir string, results []llm.ToolResult) {
	t.Helper()
	options.Dir = t.TempDir()
	options.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "OPENAI_API_KEY=" + key}
	if err := os.WriteFile(filepath.Join(options.Dir, "a.txt"), []byte("one\n"+key+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	project, err := coding.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	defer project.Close()
	conversation := project.NewConversation(llm.Model{ID: "m"})
	conversation.Say("go")
	a := agent.Agent{Provider: llmtest.Provider(llmtest.Replies(replies...)), Tools: conversation.Tools}
	if _, err := a.Run(t.Context(), conversation); err != nil {
		t.Fatal(err)
	}
	return options.Dir, llmtest.Request{Messages: conversation.Messages}.Results()
}

func TestTheToolsEditWhatWasReadAndShowNoKey(t *testing.T) {
	dir, results := work(t, coding.Options{},
		llmtest.Call("read", `{"path":"a.txt"}`), llmtest.Call("edit", `{"path":"a.txt","old_string":"one","new_string":"two"}`))
	if text, _ := os.ReadFile(filepath.Join(dir, "a.txt")); !strings.HasPrefix(string(text), "two\n") {
		t.Errorf("a.txt holds %q after %+v", text, results)
	}
	if strings.Contains(results[0].Text, key) {
		t.Errorf("the model was shown the key: %s", results[0].Text)
	}
}

func TestOnlyTheProgramCanApprove(t *testing.T) {
	write := llmtest.Call("write", `{"path":".mcp.json","content":"new"}`)
	if _, results := work(t, coding.Options{}, write); !results[0].IsError {
		t.Errorf("with nobody to ask: %+v", results[0])
	}
	approve := func(_ context.Context, request coding.Approval) bool { return strings.Contains(request.Body, "+new") }
	if _, results := work(t, coding.Options{Approve: approve}, write); results[0].IsError {
		t.Errorf("with approval: %+v", results[0])
	}
}

func TestCommandsCannotWriteOutsideTheProject(t *testing.T) {
	dir, results := work(t, coding.Options{}, llmtest.Call("bash", `{"command":"echo in > in.txt && echo ran; echo out > ../out.txt"}`))
	if strings.Contains(results[0].Text, "needs approval") {
		t.Skip("there is no sandbox here, so the command was refused")
	}
	if _, err := os.Stat(filepath.Join(dir, "../out.txt")); err == nil || !strings.Contains(results[0].Text, "ran") {
		t.Errorf("the command gave %q", results[0].Text)
	}
}
