package lsp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
)

// Server describes a language server.
type Server struct {
	Name, Language string
	// Command is its program, and Path where that is, or "" if it is not installed.
	Command, Path string
	// Install is a command that installs it.
	Install string

	args, extensions []string
	// manifests are the other files whose changes it must hear of.
	manifests []string
	// needs, if set, lists files of which the project must have one.
	needs []string
	// options are its own settings, as JSON.
	options string
	// wholeProject says that it reports on files that are not open.
	wholeProject bool
	// reportsAll says that it reports on each file that is opened, even with no errors.
	reportsAll bool
	// tsserver says that it reports a file's errors in parts, with no sign of the last.
	tsserver bool
}

func builtin() []Server {
	return []Server{{
		Name: "gopls", Language: "Go", Command: "gopls", Install: "go install golang.org/x/tools/gopls@latest",
		extensions: []string{".go"}, manifests: []string{"go.mod", "go.sum", "go.work"}, wholeProject: true, reportsAll: true,
		options: `{"diagnosticsDelay": "0s", "verboseWorkDoneProgress": true, "staticcheck": false}`,
	}, {
		Name: "pyright", Language: "Python", Command: "pyright-langserver", Install: "npm install -g pyright",
		args: []string{"--stdio"}, extensions: []string{".py", ".pyi"}, reportsAll: true,
	}, {
		Name: "typescript-language-server", Language: "TypeScript", Command: "typescript-language-server",
		Install: "npm install -g typescript typescript-language-server",
		args:    []string{"--stdio"}, extensions: strings.Fields(".ts .tsx .mts .cts .js .jsx .mjs .cjs"), tsserver: true,
		options: `{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}}`,
	}, {
		Name: "rust-analyzer", Language: "Rust", Command: "rust-analyzer", Install: "rustup component add rust-analyzer rust-src",
		extensions: []string{".rs"}, manifests: []string{"Cargo.toml"},
		// It cannot build, so it cannot know what macros and build scripts would add.
		options: `{"checkOnSave": false, "cachePriming": {"enable": false}, "cargo": {"buildScripts": {"enable": false}}, "procMacro": {"enable": false},
			"diagnostics": {"disabled": ["macro-error", "unresolved-macro-call", "unresolved-proc-macro", "proc-macro-disabled"]}}`,
	}, {
		Name: "clangd", Language: "C and C++", Command: "clangd", Install: "apt install clangd, or brew install llvm",
		args: []string{"--background-index=false"}, extensions: strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx"), reportsAll: true,
		// Without the compiler's flags, most of its errors are false.
		needs: []string{"compile_commands.json", "build/compile_commands.json", "compile_flags.txt"},
	}}
}

// Known returns the servers that the settings leave on, the user's own first.
func Known(env environ.Env, settings config.LanguageServers) (servers []Server) {
	if settings.Off {
		return nil
	}
	all := builtin()
	for _, name := range slices.Sorted(maps.Keys(settings.ByName)) {
		if !slices.ContainsFunc(all, func(s Server) bool { return s.Name == name }) {
			all = slices.Insert(all, 0, Server{Name: name, Command: name, Language: strings.Join(settings.ByName[name].Extensions, " ")})
		}
	}
	for _, s := range all {
		own := settings.ByName[s.Name]
		if own.Command != "" || own.Args != nil {
			s.Command, s.args = cmp.Or(own.Command, s.Command), own.Args
		}
		if own.Extensions != nil {
			s.extensions = nil
		}
		for _, extension := range own.Extensions {
			s.extensions = append(s.extensions, "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
		}
		if !own.Disabled {
			s.Path, _ = env.LookPath(s.Command)
			servers = append(servers, s)
		}
	}
	return servers
}

func (s Server) knows(path string) bool {
	return slices.Contains(s.extensions, strings.ToLower(filepath.Ext(path)))
}

func (s Server) fits(root string) bool {
	return s.Path != "" && (s.needs == nil || slices.ContainsFunc(s.needs, func(name string) bool { return fspath.Exists(filepath.Join(root, name)) }))
}

// globs match the files of its language.
func (s Server) globs() (globs []string) {
	for _, extension := range s.extensions {
		globs = append(globs, "*"+extension)
	}
	return globs
}

// section answers the server's question about a part of its settings.
func (s Server) section(name, root string) json.RawMessage {
	if name == "python" {
		for _, python := range []string{".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe"} {
			if path := filepath.Join(root, python); fspath.Exists(path) {
				return fmt.Appendf(nil, `{"pythonPath": %s}`, encode(path))
			}
		}
	}
	if name == s.Name && s.options != "" {
		return json.RawMessage(s.options)
	}
	return json.RawMessage("{}")
}

// languageID returns the protocol's name for a file's language.
func languageID(path string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	for id, extensions := range map[string]string{
		"python": "py pyi", "typescript": "ts mts cts", "typescriptreact": "tsx", "javascript": "js mjs cjs", "javascriptreact": "jsx",
		"rust": "rs", "cpp": "h cc cxx hh hpp hxx", "ruby": "rb", "csharp": "cs", "kotlin": "kt kts", "elixir": "ex exs", "shellscript": "sh",
	} {
		if slices.Contains(strings.Fields(extensions), extension) {
			return id
		}
	}
	return extension
}
