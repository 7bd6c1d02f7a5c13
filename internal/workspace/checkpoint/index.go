package checkpoint

import (
	"bytes"
	"cmp"
	"os"

	"github.com/assay-agent/assay/internal/git/gitindex"
)

// Any "git status" may rewrite git's index, so two are compared by what they stage.

// staged reads a copy of an index. One that is absent stages nothing.
func (c *copies) staged(gitDir anyName, st state) (gitindex.Staged, error) {
	if st.Kind == absent {
		return gitindex.Staged{}, nil
	}
	data, err := os.ReadFile(c.path(st.Hash))
	if err != nil {
		return gitindex.Staged{}, err
	}
	return gitindex.Parse(data, string(gitDir))
}

// describeIndexes fills in the values of indexes. Those that cannot be read are
// left to be compared by their bytes.
func (c *copies) describeIndexes(gitDir anyName, states ...*state) {
	digests := map[hash]string{}
	for _, st := range states {
		if st.Kind != file {
			continue
		}
		st.Value = cmp.Or(st.Value, digests[st.Hash])
		if st.Value == "" {
			if index, err := c.staged(gitDir, *st); err == nil {
				st.Value = index.Digest()
			}
		}
		digests[st.Hash] = st.Value
	}
}

// keepStaged changes the index target as the user has changed was into now.
func (c *copies) keepStaged(gitDir anyName, target *state, was, now state) error {
	base, baseErr := c.staged(gitDir, was)
	ours, ourErr := c.staged(gitDir, now)
	theirs, theirErr := c.staged(gitDir, *target)
	if err := cmp.Or(baseErr, ourErr, theirErr); err != nil {
		return err
	}
	data, err := gitindex.Merge(base, ours, theirs)
	if err != nil {
		return err
	}
	merged := state{Kind: file, Mode: cmp.Or(now.Mode, 0o644), Size: int64(len(data)), Source: inStore}
	merged.Hash, _ = digest(bytes.NewReader(data), merged.Size) // the size is right
	if err := save(c.path(merged.Hash), data); err != nil {
		return err
	}
	c.describeIndexes(gitDir, &merged)
	*target = merged
	return nil
}
