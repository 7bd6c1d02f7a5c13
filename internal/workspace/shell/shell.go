package shell

import (
	"encoding/base64"
	"encoding/binary"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/assay-agent/assay/internal/base/environ"
)

// interpreter is the shell that runs command lines.
type interpreter struct{ name, path string }

const powerShell = "PowerShell"

func findInterpreter(env environ.Env) interpreter {
	if runtime.GOOS == "windows" {
		return findOnWindows(env)
	}
	for _, name := range []string{"bash", "/bin/bash"} {
		if path, err := env.LookPath(name); err == nil {
			return interpreter{"bash", path}
		}
	}
	return interpreter{"sh", "/bin/sh"}
}

// findOnWindows looks for bash beside git, because the bash.exe on the PATH is
// usually WSL's, which runs in another system.
func findOnWindows(env environ.Env) interpreter {
	roots := []string{filepath.Join(env.Get("ProgramFiles"), "Git"), filepath.Join(env.Get("LOCALAPPDATA"), "Programs", "Git")}
	if git, err := env.LookPath("git"); err == nil {
		above := filepath.Dir(filepath.Dir(git)) // git.exe is in cmd, or in mingw64\bin
		roots = slices.Insert(roots, 0, above, filepath.Dir(above))
	}
	for _, root := range roots {
		if path, err := env.LookPath(filepath.Join(root, "bin", "bash.exe")); err == nil && filepath.IsAbs(path) {
			return interpreter{"Git Bash", path}
		}
	}
	if path, err := env.LookPath("pwsh"); err == nil {
		return interpreter{powerShell, path}
	}
	return interpreter{powerShell, filepath.Join(env.Get("SystemRoot"), "System32", "WindowsPowerShell", "v1.0", "powershell.exe")}
}

// lineVariable carries the command line on Windows, where each program splits
// its own arguments and both shells would change quotes and backslashes.
const lineVariable = "ASSAY_COMMAND"

// powerShellScript runs the line with UTF-8 output and errors as plain text,
// and passes on the exit code of a native program. Version 5.1 takes each line that
// such a program writes to stderr for a failure.
const powerShellScript = `$ProgressPreference = 'SilentlyContinue'
[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new()
$global:ok = $false
try {
  & ([ScriptBlock]::Create($env:` + lineVariable + ` + [Environment]::NewLine + '$global:ok = $?')) *>&1 |
    ForEach-Object { if ($_.FullyQualifiedErrorId -like 'NativeCommandError*') { $global:stderr = $true; $_.Exception.Message } else { $_ } } | Out-String -Stream -Width 400
} catch { "$_" }
if ($LASTEXITCODE) { exit $LASTEXITCODE }
exit [int](-not ($ok -or ($stderr -and $LASTEXITCODE -eq 0)))`

// invoke returns the arguments and the added variables that run line.
func (in interpreter) invoke(line string) (args, env []string) {
	switch {
	case in.name == powerShell:
		script, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(powerShellScript)))
		// The usual policy forbids scripts, and npm is one.
		args = []string{in.path, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-EncodedCommand", base64.StdEncoding.EncodeToString(script)}
	case runtime.GOOS == "windows":
		args = []string{in.path, "-c", `eval "$` + lineVariable + `"`}
	default:
		return []string{in.path, "-c", line}, nil
	}
	return args, []string{lineVariable + "=" + line}
}

// unattended returns env changed so that nothing waits for a person, or finds
// its way to their terminal. Later entries win.
func unattended(env []string, dir string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "GPG_TTY=") })
	return append(env, "PWD="+dir, "GIT_EDITOR=true", "EDITOR=false", "VISUAL=false", "GIT_TERMINAL_PROMPT=0")
}
