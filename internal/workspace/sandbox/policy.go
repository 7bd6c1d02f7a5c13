package sandbox

import (
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Profile is how tightly one command is confined.
type Profile int

// The profiles. The zero value is the usual one, so that forgetting to choose
// does not leave the sandbox.
const (
	// Workspace writes only to the project, the writable folders and a temp
	// folder, and has no network but a loopback of its own.
	Workspace Profile = iota
	// Network is Workspace with the network and the package managers' config.
	Network
	// ReadOnly is Workspace with nothing writable but the temp folder and the
	// private build caches.
	ReadOnly
	// Unconfined runs as the user would run it.
	Unconfined
)

// Level is how much of a [Policy] this system can enforce.
type Level int

// The levels.
const (
	// None: only [Unconfined] commands can run.
	None Level = iota
	// Partial: writes, reads of hidden paths and the network are confined, with
	// gaps that [Strength.Why] names.
	Partial
	// Full: all of the policy holds.
	Full
)

// Strength is a level and, below [Full], its cause and what it leaves open.
type Strength struct {
	Level Level
	Why   string
}

// Policy is what confined commands may reach. Paths are absolute, with links
// resolved, and need not exist.
type Policy struct {
	// Project is writable, but for git's hooks and config, and for Protected.
	Project string
	// Protected are the files and folders that configure assay. They can only be read.
	Protected []string
	// Writable are further folders and files.
	Writable []string
	// Hidden can be neither read nor written, wherever they lie.
	Hidden []string
	// Readable are exceptions that lie inside hidden folders.
	Readable []string
	// Network turns [Workspace] into [Network]. It leaves [ReadOnly] as it is,
	// because the network is a way to change things.
	Network bool
	// Ports on the host's loopback, and Unix Sockets, that are let through.
	Ports   []int
	Sockets []string
	// User is the user's home folder, where build caches are looked for.
	User string
	// Env is the user's environment, which names their caches, proxy and temp folder.
	Env environ.Env
	// State is a folder of this project's own, outside it, for what commands
	// write to build caches. It is created when needed.
	State string
}

// CredentialStores returns the places under a user's home folder where tools
// keep keys, tokens and passwords. They belong in [Policy.Hidden].
func CredentialStores(user string) []string {
	return append(under(user,
		".ssh", ".gnupg", ".password-store", ".pki", ".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf",
		".aws", ".azure", ".oci", ".kube", ".docker", ".s3cfg", ".boto", ".vault-token", ".terraform.d/credentials.tfrc.json",
		".config/gcloud", ".config/gh", ".config/glab-cli", ".config/hub", ".config/git/credentials", ".config/op",
		".config/rclone", ".config/doctl", ".config/sops", ".config/containers/auth.json", ".config/github-copilot",
		".cache/git/credential", ".git-credential-cache", ".cache/huggingface/token", ".local/share/keyrings", ".local/share/kwalletd",
		".claude", ".claude.json", ".codex", ".gemini", ".pi/agent/auth.json", ".local/share/opencode/auth.json",
		".bash_history", ".zsh_history", ".local/share/fish/fish_history", ".Xauthority",
		".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
		"Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
	), packageConfigs(user)...)
}

// packageConfigs returns the credential stores that installing from a private
// registry needs, and that the [Network] profile can therefore read.
func packageConfigs(user string) []string {
	return under(user,
		".npmrc", ".yarnrc.yml", ".bunfig.toml", ".pypirc", ".config/pypoetry/auth.toml", ".cargo/credentials", ".cargo/credentials.toml",
		".m2/settings.xml", ".gradle/gradle.properties", ".gem/credentials", ".bundle/config", ".config/composer/auth.json", ".nuget/NuGet/NuGet.Config",
	)
}

// under joins each name to dir; with no dir there is nothing to join to.
func under(dir string, names ...string) []string {
	if dir == "" {
		return nil
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}
