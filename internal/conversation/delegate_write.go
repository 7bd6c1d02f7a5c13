package conversation

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/replica"
)

// runInCopy lets the sub-agent work in a private copy of the project, and then
// brings its changes back.
func (d *delegation) runInCopy(ctx context.Context, role string) (agent.Result, error) {
	w := d.parent.workspace
	switch {
	case w.Guard.Mode() == guard.Plan:
		return agent.Result{}, errors.New("refused: nothing can be changed now, so leave write out")
	case w.Dirs.Broad():
		return agent.Result{}, errors.New("the project is a whole home folder, which is too much to copy; make the change yourself")
	}
	// A task starts while its reply still streams, and a reply that fails must change nothing.
	select {
	case <-d.parent.replyStored:
	case <-ctx.Done():
		return agent.Result{}, ctx.Err()
	}
	private, err := w.OpenCopy(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("cannot copy the project: %w; make the change yourself", err)
	}
	defer private.Close()

	services := *d.parent.services
	services.Workspace = *private.Workspace
	d.setRole(role, private.Dirs.Cwd)
	// A path into the project itself would lead the sub-agent round the merge, and undo.
	d.task.Prompt = movePaths(d.task.Prompt, w.Dirs.Project, private.Dirs.Project)
	answer, runErr := d.run(ctx, &services)
	changes, err := private.Changes(context.WithoutCancel(ctx)) // an interrupt must not cost the work
	if err != nil {
		return agent.Result{}, cmp.Or(runErr, err)
	}
	// The copy is about to go, so paths in it must name the project's own files.
	answer = movePaths(answer, private.Dirs.Project, w.Dirs.Project)
	if len(changes) == 0 {
		return agent.Result{Text: words.Paragraphs(answer, "[It changed no file.]"), Detail: tools.Detail{Note: "no changes"}}, runErr
	}
	result, err := d.merge(ctx, changes, runErr)
	if err != nil {
		kept := d.keep(changes)
		if runErr != nil || ctx.Err() != nil { // the model may not get to say so
			d.parent.services.Warn("a sub-agent's unfinished work was not merged. " + kept)
		}
		// No error: the loop would put its own words in the place of an interrupted one.
		return agent.Result{Text: fmt.Sprintf("none of the sub-agent's changes were made: %v. %s\n%s", err, kept, answer), IsError: true}, nil
	}
	result.Text = words.Paragraphs(answer, result.Text)
	return result, nil
}

// movePaths rewrites the paths in a text that lie at or below the folder from.
func movePaths(text, from, to string) string {
	whole := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(from) + `(\.?(?:$|[^\w.-]))`)
	return whole.ReplaceAllString(text, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
}

// merge brings back the work of a sub-agent that has finished, one at a time.
func (d *delegation) merge(ctx context.Context, changes []replica.Change, unfinished error) (agent.Result, error) {
	if unfinished != nil {
		return agent.Result{}, unfinished
	}
	d.parent.merging.Lock()
	defer d.parent.merging.Unlock()
	return d.parent.workspace.Merge(ctx, changes)
}

// keep saves work that could not be merged where the model can read it, and says where.
func (d *delegation) keep(changes []replica.Change) string {
	folder := filepath.Join(guard.OutputFolder(d.parent.workspace.Dirs), "task-"+rand.Text()[:8])
	var lacking []string
	for _, change := range changes {
		if change.Perm == 0 {
			lacking = append(lacking, change.Name+" ("+cmp.Or(change.Unfit, "it was removed")+")")
			continue
		}
		path := filepath.Join(folder, change.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(change.Content), 0o600)); err != nil {
			return "Its work could not be kept, so give the task again: " + err.Error()
		}
	}
	if lacking != nil {
		folder += ", but for " + termtext.Line(strings.Join(lacking, ", "), 1000)
	}
	return fmt.Sprintf("Its versions of the files are in %s; apply what is needed, or give the task again.", folder)
}
