package provider

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/llm"
)

// cachePath names the file that keeps a model's entry in its server's list, so
// that the next run knows a model which the catalogue lacks from its first
// request. It is "" for a model that needs none.
func (c *Connection) cachePath() string {
	if !c.guessed || c.route.vendor.Local || c.registry.dirs.Cache == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(c.route.base + " " + c.declared.ID))
	return filepath.Join(c.registry.dirs.Cache, "models", fmt.Sprintf("%x.json", sum[:12]))
}

func (c *Connection) readCache() (entry llm.Model) {
	if data, err := os.ReadFile(c.cachePath()); err != nil || json.Unmarshal(data, &entry) != nil {
		return llm.Model{}
	}
	return entry
}

func (c *Connection) writeCache() {
	entry, listed := findModel(c.registry.listing(c.route.name), c.declared.ID)
	if path := c.cachePath(); listed && path != "" && !reflect.DeepEqual(entry, c.readCache()) {
		data, _ := json.Marshal(entry)   // It was decoded from JSON.
		_ = atomicfile.Write(path, data) // Without it, the next run asks again.
	}
}
