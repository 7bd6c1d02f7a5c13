package e2e

import (
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func TestAnAgentsModelMustBeOnTheUsersServer(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Models: []string{"big", "small"}})
	w.flags = []string{"--provider", "lab", "--base", w.server.URL + "/v1", "--model", "big"}
	for named, want := range map[string]string{"haiku": "big", "small": "small", "unlisted": "unlisted"} {
		w.write(".claude/agents/critic.md", "---\nname: critic\nmodel: "+named+"\n---\nYou judge plums.\n")
		w.play(call("task", args{"prompt": "judge", "agent": "critic"}), llmtest.Say("found"))
		w.run("-p", "go").exits(0)
		requests := w.server.Requests()
		if got := requests[len(requests)-2]; got.Model != want {
			t.Errorf("an agent that names %s ran on %s, not on %s", named, got.Model, want)
		}
	}
}
