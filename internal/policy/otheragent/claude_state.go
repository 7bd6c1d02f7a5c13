package otheragent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/listing"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/sources"
)

// addClaudeState takes the servers that `claude mcp add` has stored, for the user
// and for this project.
func (s *Setup) addClaudeState(file sources.File) {
	parts, err := s.stateParts(file.Path)
	if !s.loaded(err) {
		return
	}
	servers := config.Servers{}
	var project struct {
		MCPServers                                 config.Servers
		DisabledMCPServers, DisabledMcpjsonServers []string
	}
	if len(parts[0]) > 0 {
		err = json.Unmarshal(parts[0], &servers)
	}
	if len(parts[1]) > 0 && err == nil {
		err = json.Unmarshal(parts[1], &project)
	}
	if err != nil {
		s.cannotUse(file, fmt.Sprint("its servers: ", config.Explain(err)))
		return
	}
	maps.DeleteFunc(servers, func(name string, _ config.MCPServer) bool {
		_, replaced := project.MCPServers[name]
		return replaced
	})
	for _, list := range []config.Servers{servers, project.MCPServers} {
		maps.DeleteFunc(list, func(name string, _ config.MCPServer) bool { return slices.Contains(project.DisabledMCPServers, name) })
		s.addServers(file, list)
	}
	s.DisabledServers = append(s.DisabledServers, project.DisabledMcpjsonServers...)
}

// stateParts returns the user's servers and this project's entry, as JSON. The file
// holds Claude Code's records too, and grows to megabytes. So the places of the two
// are cached until it changes; their text is not, as it may hold tokens.
func (s *Setup) stateParts(path string) (parts [2][]byte, _ error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return parts, err
	}
	cache := filepath.Join(s.dirs.Cache, "claude-state", s.dirs.Slug())
	stamp := fmt.Appendln(nil, path, info.Size(), info.ModTime().UnixNano())
	cached, _ := os.ReadFile(cache)
	if places, fresh := bytes.CutPrefix(cached, stamp); fresh {
		if parts, ok := readPlaces(path, places, info.Size()); ok {
			return parts, nil
		}
	}

	data, err := os.ReadFile(path)
	if err != nil {
		return parts, err
	}
	var state struct {
		MCPServers json.RawMessage
		Projects   map[string]json.RawMessage
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &state); err != nil {
		return parts, fmt.Errorf("%s: %w", path, config.Explain(err))
	}
	parts = [2][]byte{state.MCPServers, state.Projects[filepath.ToSlash(s.dirs.Project)]}
	for _, part := range parts {
		stamp = fmt.Appendln(stamp, bytes.Index(data, part), len(part))
	}
	if listing.Settled(info.ModTime()) {
		_ = atomicfile.Write(cache, stamp) // without it, the next start is only slower
	}
	return parts, nil
}

// readPlaces reads the parts of a file whose offsets and lengths are in places.
func readPlaces(path string, places []byte, size int64) (parts [2][]byte, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return parts, false
	}
	defer file.Close()
	numbers := bytes.NewReader(places)
	for i := range parts {
		var offset, length int64
		if _, err := fmt.Fscan(numbers, &offset, &length); err != nil || length < 0 || length > size {
			return parts, false
		}
		parts[i] = make([]byte, length)
		if _, err := file.ReadAt(parts[i], offset); err != nil {
			return parts, false
		}
	}
	return parts, true
}
