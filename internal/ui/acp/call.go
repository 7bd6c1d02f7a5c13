package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/markup"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

const titleLength = 200

func kindOf(call app.Call) sdk.ToolKind {
	switch call.Kind {
	case tools.Read:
		return sdk.ToolKindRead
	case tools.Change:
		return sdk.ToolKindEdit
	case tools.Search:
		return sdk.ToolKindSearch
	case tools.Command, tools.Job:
		return sdk.ToolKindExecute
	case tools.Fetch:
		return sdk.ToolKindFetch
	case tools.Delegate:
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func titleOf(call app.Call) string { return termtext.Line(call.Tool+" "+call.Subject, titleLength) }

func verbatim(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(markup.Fence(text, "")))}
}

func callStarted(call app.Call) sdk.SessionUpdate {
	options := []sdk.ToolCallStartOpt{sdk.WithStartKind(kindOf(call)), sdk.WithStartStatus(sdk.ToolCallStatusInProgress)}
	if arguments := json.RawMessage(call.Arguments); json.Valid(arguments) {
		options = append(options, sdk.WithStartRawInput(arguments))
	}
	return sdk.StartToolCall(sdk.ToolCallId(call.ID), titleOf(call), options...)
}

func callFinished(cwd string, e app.ToolFinished) sdk.SessionUpdate {
	status, content := sdk.ToolCallStatusCompleted, diffsByFile(cwd, e.Diff)
	if e.Failed || e.Dropped {
		status = sdk.ToolCallStatusFailed
	}
	if content == nil {
		content = verbatim(e.Text)
	}
	options := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)}
	if e.Path != "" {
		location := sdk.ToolCallLocation{Path: e.Path}
		if e.Line > 0 {
			location.Line = new(int64(e.Line))
		}
		options = append(options, sdk.WithUpdateLocations([]sdk.ToolCallLocation{location}))
	}
	return sdk.UpdateToolCall(sdk.ToolCallId(e.Call.ID), options...)
}

// diffsByFile is [diffs] for a change to any number of files, whose names start from cwd.
func diffsByFile(cwd, unified string) (content []sdk.ToolCallContent) {
	for _, file := range edit.SplitDiff(unified) {
		content = append(content, diffs(fspath.From(fspath.Resolve(cwd), filepath.FromSlash(file.Name)), file.Text)...)
	}
	return content
}

// diffs turns each hunk of a unified diff into the two texts that editors compare.
func diffs(path, unified string) (content []sdk.ToolCallContent) {
	for _, hunk := range strings.Split(unified, "\n@@ ")[1:] {
		header, body, _ := strings.Cut(hunk, "\n")
		var before, after strings.Builder
		for line := range strings.Lines(strings.TrimSuffix(body, "\n") + "\n") {
			if line[0] == ' ' || line[0] == '-' {
				before.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				after.WriteString(line[1:])
			}
		}
		if strings.HasPrefix(header, "-0,0 ") {
			content = append(content, sdk.ToolDiffContent(path, after.String()))
		} else {
			content = append(content, sdk.ToolDiffContent(path, after.String(), before.String()))
		}
	}
	return content
}

// ask puts a question as a request for permission, which is the one kind of
// question that every editor can show.
func (s *session) ask(ctx context.Context, q app.Asked) ask.Answer {
	if q.Kind == ask.Line || q.Kind == ask.Secret {
		s.remark("assay needs something typed that an editor cannot ask for; run `assay` in a terminal once to set it up.")
		return ask.Answer{}
	}
	var options []sdk.PermissionOption
	answers := map[sdk.PermissionOptionId]ask.Answer{}
	offer := func(id, name string, kind sdk.PermissionOptionKind, answer ask.Answer) {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Name: name, Kind: kind})
		answers[sdk.PermissionOptionId(id)] = answer
	}
	for _, option := range q.Options {
		offer("pick:"+option.Value, strings.TrimSpace(option.Value+" "+option.Description), sdk.PermissionOptionKindAllowOnce, ask.Answer{Text: option.Value})
	}
	if q.Kind != ask.Choice {
		offer("allow", "Yes", sdk.PermissionOptionKindAllowOnce, ask.Answer{Yes: true})
	}
	if q.Always != "" {
		offer("always", "Always allow "+q.Always, sdk.PermissionOptionKindAllowAlways, ask.Answer{Yes: true, Always: true})
	}
	offer("reject", "No", sdk.PermissionOptionKindRejectOnce, ask.Answer{})

	id, title := sdk.ToolCallId(cmp.Or(q.Call.ID, "question-"+rand.Text())), titleOf(q.Call)
	if q.Call.ID == "" {
		title = q.Title
		s.update(sdk.StartToolCall(id, title, sdk.WithStartKind(sdk.ToolKindOther)))
		defer s.update(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	}
	reply, err := s.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: s.id, Options: options,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: id, Title: sdk.PatchSet(title), Kind: sdk.PatchSet(kindOf(q.Call)),
			Content: sdk.PatchSet(verbatim(termtext.Clean(strings.TrimSpace(q.Title + " " + q.Reason + "\n\n" + q.Body)))),
		},
	})
	if err != nil || reply.Outcome.Selected == nil {
		// The turn was cancelled. A mere no would let the model go on.
		s.app.Interrupt()
		return ask.Answer{}
	}
	return answers[reply.Outcome.Selected.OptionId]
}
