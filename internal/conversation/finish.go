package conversation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// maxReminders is how often in a row a model is asked again for an answer.
const maxReminders = 3

// IncompleteError says that the model stopped, or was stopped by a hook, without
// giving an answer.
type IncompleteError struct {
	// Stop is how its last reply ended.
	Stop llm.Stop
	// Reason says why that was not the answer, and what to do.
	Reason string
}

func (e *IncompleteError) Error() string { return "the task is not finished: " + e.Reason }

// ending is what is known of how the current run may end.
type ending struct {
	last agent.Reply
	// answer is the last reply's text, after that of the replies which it goes on from.
	answer    string
	reminders int
}

func (e *ending) note(reply agent.Reply) {
	if e.last.Stop != llm.StopLength || e.reminders == 0 {
		e.answer = ""
	}
	e.last, e.answer = reply, e.answer+reply.Message.Text()
}

// finisher decides whether a run is over.
type finisher struct{ *Conversation }

// afterRound is the loop's [agent.Hooks.TakeInput]. It reports whether the model
// has been told something that it must go on with.
func (c finisher) afterRound(ctx context.Context) (bool, error) {
	if halt := c.hooks.halt.Load(); halt != nil {
		return false, halt
	}
	last := c.ending.last
	if last.Stop == llm.StopRefusal {
		return false, &IncompleteError{last.Stop, "the model, or its provider's filter, declined to go on; reword the request, or try another model"}
	}
	var took bool
	var err error
	if c.host.TakeInput != nil {
		took, err = c.host.TakeInput(ctx)
	}
	if took || err != nil || len(llm.Blocks[llm.ToolCall](last.Message)) > 0 {
		c.ending.reminders = 0
		return took, err
	}
	if fault, found := c.faultOf(last); found {
		if c.ending.reminders == maxReminders {
			return false, &IncompleteError{last.Stop, fault.problem + "; " + fault.remedy}
		}
		c.ending.reminders++
		c.services.Warn(fault.problem + "; asking again")
		return true, c.tell(session.News, "", "", fault.reminder)
	}
	c.ending.reminders = 0
	if c.host.Accept == nil {
		return false, nil
	}
	objection, err := c.host.Accept(ctx, c.ending.answer)
	if objection == "" {
		return false, err
	}
	// After an error too: the model should know how things stand when the user goes on.
	return true, errors.Join(err, c.tell(session.News, "", "", objection))
}

// fault is why a reply with no call is no answer. The user is told the problem
// and in the end the remedy, and the model gets the reminder.
type fault struct{ problem, remedy, reminder string }

func (c finisher) faultOf(reply agent.Reply) (f fault, found bool) {
	offered := make([]llm.Tool, len(c.agent.Tools))
	for i, tool := range c.agent.Tools {
		offered[i] = tool.Tool
	}
	text := strings.TrimSpace(reply.Message.Text())
	callAsText := llm.EndsWithCall(text, offered) || slices.ContainsFunc(llm.Blocks[llm.Reasoning](reply.Message), func(r llm.Reasoning) bool {
		return llm.EndsWithCall(r.Text, offered)
	})
	switch {
	case reply.Stop == llm.StopLength && text == "":
		return fault{"the model spent its whole reply on reasoning", "lower /thinking, or split the task",
			"[Your reply reached its length limit while you were still reasoning. Reason less, and take the next step.]"}, true
	case reply.Stop == llm.StopLength:
		return fault{"the reply was cut off at the model's length limit", `say "continue" for the rest`,
			"[Your reply was cut off at its length limit. Go on from exactly where it stopped.]"}, true
	case callAsText:
		return fault{"the model wrote a tool call as text, which was not run", "turn on the server's parser for tool calls, or try another model",
			"[You wrote a tool call as text, so it was not run. Make it as a real call, outside your reasoning. If it was only an example, end with a sentence.]"}, true
	case text == "":
		return fault{"the model's reply was empty", "ask again, or try another model",
			"[Your reply was empty. Go on with the task; if it is done, say what you did.]"}, true
	}
	return fault{}, false
}
