package conversation

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

const (
	writerRole = `You are a software engineer doing one task for another, in a private copy of the project. Make the smallest change that does the job, and run the project's checks. Do not commit: when you end, the files that you changed are merged. Your last message is all that the other sees, so say briefly what changed, how it was checked and what is left.`
	answerOnly = "\nYour last message is all that the agent who called you sees."
)

// delegation is one task of a sub-agent, which has a conversation and a
// transcript of its own.
type delegation struct {
	parent *Conversation
	task   tools.Task
	spec   Spec
	calls  int
}

// delegate is the task tool's work.
func (c *Conversation) delegate(ctx context.Context, task tools.Task) (agent.Result, error) {
	d := &delegation{parent: c, task: task, spec: Spec{Role: prompt.Researcher, Model: c.spec.Model}}
	described, err := d.findAgent()
	if err != nil {
		return agent.Result{}, err
	}
	d.spec.Tools = func(all tools.Set) tools.Set { return d.pickTools(all, described) }
	d.chooseModel(ctx, described)
	if task.Write {
		return d.runInCopy(ctx, words.Paragraphs(described.Body, writerRole))
	}
	d.spec.Mode = guard.Plan
	if described.Body != "" {
		d.setRole(described.Body+answerOnly, c.workspace.Dirs.Cwd)
	}
	services := *c.services
	services.Workspace.Guard = c.workspace.Guard
	findings, err := d.run(ctx, &services)
	return agent.Result{Text: findings, Detail: tools.Detail{Note: words.Plural(d.calls, "call")}}, err
}

func (d *delegation) setRole(text, cwd string) {
	d.spec.System = fmt.Sprintf("%s\nWorking directory: %s (%s)", text, cwd, runtime.GOOS)
}

// findAgent returns the zero agent for a task that names none.
func (d *delegation) findAgent() (prompt.Agent, error) {
	if d.task.Agent == "" {
		return prompt.Agent{}, nil
	}
	names := []string{"leave agent out"}
	for _, described := range d.parent.services.Library().Agents() {
		if strings.EqualFold(described.Name, d.task.Agent) {
			return described, nil
		}
		names = append(names, described.Name)
	}
	// Commands and skills that were written for Claude Code ask for its built-in agents.
	if slices.Contains([]string{"general-purpose", "explore", "plan"}, strings.ToLower(d.task.Agent)) {
		return prompt.Agent{}, nil
	}
	return prompt.Agent{}, fmt.Errorf("there is no agent %q; %s", d.task.Agent, strings.Join(names, ", or use "))
}

// pickTools gives a sub-agent what its file asks for, of what it may have.
func (d *delegation) pickTools(all tools.Set, described prompt.Agent) tools.Set {
	// Plan mode runs commands unasked, which a user in ask mode has not allowed.
	mayRun := d.parent.workspace.Guard.Mode() != guard.Ask
	if limit := d.parent.spec.Tools; limit != nil {
		all = limit(all)
	}
	reading := all.ReadOnly()
	return slices.DeleteFunc(slices.Clone(all), func(t tools.Tool) bool {
		name := t.Name
		if t.Kind == tools.Job {
			name = "bash"
		}
		listed := slices.Contains(described.Tools, name)
		switch {
		case t.Kind == tools.Delegate, t.Kind == tools.Other, described.Tools != nil && !listed, slices.Contains(described.Without, name):
			return true
		case d.task.Write, len(reading.Only(t.Name)) > 0:
			return false
		}
		return !listed || t.Kind != tools.Fetch && (name != "bash" || !mayRun)
	})
}

// chooseModel takes the model that the agent's file names. A file that came with
// the project cannot send the code to another provider, and no file can send it
// on from a private server.
func (d *delegation) chooseModel(ctx context.Context, described prompt.Agent) {
	if described.Model == "" {
		return
	}
	own := d.parent.Model()
	model, err := d.parent.services.OpenModel(ctx, described.Model, own.Provider)
	if err == nil && (described.FromProject || d.spec.Model.Private()) && !sameServer(model.Model(), own) {
		err = errors.New("it is another provider's")
	}
	if err == nil {
		err = model.Prepare(ctx)
	}
	if err != nil {
		d.parent.services.Warn(fmt.Sprintf("the agent %s runs on %s in place of %s: %v", described.Name, own.ID, described.Model, err))
		return
	}
	d.spec.Model = model
}

func sameServer(a, b llm.Model) bool { return a.Provider == b.Provider && a.BaseURL == b.BaseURL }

// run lets the sub-agent work, and returns its last message.
func (d *delegation) run(ctx context.Context, services *Services) (string, error) {
	var child *Conversation
	host := Host{OnAside: d.parent.host.OnAside, OnActivity: d.parent.host.OnActivity}
	host.OnEvent = func(event agent.Event) {
		switch event := event.(type) {
		case agent.ToolStarted:
			d.calls++
			subject := termtext.Line(child.Describe(event.Call).Subject, subjectLength)
			agent.Report(ctx, fmt.Sprintf("%s; now %s %s", words.Plural(d.calls, "call"), event.Call.Name, subject))
		case agent.Streamed:
			if retry, ok := event.Event.(llm.Retrying); ok {
				agent.Report(ctx, "retrying: "+child.redactor.Redact(retry.Err.Error()))
			}
		case agent.Replied:
			notify(host.OnAside, event.Reply)
		}
	}
	child = New(services.Sessions.Tasks(d.parent.Session.ID, services.Workspace.Dirs.Cwd).New(), d.spec, services, host)
	child.parent, child.hooks.halt = d.parent, d.parent.hooks.halt
	defer child.Session.Close()

	if err := child.Prepare(); err != nil {
		return "", err
	}
	if err := child.add(session.NewItem(session.Prompt, llm.UserText(d.task.Prompt)), nil); err != nil {
		return "", err
	}
	answer, err := child.Run(ctx)
	if err != nil {
		return "", fmt.Errorf("the sub-agent did not finish: %w", err)
	}
	return answer, nil
}
