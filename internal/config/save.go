package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/filelock"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Save applies change to home's file as it is on disk now, under a lock. Only
// what change alters is written: comments and unknown keys stay. A file that
// cannot be read is left alone.
func Save(d dirs.Dirs, change func(*Editable)) error {
	path := sources.HomePaths(d, sources.Settings)[0]
	err := filelock.With(path, func() error {
		text, err := textfile.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		data, err := edit(text, change)
		if err != nil || data == nil {
			return err
		}
		return atomicfile.Write(fspath.Resolve(path), data) // a link into the user's dotfiles stays one
	})
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// SaveAllow adds an allow rule for the project in d.
func SaveAllow(d dirs.Dirs, rule AllowRule) error {
	return saveGrant(d, func(g *Grants) { g.Allow = union(g.Allow, rule) })
}

// SavePort lets the project's commands reach a port of the host.
func SavePort(d dirs.Dirs, port int) error {
	return saveGrant(d, func(g *Grants) { g.Ports = union(g.Ports, port) })
}

// SaveSocket lets the project's commands reach a Unix socket of the host.
func SaveSocket(d dirs.Dirs, path string) error {
	return saveGrant(d, func(g *Grants) { g.Sockets = union(g.Sockets, path) })
}

// SaveReadable lets the project's commands and tools read a folder.
func SaveReadable(d dirs.Dirs, folder string) error {
	return saveGrant(d, func(g *Grants) { g.Readable = union(g.Readable, folder) })
}

// SaveHost opens a web host to the project.
func SaveHost(d dirs.Dirs, host string) error {
	return saveGrant(d, func(g *Grants) { g.Hosts = union(g.Hosts, host) })
}

func saveGrant(d dirs.Dirs, change func(*Grants)) error {
	return Save(d, func(e *Editable) {
		project := cmp.Or(d.Original, d.Project)
		grants := e.Projects[project]
		change(&grants)
		if e.Projects == nil {
			e.Projects = map[string]Grants{}
		}
		e.Projects[project] = grants
	})
}

// edit returns text with the change made, or nil if it makes no difference.
func edit(text string, change func(*Editable)) ([]byte, error) {
	var f file
	tree, err := decode(text, &f)
	if err != nil {
		return nil, err
	}
	if _, err := f.check(); err != nil {
		return nil, err
	}
	before, beforeErr := treeOf(f.Editable)
	change(&f.Editable)
	after, afterErr := treeOf(f.Editable)
	if err := errors.Join(beforeErr, afterErr); err != nil || same(before, after) {
		return nil, err
	}
	if tree.Value.Kind() != '{' {
		tree.Value = &hujson.Object{Members: []hujson.ObjectMember{member("version", hujson.Value{Value: hujson.Int(version)})}}
	}
	merge(&tree, before, after)
	return layOut(tree), nil
}

func treeOf(e Editable) (hujson.Value, error) {
	data, err := marshal(e)
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(data)
}

func same(a, b hujson.Value) bool {
	return a.Value != nil && b.Value != nil && bytes.Equal(a.Pack(), b.Pack())
}

// merge makes in target the change that leads from before to after. The zero
// value stands for a member that was not there.
func merge(target *hujson.Value, before, after hujson.Value) {
	switch to := after.Value.(type) {
	case *hujson.Object:
		if object, ok := target.Value.(*hujson.Object); ok {
			from, _ := before.Value.(*hujson.Object)
			if from == nil {
				from = &hujson.Object{}
			}
			mergeMembers(object, from, to)
			return
		}
	case *hujson.Array:
		list, _ := target.Value.(*hujson.Array)
		from, _ := before.Value.(*hujson.Array)
		if list != nil && from != nil && len(from.Elements) < len(to.Elements) &&
			slices.EqualFunc(from.Elements, to.Elements[:len(from.Elements)], same) {
			list.Elements = append(list.Elements, to.Elements[len(from.Elements):]...)
			return
		}
	}
	target.Value = after.Value
}

func mergeMembers(target, before, after *hujson.Object) {
	for _, m := range before.Members {
		if name := nameOf(m); index(after, name) < 0 {
			if i := lenientIndex(target, name); i >= 0 {
				target.Members = slices.Delete(target.Members, i, i+1)
			}
		}
	}
	for _, m := range after.Members {
		name := nameOf(m)
		var old hujson.Value
		at := index(target, name)
		if i := index(before, name); i >= 0 {
			old, at = before.Members[i].Value, lenientIndex(target, name)
		}
		switch {
		case same(old, m.Value):
		case at >= 0:
			merge(&target.Members[at].Value, old, m.Value)
		default:
			target.Members = append(target.Members, member(name, m.Value))
		}
	}
}

// index finds the last member of that name, which is the one that counts.
func index(object *hujson.Object, name string) int {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return i
		}
	}
	return -1
}

// lenientIndex also tries other letter cases, as encoding/json did in reading.
func lenientIndex(object *hujson.Object, name string) int {
	if i := index(object, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return strings.EqualFold(nameOf(m), name) })
}

func member(name string, value hujson.Value) hujson.ObjectMember {
	return hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: value}
}

// layOut prints tree with a line for each member. Plain JSON stays plain.
func layOut(tree hujson.Value) []byte {
	for value := range tree.All() {
		if object, ok := value.Value.(*hujson.Object); ok {
			for i := range object.Members {
				if name := &object.Members[i].Name; !bytes.ContainsRune(name.BeforeExtra, '\n') {
					name.BeforeExtra = slices.Concat(name.BeforeExtra, hujson.Extra("\n"))
				}
			}
		}
	}
	tree.Format()
	return tree.Pack()
}
