package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Servers holds MCP servers by name.
type Servers = map[string]MCPServer

// SaveServers applies change to the MCP servers in home's settings, or else to
// those in the project's .mcp.json. It returns the file's path.
func SaveServers(d dirs.Dirs, inProject bool, change func(Servers)) (string, error) {
	apply := func(e *Editable) {
		if e.MCPServers == nil {
			e.MCPServers = Servers{}
		}
		change(e.MCPServers)
	}
	if !inProject {
		return sources.HomePaths(d, sources.Settings)[0], Save(d, apply)
	}
	path := sources.Find(d, sources.MCPServers)[0].Path
	if err := saveProjectServers(path, apply); err != nil {
		return path, fmt.Errorf("cannot save %s: %w", path, err)
	}
	return path, nil
}

func saveProjectServers(path string, change func(*Editable)) error {
	if target := fspath.Resolve(path); target != path {
		return fmt.Errorf("it is a link to %s; edit that file yourself", target)
	}
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = "{}", nil
	}
	if err != nil {
		return err
	}
	data, err := edit(text, change)
	if err != nil || data == nil {
		return err
	}
	if err := atomicfile.Write(path, data); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // it is meant to be shared
}

// Target is the server's command or address, without the parts that tend to hold
// tokens: variables, headers and the address's query.
func (s MCPServer) Target() string {
	address, _, _ := strings.Cut(s.URL, "?")
	return strings.Join(append([]string{s.Command + address}, s.Args...), " ")
}
