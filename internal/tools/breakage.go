package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/tools/lsp"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/syntax"
)

const (
	// languageWait is how long a reply's last change waits for language servers.
	languageWait = 2 * time.Second
	// mostErrors is how many errors one result lists.
	mostErrors = 12
)

// breakage follows what one conversation's changes have broken.
type breakage struct {
	mu sync.Mutex
	// broken holds the files whose syntax error the model has been told of.
	broken map[string]bool
	// unchecked holds the changes that language servers have yet to get.
	unchecked []lsp.Change
	// checks says that they have had some.
	checks bool
}

// checkSyntax is an [Observer]. A file that did not parse before says nothing about the change.
func (w *Workspace) checkSyntax(_ context.Context, saved []Saved) string {
	b := &w.own.breakage
	b.mu.Lock()
	defer b.mu.Unlock()
	var remarks []string
	for _, file := range saved {
		if file.Text == nil || file.InCells || !file.Text.IsUTF8() {
			continue
		}
		before, told := "", b.broken[file.Path]
		if file.Before != nil {
			before = file.Before.String()
		}
		text := file.Text.String()
		if !told && syntax.Harmless(file.Path, text, before) {
			continue
		}
		found := syntax.Check(file.Path, text, before)
		b.broken[file.Path] = found != nil && (told || syntax.Check(file.Path, before, before) == nil)
		if b.broken[file.Path] {
			line := ""
			if found.Line <= file.Text.Len() && !w.Guard.Private(file.Path) {
				line = "\n" + w.Excerpt(file.Text.Line(found.Line), 0)
			}
			remarks = append(remarks, fmt.Sprintf("[Syntax error at %s:%d: %s]%s", w.name(file.Path), found.Line, found.Message, line))
		} else if told {
			remarks = append(remarks, fmt.Sprintf("[The syntax error in %s is gone]", w.name(file.Path)))
		}
	}
	return strings.Join(firstOf(remarks), "\n")
}

func firstOf(lines []string) []string {
	if len(lines) > mostErrors {
		return append(lines[:mostErrors], fmt.Sprintf("[and %d more]", len(lines)-mostErrors))
	}
	return lines
}

// noteChanges is an [Observer]. Language servers get a reply's changes together,
// as the first of them may well break what the next mends.
func (w *Workspace) noteChanges(_ context.Context, saved []Saved) string {
	textOf := func(t *edit.Text) *string {
		if t == nil {
			return nil
		}
		return new(edit.Display(t.String()))
	}
	b := &w.own.breakage
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, file := range saved {
		if w.Languages != nil && fspath.Within(w.Languages.Root(), file.Path) && !file.InCells {
			c := lsp.Change{Path: file.Path, Before: textOf(file.Before), After: textOf(file.Text)}
			if file.Moved {
				c.Before = nil
			}
			b.unchecked = append(b.unchecked, c)
		}
	}
	return ""
}

// languageErrors returns the errors that language servers have found since the
// last result, or "". It waits for them only after a reply's last change.
func languageErrors(ctx context.Context, w *Workspace) string {
	b := &w.own.breakage
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unchecked == nil && !b.checks || slices.ContainsFunc(agent.Later(ctx), w.own.tools.changesFiles) {
		return ""
	}
	var patience time.Duration
	if b.unchecked != nil {
		w.Languages.Check(b.unchecked)
		b.unchecked, b.checks, patience = nil, true, languageWait
	}
	var lines []string
	for _, e := range w.Languages.Fresh(ctx, patience) {
		if fspath.Within(w.Dirs.Project, e.Path) && !w.Guard.Private(e.Path) {
			message := strings.Join(strings.Fields(w.Guard.Redactor().Redact(e.Message)), " ")
			lines = append(lines, fmt.Sprintf("%s:%d: %.300s", w.name(e.Path), e.Line, message))
		}
	}
	if lines == nil {
		return ""
	}
	return "[New errors since your changes, from the language server:]\n" + strings.Join(firstOf(lines), "\n")
}

// withLanguageErrors adds them to a result. A command's keeps its exit code last.
func withLanguageErrors(ctx context.Context, w *Workspace, result agent.Result) agent.Result {
	errors := languageErrors(ctx, w)
	if detail, _ := result.Detail.(Detail); errors != "" && detail.Command != nil {
		result.Text = errors + "\n[The command's output:]\n" + result.Text
	} else if errors != "" {
		result.Text += "\n" + errors
	}
	return result
}
