package compact

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// rounds returns a prompt and n rounds, each with a result and a reply of the given sizes.
func rounds(n, resultBytes, replyBytes int) []session.Item {
	items := []session.Item{session.NewItem(session.Prompt, llm.UserText("the task"))}
	for i := range n {
		id := strconv.Itoa(i)
		reply := &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.Text{Text: strings.Repeat("y", replyBytes)}, llm.ToolCall{ID: id, Name: "read", Arguments: "{}"}}}
		result := llm.UserMessage(llm.ToolResult{CallID: id, Name: "read", Text: strings.Repeat("x", resultBytes)})
		items = append(items, session.NewItem(session.Reply, reply), session.NewItem(session.Result, result))
	}
	return items
}

func writing(summary string, err error) Writer {
	return func(context.Context, string, string, int) (string, error) { return summary, err }
}

func within16k(items []session.Item) Context {
	return Context{Model: llm.Model{ContextWindow: 16_000}, Items: items}
}

func TestFitMasksBeforeItSummarises(t *testing.T) {
	c := within16k(rounds(20, 3000, 10))
	result, err := c.Fit(t.Context(), c.Limit(), writing("", errors.New("no summary was needed")))
	if err != nil || result.Summarised || result.SummaryErr != nil || Size(result.Items...) > c.Limit() {
		t.Fatalf("got %d tokens, %v, %v", Size(result.Items...), err, result.SummaryErr)
	}
	if !result.Items[2].Masked || result.Items[len(result.Items)-1].Masked || c.Items[2].Masked {
		t.Error("the oldest result should be masked, in a copy, and the latest not")
	}
}

func TestASummaryKeepsTheTaskAndWholeRounds(t *testing.T) {
	c := within16k(rounds(20, 10, 3000))
	result, err := c.Fit(t.Context(), c.Limit(), writing("what happened", nil))
	if err != nil || !result.Summarised || Size(result.Items...) > c.Limit() {
		t.Fatalf("got %d tokens, %v", Size(result.Items...), err)
	}
	var text string
	for i, item := range result.Items {
		text += item.Message.Text()
		if item.Kind == session.Result && result.Items[i-1].Kind != session.Reply {
			t.Errorf("result %d has lost its call", i)
		}
	}
	if !strings.Contains(text, "the task") || !strings.Contains(text, "what happened") {
		t.Errorf("the task or the summary is missing from %.200q", text)
	}
}

func TestAFailedSummaryReplacesNothing(t *testing.T) {
	c, failure := within16k(rounds(20, 10, 3000)), errors.New("overloaded")
	if _, err := c.Fit(t.Context(), c.Limit(), writing("", failure)); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestMaskingForCostWaitsUntilItPays(t *testing.T) {
	cached := &llm.Cost{Input: 3, CachedRead: 0.3, CachedWrite: 3.75}
	for _, test := range []struct {
		name   string
		cost   *llm.Cost
		rounds int
		pays   bool
	}{
		{"a long run", cached, 80, true},
		{"too soon to repay the cache", cached, 26, false},
		{"as soon, with no cache to lose", &llm.Cost{Input: 3}, 26, true},
		{"only recent rounds", &llm.Cost{Input: 3}, 20, false},
		{"a free model", &llm.Cost{}, 80, false},
		{"an unknown price", nil, 80, false},
	} {
		c := Context{Model: llm.Model{Cost: test.cost}, Items: rounds(test.rounds, 10_000, 10)}
		if _, pays := c.MaskIfItPays(); pays != test.pays {
			t.Errorf("%s: pays is %v", test.name, pays)
		}
	}
}
