package search

import (
	"os"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/search/rank"
)

// benchTree returns the tree that ASSAY_BENCH_TREE names, or else this module.
func benchTree() string {
	if tree := os.Getenv("ASSAY_BENCH_TREE"); tree != "" {
		return tree
	}
	return "../.."
}

func BenchmarkBuildIndex(b *testing.B) {
	for b.Loop() {
		e := New(Options{Env: os.Environ(), Root: benchTree(), CacheDir: b.TempDir(), OneShot: true})
		if _, err := e.BuildIndex(b.Context()); err != nil {
			b.Fatal(err)
		}
		e.Close()
	}
}

func BenchmarkSearchWithoutIndex(b *testing.B) {
	for b.Loop() {
		e := New(Options{Env: os.Environ(), Root: benchTree()})
		e.indexer.policy.patience.reading = time.Hour
		corpus, err := e.Corpus(b.Context(), "")
		if err != nil {
			b.Fatal(err)
		}
		if _, err := rank.Search(b.Context(), corpus, "how are huge pages split", 10, 5000); err != nil {
			b.Fatal(err)
		}
		e.Close()
	}
}
