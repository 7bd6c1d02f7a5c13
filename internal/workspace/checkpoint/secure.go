package checkpoint

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// pending is a file whose content has no source yet.
type pending struct {
	*node
	*parent
}

// parent is the folder of pending files.
type parent struct {
	// dir is below the top of repo, with forward slashes.
	dir   string
	repo  *repository
	rules lazyRules
	inGit bool
	// ignored returns the number of entries in the ignored folder that this one
	// is or lies in, or else zero.
	ignored func() int
}

func (p pending) inRepo() string {
	if p.dir == "" {
		return p.name
	}
	return p.dir + "/" + p.name
}

func (p pending) path() string { return filepath.Join(p.repo.top, p.dir, p.name) }

// urgency says how likely a file is to be someone's work, most likely first.
type urgency int

const (
	essential urgency = iota
	ignoredSmall
	large
	ignoredLarge
	ignoredBulk
)

func (p pending) urgency() urgency {
	const few = 200
	if p.inGit {
		if p.Size <= smallFile || p.name == "index" {
			return essential
		}
		return large
	}
	among := p.ignored()
	ignored := among > 0 || p.rules().Ignored(p.name, false)
	switch {
	case !ignored && p.Size <= smallFile:
		return essential
	case !ignored:
		return large
	case among > few:
		return ignoredBulk
	case p.Size <= smallFile:
		return ignoredSmall
	}
	return ignoredLarge
}

// securer goes through a scan for the files that need a source.
type securer struct {
	*scanner
	stored map[hash]bool
	repos  []*repository
	used   int64 // bytes of the scan that are in the store
}

// secure gives the files in the tree a source, and reports whether any had none.
func (s *scanner) secure(tree *node) (learnt bool, err error) {
	// Another process may have pruned what an earlier scan stored.
	stored, err := s.copies.all()
	if err != nil {
		return false, err
	}
	sec := securer{scanner: s, stored: stored}
	sec.gatherRoot(s.Root, tree)
	var rest []pending
	for _, repo := range sec.repos {
		learnt = learnt || repo.indexChanged || len(repo.pending) > 0
		// For a few files, a copy is quicker than asking git.
		if cost(repo.pending) > smallFile && fspath.Exists(filepath.Join(repo.top, ".git")) {
			if err := repo.consult(s.life); err != nil {
				return false, err
			}
		}
		rest = append(rest, slices.DeleteFunc(repo.pending, func(p pending) bool { return p.Source == inGit })...)
	}
	return learnt, sec.copyAll(rest)
}

// cost leaves out git's own files, which git cannot give back.
func cost(files []pending) (bytes int64) {
	for _, p := range files {
		if !p.inGit {
			bytes += p.Size + fileCost
		}
	}
	return bytes
}

// copyAll copies the files, as far as the limits and the disk allow. One for
// which time or disk runs out is tried again by the next scan.
func (sec *securer) copyAll(files []pending) error {
	if len(files) == 0 {
		return nil
	}
	var classes [ignoredBulk + 1][]pending
	order.Sort(files, func(a, b pending) int { return cmp.Compare(a.Size, b.Size) })
	if cost(files) <= sec.limits.floor {
		classes[essential], files = files, nil
	}
	for _, p := range files {
		u := p.urgency()
		classes[u] = append(classes[u], p)
	}
	room, floor := allow(maxCopied-sec.used), allow(sec.limits.floor)
	forIgnored := allow(max(sec.limits.ignored-sec.used, sec.limits.floor))
	for u, class := range classes {
		u := urgency(u)
		// The transcript and the records need some of the disk too.
		disk := allow(freeSpace(sec.Dir) / [...]int64{essential: 2, ignoredSmall: 4, large: 4, ignoredLarge: 8, ignoredBulk: 8}[u])
		err := parallel.Each(sec.life, len(class), maxReaders, func(i int) error {
			p, cost := class[i], class[i].Size+fileCost
			switch {
			case p.Size > maxFile, u != essential && u != large && !forIgnored.take(cost):
				p.Source = nowhere
			case !disk.take(cost), u != essential && !floor.take(cost) && sec.late():
				if u >= ignoredLarge {
					p.Source = nowhere // not worth a wait in every turn
				}
			default:
				return sec.copies.keep(p.path(), &p.state, p.repo.blobs, room)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (sec *securer) gatherRoot(top string, n *node) {
	sec.gather(n, &parent{repo: sec.open(top, n), rules: sec.rulesAt(top), inGit: n.isGitDir(), ignored: func() int { return 0 }})
}

func (sec *securer) open(top string, n *node) *repository {
	repo := openRepository(workTree{top: top, env: sec.Env}, n)
	sec.repos = append(sec.repos, repo)
	return repo
}

func (sec *securer) gather(n *node, in *parent) {
	for i := range n.children {
		p := pending{&n.children[i], in}
		switch {
		case p.Kind == folder && filepath.IsAbs(p.name):
			sec.gatherRoot(p.name, p.node)
		case p.Kind == folder:
			sec.gather(p.node, sec.enter(p))
		case !p.hasContent(), p.Source == nowhere, p.Source == inGit && in.repo.stillTracks(p):
		case p.Source == inStore && sec.stored[p.Hash]:
			sec.used += p.Size
		default:
			p.Source = undecided
			in.repo.pending = append(in.repo.pending, p)
		}
	}
}

func (sec *securer) enter(p pending) *parent {
	below := &parent{dir: p.inRepo(), repo: p.repo, rules: p.rules.enter(p.name), inGit: p.inGit || p.name == ".git"}
	if p.child(".git") != nil {
		// A nested repository is someone's work, even if the outer one ignores it.
		below.dir, below.repo, below.ignored = "", sec.open(p.path(), p.node), func() int { return 0 }
		return below
	}
	below.ignored = sync.OnceValue(func() (entries int) {
		entries = p.ignored()
		if entries == 0 && p.rules().Ignored(p.name, true) {
			p.each(func(*node) { entries++ })
		}
		return entries
	})
	return below
}
