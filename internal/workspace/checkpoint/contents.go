package checkpoint

import (
	"context"
	"errors"
	"os"
	"strings"
)

// contents reads what states refer to. It must be closed.
type contents struct {
	*parts
	readers map[string]*blobReader // by repository
	// bundled has the places of loose objects, by git's folder and then by name.
	bundled map[string]map[string][]bundlePlace
}

func (p *parts) contents() contents {
	return contents{p, map[string]*blobReader{}, map[string]map[string][]bundlePlace{}}
}

// of returns the content of st, checked against its hash. repo is where git had it.
func (c contents) of(st state, repo string) (content string, err error) {
	found := func(data []byte, err error) bool {
		content = string(data)
		sum, _ := digest(strings.NewReader(content), int64(len(content)))
		return err == nil && sum == st.Hash
	}
	if found(os.ReadFile(c.copies.path(st.Hash))) {
		return content, nil
	}
	if st.Source != inGit {
		return "", errors.New("its copy is missing or damaged")
	}
	if found(c.fromGit(st.Hash, c.dir.path("reader"))) {
		return content, nil
	}
	name := st.Hash.String()
	if c.bundled[name[:2]] == nil {
		c.bundled[name[:2]] = c.history.bundled(name[:2])
	}
	for _, place := range c.bundled[name[:2]][name[2:]] {
		if found(place.content()) {
			return content, nil
		}
	}
	if found(c.fromGit(st.Hash, repo)) {
		return content, nil
	}
	return "", errors.New("git no longer has its content")
}

func (c contents) fromGit(h hash, repo string) ([]byte, error) {
	if c.readers[repo] == nil {
		where := workTree{top: repo, env: c.Env, bare: repo == c.dir.path("reader")}
		if where.bare {
			if err := c.history.lend(repo); err != nil {
				return nil, err
			}
		}
		// Half an undo is worse than a slow one, so this cannot be interrupted.
		reader, err := where.newBlobReader(context.Background())
		if err != nil {
			return nil, err
		}
		c.readers[repo] = reader
	}
	return c.readers[repo].read(h)
}

func (c contents) close() {
	for _, reader := range c.readers {
		reader.close()
	}
}
