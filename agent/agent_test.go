package agent_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

type delayArgs struct {
	Seconds int `json:"seconds,omitempty"`
}

// counter has a tool that reads a number and one that raises it, each after a delay.
func counter() []agent.Tool {
	var n atomic.Int64
	after := func(step int64) func(context.Context, delayArgs) (agent.Result, error) {
		return func(ctx context.Context, args delayArgs) (agent.Result, error) {
			select {
			case <-time.After(time.Duration(args.Seconds) * time.Second):
				return agent.Result{Text: fmt.Sprint(n.Add(step))}, nil
			case <-ctx.Done():
				return agent.Result{}, ctx.Err()
			}
		}
	}
	return []agent.Tool{agent.NewTool("get", "", after(0)).AsReadOnly(), agent.NewTool("raise", "", after(1))}
}

func run(ctx context.Context, a *agent.Agent) (results []string, m *agent.Memory, err error) {
	m = &agent.Memory{}
	m.Say("go")
	_, err = a.Run(ctx, m)
	for _, result := range (llmtest.Request{Messages: m.Messages}).Results() {
		results = append(results, result.Text)
	}
	return results, m, err
}

func randomCalls(random *rand.Rand) (reply llmtest.Reply, want []string) {
	n := 0
	for range 1 + random.IntN(12) {
		name := "get"
		if random.IntN(3) == 0 {
			name, n = "raise", n+1
		}
		reply, want = reply.And(name, fmt.Sprintf(`{"seconds":%d}`, random.IntN(5))), append(want, fmt.Sprint(n))
	}
	return reply, want
}

func TestResultsAreAsIfInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			reply, want := randomCalls(random)
			got, _, err := run(t.Context(), &agent.Agent{Provider: llmtest.Provider(llmtest.Replies(reply)), Tools: counter(), MaxParallelTools: random.IntN(4)})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v gave %v, %v", reply.Calls, got, err)
			}
		}
	})
}

func TestCancellingAnywhereAnswersEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 200 {
			reply, want := randomCalls(random)
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+random.IntN(15_000))*time.Millisecond)
			got, _, _ := run(ctx, &agent.Agent{Provider: llmtest.Provider(llmtest.Replies(reply)), Tools: counter()})
			cancel()
			if len(got) != len(want) || slices.Contains(got, "") {
				t.Fatalf("%d calls have the results %q", len(want), got)
			}
		}
	})
}

// slowly makes the first reply take ten seconds to end, and then fail if asked to.
func slowly(p llm.Provider, failure error) llm.Provider {
	return llm.ProviderFunc(func(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
		return func(yield func(llm.Event, error) bool) {
			for event, err := range p.Stream(ctx, req) {
				if _, done := event.(llm.Done); done && len(req.Messages) == 1 {
					time.Sleep(10 * time.Second)
					err = failure
				}
				if !yield(event, err) {
					return
				}
			}
		}
	})
}

func TestReadsRunTogetherWhileTheReplyStreams(t *testing.T) {
	const slow = `{"seconds":10}`
	reads := llmtest.Call("get", slow).And("get", slow).And("get", slow)
	for _, c := range []struct {
		reply   llmtest.Reply
		limit   int
		seconds float64
	}{{reads, 0, 10}, {reads, 2, 20}, {reads, 1, 30}, {reads.And("raise", slow).And("get", slow), 0, 30}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, _, err := run(t.Context(), &agent.Agent{Provider: slowly(llmtest.Provider(llmtest.Replies(c.reply)), nil), Tools: counter(), MaxParallelTools: c.limit})
			if took := time.Since(began).Seconds(); err != nil || took != c.seconds {
				t.Errorf("%d calls, %d at once, took %gs on the fake clock (%v)", len(c.reply.Calls), c.limit, took, err)
			}
		})
	}
}

func TestAFailedReplyChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, tools := errors.New("broken"), counter()
		_, m, err := run(t.Context(), &agent.Agent{Provider: slowly(llmtest.Provider(llmtest.Replies(llmtest.Call("get", "").And("raise", ""))), broken), Tools: tools})
		if now, _ := tools[0].Run(t.Context(), llm.ToolCall{}); !errors.Is(err, broken) || len(m.Messages) != 1 || now.Text != "0" {
			t.Errorf("got %v, %d messages, and the counter at %s", err, len(m.Messages), now.Text)
		}
	})
}

func TestHooksRewriteAnswerAndAmend(t *testing.T) {
	crash := agent.NewTool("crash", "", func(context.Context, struct{}) (agent.Result, error) { panic("oops") })
	a := &agent.Agent{Provider: llmtest.Provider(llmtest.Replies(llmtest.Call("old", "").And("known", "").And("crash", ""))), Tools: append(counter(), crash)}
	a.Hooks.BeforeTool = func(_ context.Context, call *llm.ToolCall) (*agent.Result, error) {
		if call.Name == "old" {
			call.Name = "raise"
		}
		return map[string]*agent.Result{"known": {Text: "answered"}}[call.Name], nil
	}
	a.Hooks.AfterTool = func(_ context.Context, _ llm.ToolCall, result *agent.Result) { result.Text += "!" }
	if got, _, err := run(t.Context(), a); err != nil || !slices.Equal(got, []string{"1!", "answered", "the crash tool crashed: oops!"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCompactHookFollowsAnOverflow(t *testing.T) {
	m := &agent.Memory{}
	m.Say("old")
	m.Say("new")
	a := agent.Agent{Provider: llm.ProviderFunc(func(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
		if len(req.Messages) > 1 {
			return func(yield func(llm.Event, error) bool) { yield(nil, &llm.Error{Kind: llm.KindOverflow}) }
		}
		return llmtest.Provider(llmtest.Replies()).Stream(ctx, req)
	})}
	a.Hooks.Compact = func(context.Context, error) error { m.Messages = m.Messages[1:]; return nil }
	if reply, err := a.Run(t.Context(), m); err != nil || reply.Message.Text() != "done" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestMaxRounds(t *testing.T) {
	endless := llmtest.Provider(func(llmtest.Request) llmtest.Reply { return llmtest.Call("get", "") })
	if got, _, err := run(t.Context(), &agent.Agent{Provider: endless, Tools: counter(), MaxRounds: 3}); !errors.Is(err, agent.ErrMaxRounds) || len(got) != 3 {
		t.Errorf("got %q, %v", got, err)
	}
}
