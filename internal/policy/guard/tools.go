package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// ChangeAll decides whether all of the files may be written, moved or removed,
// and returns their resolved paths. It asks at most one question, which shows diff.
func (g *Guard) ChangeAll(ctx context.Context, paths []string, diff string) ([]string, error) {
	mode, r := g.state()
	if mode == Plan {
		return nil, errPlan
	}
	var resolvedPaths, names, reasons, remedies []string
	for _, path := range paths {
		named, resolved := g.places.resolve(path)
		resolvedPaths, names = append(resolvedPaths, resolved), append(names, g.places.show(named, resolved))
		reason, err := r.ruling(changes, named, resolved)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.places.show(named, resolved), err)
		}
		remedy := withoutTheRule
		if reason == "" && mode != Full {
			reason, remedy = g.places.changeReason(r, named, resolved), fullMode
		}
		switch reason {
		case "":
			continue
		case outside:
			remedy = "--add-dir " + quote(folderOf(resolved))
		}
		if len(paths) > 1 {
			reason = g.places.show(named, resolved) + ": " + reason
		}
		reasons = append(reasons, reason)
		if !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	if reasons == nil {
		if !r.settings.ConfirmEdits {
			return resolvedPaths, nil
		}
		reasons, remedies = []string{confirming}, []string{`"confirmEdits": false in settings.json`}
	}
	q := ask.Question{
		Title: fmt.Sprintf("Change these %d files?", len(paths)), Body: diff, Format: ask.Diff,
		Reason: strings.Join(reasons, "; "), Remedy: strings.Join(remedies, " "),
	}
	if len(paths) == 1 {
		q.Title = "Change " + names[0] + "?"
	}
	if _, err := g.Approve(ctx, q); err != nil {
		return nil, err
	}
	// A background command has had time to put a link in the way.
	if slices.ContainsFunc(resolvedPaths, func(path string) bool { return fspath.Resolve(path) != path }) {
		return nil, errors.New("the path became a link while the user was being asked; try again")
	}
	return resolvedPaths, nil
}

// Undeclared decides on a call of a tool that does not say what it does. Only
// full mode lets it run unasked.
func (g *Guard) Undeclared(ctx context.Context, tool, arguments string) error {
	switch g.Mode() {
	case Plan:
		return errPlan
	case Full:
		return nil
	}
	_, err := g.Approve(ctx, ask.Question{Title: "Call " + tool + "?", Body: arguments, Reason: "this tool does not say what it does", Remedy: fullMode})
	return err
}
