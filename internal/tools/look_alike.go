package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/search"
)

// lookAlikes returns the files that a path which does not exist may have meant:
// neighbours with nearly its name, or else files of that name elsewhere.
func lookAlikes(w *Workspace, path string) []string {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	stem := func(name string) string { return gist(strings.TrimSuffix(name, filepath.Ext(name))) }
	const longEnough = 6 // for a slip of one letter to tell
	want := gist(name)
	for _, alike := range []func(other string) bool{
		func(other string) bool { return gist(other) == want },
		func(other string) bool { return stem(other) == stem(name) && stem(name) != "" },
		func(other string) bool {
			return len(want) >= longEnough && levenshtein.ComputeDistance(gist(other), want) == 1
		},
	} {
		var near []string
		for _, entry := range entries {
			if alike(entry.Name()) {
				near = append(near, filepath.Join(dir, entry.Name()))
			}
		}
		if near != nil {
			return near
		}
	}
	return namesakes(w, path)
}

// gist returns the letters and digits of a name, without case or accents.
func gist(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
}

// namesakes returns the project's files with the same name, first those whose path ends most like it.
func namesakes(w *Workspace, path string) (paths []string) {
	const patience, most = time.Second, 200
	name := filepath.Base(path)
	if w.Search == nil || w.Dirs.Broad() || !fspath.Within(w.Dirs.Project, path) || strings.ContainsAny(name, `*?[]{}!\`) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	found, _ := w.Search.Find(ctx, search.FindQuery{Globs: []string{"**/" + name}, Limit: most}) // it is only a hint
	for _, entry := range found.Entries {
		paths = append(paths, entry.Path)
	}
	shared := func(other string) (n int) {
		for n < min(len(path), len(other)) && path[len(path)-1-n] == other[len(other)-1-n] {
			n++
		}
		return n
	}
	order.Stable(paths, func(a, b string) int { return shared(b) - shared(a) })
	return paths
}
