package search

import (
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search/tree"
)

// Ignored is what a look at the ignored files turned up, after a call found nothing.
type Ignored struct {
	// Matches are the absolute paths of the first few that it would have found.
	Matches []string
	// Unchecked are the absolute paths of ignored folders too large to look through.
	Unchecked []string
}

// add reports whether more matches are wanted.
func (i *Ignored) add(path string) bool {
	const enough = 3
	i.Matches = append(i.Matches, path)
	return len(i.Matches) < enough
}

// These keep the look at ignored files short, though node_modules and logs are among them.
const (
	maxSample   = 2000
	sampleBlock = 1 << 20
)

// sampleIgnored returns the ignored entries nearest to the top, and the ignored
// folders of which that is not all.
func (v *view) sampleIgnored() (sample []*tree.Entry, unchecked []string) {
	type item struct {
		*tree.Entry
		top string // the ignored entry that it lies in
	}
	var queue []item
	for _, path := range v.Ignored {
		entry := &tree.Entry{Path: path}
		if strings.HasSuffix(path, "/") {
			entry.Kind = tree.Folder
		}
		queue = append(queue, item{entry, path})
	}
	for ; len(queue) > 0 && len(sample) < maxSample; queue = queue[1:] {
		next := queue[0]
		sample = append(sample, next.Entry)
		if next.Kind != tree.Folder {
			continue
		}
		found, _ := os.ReadDir(v.tree.Abs(next.Path)) // a hint may be incomplete
		for _, e := range found {
			if e.IsDir() && e.Name() != ".git" {
				queue = append(queue, item{&tree.Entry{Path: next.Path + e.Name() + "/", Kind: tree.Folder}, next.top})
			} else if e.Type().IsRegular() {
				queue = append(queue, item{&tree.Entry{Path: next.Path + e.Name()}, next.top})
			}
		}
	}
	tops := map[string]bool{}
	for _, left := range queue {
		if strings.HasSuffix(left.top, "/") && !tops[left.top] {
			tops[left.top], unchecked = true, append(unchecked, v.tree.Abs(left.top))
		}
	}
	slices.Sort(unchecked)
	return sample, unchecked
}
