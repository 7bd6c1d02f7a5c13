package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Uncommitted returns the lines of "git status --short" for the work tree that holds dir.
func Uncommitted(ctx context.Context, env environ.Env, dir string) ([]string, error) {
	// To compare a file, git would run the filter that the repository names for it.
	filters, _ := Command(ctx, env, dir, "config", "-z", "--name-only", "--get-regexp", `^filter\.`).Output() // it fails if there are none
	env = slices.Clone(env)
	count := 0
	for key := range strings.FieldsFuncSeq(string(filters), func(r rune) bool { return r == 0 }) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	env = append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
	if count > 0 { // git before 2.31 does not read those variables
		if Command(ctx, env, dir, "--config-env=assay.probe=GIT_CONFIG_COUNT", "version").Run() != nil {
			return nil, fmt.Errorf("this git cannot turn off the %d settings of filters", count)
		}
	}
	// It runs in the background, so it gets no threads of its own.
	out, err := Command(ctx, env, dir, "--no-optional-locks", "-c", "color.status=false", "-c", "core.quotePath=false", "-c", "core.preloadIndex=false", "-c", "index.threads=1",
		"status", "--short", "--no-branch", "--untracked-files=normal", "--ignore-submodules=dirty").Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}
