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

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// maxHashed keeps a link to an endless file from holding up the start.
const maxHashed = 256 << 20

// item is one thing that needs trust.
type item struct{ text, digest string }

func items(d dirs.Dirs) []item {
	found := servers(filepath.Join(d.Project, ".mcp.json"))
	if _, err := os.Stat(d.Config()); err != nil || d.Config() == d.Home {
		return found
	}
	for _, event := range names(filepath.Join(d.Config(), "hooks")) {
		for _, hook := range names(event) {
			found = append(found, file(hook, fmt.Sprintf("hook .assay/hooks/%s/%s", filepath.Base(event), filepath.Base(hook)))...)
		}
	}
	found = append(found, models(filepath.Join(d.Config(), "models.json"))...)
	for _, setting := range config.Loosening(d) {
		found = append(found, value("setting "+setting))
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

func servers(path string) (found []item) {
	var content struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if config.DecodeFile(path, &content) != nil {
		return file(path, ".mcp.json (which cannot be read)")
	}
	for _, name := range slices.Sorted(maps.Keys(content.Servers)) {
		var compact bytes.Buffer
		_ = json.Compact(&compact, content.Servers[name]) // it has just been parsed
		found = append(found, value(fmt.Sprintf("MCP server %q: %s", name, &compact)))
	}
	return found
}

func models(path string) []item {
	var entries []struct{ ID, Provider, BaseURL string }
	_ = config.DecodeFile(path, &entries) // only to describe the file; its digest is what counts
	routes := make([]string, len(entries))
	for i, entry := range entries {
		routes[i] = entry.ID + " at " + cmp.Or(entry.BaseURL, entry.Provider, "its provider")
	}
	return file(path, "models in .assay/models.json: "+strings.Join(routes, ", "))
}

// names returns the paths in a folder, and none if it cannot be listed: what
// cannot be read cannot take effect either.
func names(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
