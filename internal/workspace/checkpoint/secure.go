package checkpoint

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// maxReaders is how many files are read at once, and how many gits are asked.
const maxReaders = 4

// pending is a file whose content has no source yet.
type pending struct {
	*node
	// dir is its folder below the top of repo, with forward slashes.
	dir  string
	repo *repository
}

func (p pending) inRepo() string { return path.Join(p.dir, p.name) }

func (p pending) path() string { return filepath.Join(p.repo.top, p.dir, p.name) }

// securer goes through a scan for the files that need a source.
type securer struct {
	env    environ.Env
	stored map[hash]bool
	repos  []*repository
	used   int64 // bytes of the scan that are in the store
}

// secure gives each file in the tree a source, and reports whether any had none.
func (s *Store) secure(ctx context.Context, tree *node) (learnt bool, err error) {
	// Another process may have pruned what an earlier scan stored.
	stored, err := s.objects()
	if err != nil {
		return false, err
	}
	sec := securer{env: s.Env, stored: stored}
	sec.gather(tree, "", sec.open(s.Root, tree))
	var rest []pending
	for _, repo := range sec.repos {
		learnt = learnt || repo.indexChanged || len(repo.pending) > 0
		if s.relies(repo) {
			if err := repo.consult(ctx); err != nil {
				return false, err
			}
		}
		rest = append(rest, slices.DeleteFunc(repo.pending, func(p pending) bool { return p.Source == inGit })...)
	}
	// If not all fit, small files are the likelier to be someone's work.
	slices.SortFunc(rest, func(a, b pending) int { return cmp.Compare(a.Size, b.Size) })
	var room atomic.Int64
	room.Store(s.limits.scan - sec.used)
	return learnt, parallel.Each(ctx, len(rest), maxReaders, func(i int) error {
		return s.keep(rest[i].path(), &rest[i].state, rest[i].repo.committed, &room)
	})
}

func (sec *securer) open(top string, n *node) *repository {
	repo := openRepository(workTree{top, sec.env}, n.child(".git"))
	sec.repos = append(sec.repos, repo)
	return repo
}

func (sec *securer) gather(n *node, dir string, repo *repository) {
	for i := range n.children {
		p := pending{&n.children[i], dir, repo}
		switch {
		case p.child(".git") != nil:
			sec.gather(p.node, "", sec.open(p.path(), p.node))
		case p.Kind == folder:
			sec.gather(p.node, p.inRepo(), repo)
		case !p.hasContent(), p.Source == nowhere, p.Source == inGit && repo.stillTracks(p):
		case p.Source == inStore && sec.stored[p.Hash]:
			sec.used += p.Size
		default:
			p.Source = undecided
			repo.pending = append(repo.pending, p)
		}
	}
}

// relies reports whether it is worth leaving a repository's files to git. For a
// few, a copy is quicker than asking, and it outlives the repository.
func (s *Store) relies(repo *repository) bool {
	var size int64
	for _, p := range repo.pending {
		size += p.Size + fileCost
	}
	// Deleting a nested repository's files is likely to delete its objects too.
	if info, err := os.Lstat(filepath.Join(repo.top, ".git")); err != nil {
		return false
	} else if info.IsDir() && repo.top != s.Root {
		return size > s.limits.nested
	}
	return size > s.limits.few
}
