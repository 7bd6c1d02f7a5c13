package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// Confined commands have a /tmp, a home and caches of their own. The file tools
// take a path as commands do, so that the model has one view of the files.

// confinedPath returns the absolute form of a path at which commands may see
// something other than the host does.
func (w *Workspace) confinedPath(path string) (named string, differs bool) {
	named = w.Dirs.Abs(path)
	return named, w.Sandbox != nil && !fspath.Within(w.Dirs.Project, named) && w.Guard.Mode() != guard.Full
}

// destination returns the path to change so that commands find the change at path.
func (w *Workspace) destination(path string) string {
	if named, differs := w.confinedPath(path); differs && path != "" {
		if private := w.Sandbox.Destination(named); private != named {
			return private
		}
	}
	return path
}

// readView reads each layer that commands see at path, and joins the results.
func (w *Workspace) readView(ctx context.Context, path string, read func(resolved string) (agent.Result, error)) (agent.Result, error) {
	layers := []string{path}
	named, differs := w.confinedPath(path)
	if differs {
		layers = w.Sandbox.Layers(named)
	}
	var results []agent.Result
	for _, layer := range layers {
		resolved, err := w.Guard.Read(ctx, layer)
		if err != nil {
			return agent.Result{}, err
		}
		result, err := read(resolved)
		if differs && layer != named {
			result.Text = strings.ReplaceAll(result.Text, resolved, named)
			if err != nil && strings.Contains(err.Error(), resolved) {
				err = errors.New(strings.ReplaceAll(err.Error(), resolved, named))
			}
		}
		if err != nil {
			return result, err
		}
		if foundNothing(result) && w.Guard.Private(resolved) {
			return agent.Result{}, fmt.Errorf("%s was not searched, as it is hidden or may hold secrets; use read", w.Dirs.Show(named))
		}
		results = append(results, result)
	}
	if found := slices.DeleteFunc(slices.Clone(results), foundNothing); len(found) == 2 {
		return joined(found[0], found[1]), nil
	} else if len(found) == 1 {
		return found[0], nil
	}
	return results[len(results)-1], nil
}

func foundNothing(r agent.Result) bool {
	return strings.HasPrefix(r.Text, NoHits) || strings.HasPrefix(r.Text, "No matches.") || r.Text == "[The folder is empty]"
}

func joined(own, users agent.Result) agent.Result {
	own.Text = strings.TrimSuffix(own.Text, "\n") + "\n" + users.Text
	ownDetail, _ := own.Detail.(Detail)
	usersDetail, _ := users.Detail.(Detail)
	ownDetail.Note += " and " + usersDetail.Note
	ownDetail.Shown = append(ownDetail.Shown, usersDetail.Shown...)
	own.Detail = ownDetail
	return own
}
