package otheragent

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/sources"
)

// claudeServers is what `claude mcp` stores for the user, and for each project.
type claudeServers struct {
	MCPServers                                 map[string]config.MCPServer
	DisabledMCPServers, DisabledMcpjsonServers []string
}

// addClaudeState reads the file that Claude Code writes for itself. It grows to
// megabytes, so it has neither the limit nor the lenience of a settings file.
func (s *Setup) addClaudeState(file sources.File) {
	data, err := os.ReadFile(file.Path)
	if !s.loaded(err) || len(data) == 0 {
		return
	}
	var state struct {
		claudeServers
		Projects map[string]claudeServers
	}
	if err := json.Unmarshal([]byte(textfile.Decode(data)), &state); err != nil {
		s.cannotUse(file, fmt.Sprint("its servers: ", config.Explain(err)))
		return
	}
	project := state.Projects[filepath.ToSlash(s.dirs.Project)]
	servers := map[string]config.MCPServer{}
	maps.Copy(servers, state.MCPServers)
	maps.Copy(servers, project.MCPServers)
	maps.DeleteFunc(servers, func(name string, _ config.MCPServer) bool { return slices.Contains(project.DisabledMCPServers, name) })
	s.addServers(file, servers)
	s.DisabledServers = append(s.DisabledServers, project.DisabledMcpjsonServers...)
}
