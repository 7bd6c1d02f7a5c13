package trust

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

const (
	// maxHashed keeps a link to an endless file from holding up the start.
	maxHashed = 256 << 20
	// hookDepth counts the event's folder and the hook's file.
	hookDepth = 2
	// maxDepth is how far down a source that is a folder may have files.
	maxDepth = 4
)

// item is one thing that needs trust.
type item struct{ text, digest string }

func items(d dirs.Dirs) (found []item) {
	// Other agents' items each have an answer of their own; see [Others].
	for _, source := range sources.Where(d, func(s sources.Source) bool { return s.Owner == sources.Assay && s.NeedsTrust() }) {
		if fspath.Exists(source.Path) {
			found = append(found, itemsOf(d, source)...)
		}
	}
	return found
}

// itemsOf says what there is to trust in one source. The texts are part of the
// stored digests, so to reword one makes every user answer again.
func itemsOf(d dirs.Dirs, source sources.File) (found []item) {
	switch source.Format {
	case sources.MCPServers:
		return servers(source)
	case sources.Models:
		return models(source)
	case sources.Hooks:
		return files(source.Path, "hook "+source.Name, hookDepth)
	case sources.Settings:
		for _, setting := range config.Loosening(d, source.Path) {
			found = append(found, value("setting "+setting))
		}
		return found
	}
	// A format that has no description of its own is trusted byte for byte.
	for depth := range maxDepth + 1 {
		found = append(found, files(source.Path, source.Name, depth)...)
	}
	return found
}

// files returns an item for each file that lies exactly depth names below path.
// It follows links, as the loaders do.
func files(path, text string, depth int) (found []item) {
	if depth == 0 {
		return file(path, text)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed cannot take effect either
	for _, entry := range entries {
		found = append(found, files(filepath.Join(path, entry.Name()), text+"/"+entry.Name(), depth-1)...)
	}
	return found
}

// value returns an item whose text says all that there is to it.
func value(text string) item {
	sum := sha256.Sum256([]byte(text))
	return item{text, hex.EncodeToString(sum[:])}
}

// file returns an item for the content of a regular file, if there is one.
func file(path, text string) []item {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %d\n", text, info.Size())
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		_, _ = io.CopyN(sum, f, maxHashed) // a failed read gives another digest, and so asks
	}
	return []item{{text, hex.EncodeToString(sum.Sum(nil))}}
}

func servers(source sources.File) (found []item) {
	var content struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if config.DecodeFile(source.Path, &content) != nil {
		return file(source.Path, source.Name+" (which cannot be read)")
	}
	for _, name := range slices.Sorted(maps.Keys(content.Servers)) {
		var compact bytes.Buffer
		_ = json.Compact(&compact, content.Servers[name]) // it has just been parsed
		found = append(found, value(fmt.Sprintf("MCP server %q: %s", name, &compact)))
	}
	return found
}

func models(source sources.File) []item {
	var entries []struct{ ID, Provider, BaseURL string }
	_ = config.DecodeFile(source.Path, &entries) // only to describe the file; its digest is what counts
	routes := make([]string, len(entries))
	for i, entry := range entries {
		routes[i] = entry.ID + " at " + cmp.Or(entry.BaseURL, entry.Provider, "its provider")
	}
	return file(source.Path, "models in "+source.Name+": "+strings.Join(routes, ", "))
}
