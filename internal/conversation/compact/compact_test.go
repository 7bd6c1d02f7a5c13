package compact

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

func TestAHistoryLargerThanTheWindowIsSummarisedWhole(t *testing.T) {
	items := rounds(60, 10, 3000)
	for i, item := range items {
		if item.Kind == session.Reply {
			item.Message.Content[0] = llm.Text{Text: fmt.Sprintf("<step %d> %s", i, item.Message.Text())}
		}
	}
	var asked []string
	write := func(_ context.Context, _, message string, _ int) (string, error) {
		if len(message) > 30_000 {
			return "", &llm.Error{Kind: llm.KindOverflow}
		}
		asked = append(asked, message)
		return fmt.Sprintf("notes %d", len(asked)), nil
	}
	if _, err := within16k(items).Summarise(t.Context(), "", write); err != nil {
		t.Fatal(err)
	}
	for i := 1; i < len(items)-2; i += 2 {
		if !strings.Contains(strings.Join(asked, ""), fmt.Sprintf("<step %d>", i)) {
			t.Fatalf("step %d was in no request", i)
		}
	}
	if last := len(asked) - 1; !strings.Contains(asked[last], fmt.Sprintf("notes %d", last)) {
		t.Error("the last part came without the notes so far")
	}
}

func TestASummaryThatIsCutOffReplacesNothing(t *testing.T) {
	if _, err := within16k(rounds(20, 10, 3000)).Summarise(t.Context(), "", writing("half", ErrCutOff)); !errors.Is(err, ErrCutOff) {
		t.Errorf("got %v", err)
	}
}

func TestALargePasteGoesToAFileAndItsEndsStay(t *testing.T) {
	paste := "Never touch prod.\n" + strings.Repeat("a line of the log\n", 3000) + "Why did it fail?"
	c := within16k(append([]session.Item{session.NewItem(session.Prompt, llm.UserText(paste))}, rounds(5, 10, 3000)...))
	c.Archive = Archive(filepath.Join(t.TempDir(), "s"))
	result, err := c.Summarise(t.Context(), "", writing("notes", nil))
	if err := errors.Join(err, c.Archive.Save(result.Removed)); err != nil {
		t.Fatal(err)
	}
	kept := result.Items[0].Message.Text()
	saved, _ := os.ReadFile(result.Items[0].Value)
	if len(kept) > len(paste)/2 || !strings.HasPrefix(kept, "Never touch prod.") || !strings.Contains(kept, "Why did it fail?") || !strings.Contains(kept, result.Items[0].Value) || string(saved) != paste {
		t.Errorf("kept %d bytes, and saved %d", len(kept), len(saved))
	}
}
