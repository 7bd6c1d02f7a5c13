package reftable_test

import (
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/assay-agent/assay/internal/git/reftable"
)

// Git 2.56 wrote the fixture in blocks of 256 bytes, so it has indexes too. It
// holds HEAD, main, 20 more branches and a tag.
func load(t *testing.T) ([]byte, *reftable.Table) {
	data, err := os.ReadFile("testdata/git.ref")
	if err != nil {
		t.Fatal(err)
	}
	table, err := reftable.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return data, table
}

func TestGitsTableIsRead(t *testing.T) {
	const commit = "b0981629dfb2d75b0c38731485941e4d02be1462"
	_, table := load(t)
	if len(table.Refs) != 23 || table.Refs[0] != (reftable.Ref{Name: "HEAD", Target: "refs/heads/main"}) || table.Refs[21] != (reftable.Ref{Name: "refs/heads/main", Object: commit}) {
		t.Errorf("the refs are %v", table.Refs)
	}
	if last := table.Logs[len(table.Logs)-1]; len(table.Logs) != 22 || last.New != commit || last.Zone != -830 || last.Time != 1700000000 || last.Message != "commit (initial): first\n" {
		t.Errorf("the logs are %v", table.Logs)
	}
}

func TestATableIsReadAsItWasWritten(t *testing.T) {
	_, whole := load(t)
	for name, table := range map[string]*reftable.Table{
		"whole":     whole,
		"only logs": {First: 1, Last: whole.Last, Logs: whole.Logs},
		"deletions": {First: 7, Last: 300, SHA256: true, Refs: []reftable.Ref{{Name: "refs/stash"}}, Logs: []reftable.Log{{Name: "refs/stash", Update: 3}}},
	} {
		data, err := table.Bytes()
		if read, readErr := reftable.Parse(data); err != nil || !reflect.DeepEqual(read, table) {
			t.Errorf("%s: read %v (%v, %v)", name, read, err, readErr)
		}
	}
}

func TestDamageCausesNoPanic(t *testing.T) {
	data, _ := load(t)
	for i := range data {
		if _, err := reftable.Parse(data[:i]); err == nil {
			t.Errorf("the first %d bytes pass for a table", i)
		}
		damaged := slices.Clone(data)
		damaged[i] ^= 0xff
		_, _ = reftable.Parse(damaged) // only the footer and the logs have checksums
	}
}
