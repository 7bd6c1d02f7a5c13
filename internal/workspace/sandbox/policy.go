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
	// folder, and has no network but a loopback of its own. Its home is the project's own.
	Workspace Profile = iota
	// Network is Workspace with the network and the package managers' config.
	Network
	// ReadOnly is Workspace with nothing writable but the temp folder and the
	// project's own home.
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
	// Protected are the files and folders that configure assay and other agents.
	// They can only be read.
	Protected []string
	// Writable are further folders and files.
	Writable []string
	// Hidden can be neither read nor written, wherever they lie.
	Hidden []string
	// Readable are further places in home, and exceptions inside hidden folders.
	// Their links are followed here, since commands know them by those names too.
	Readable []string
	// Rules, if not nil, is called before each confined command.
	Rules func() Rules
	// IsSecret, if not nil, picks the files to hide at the top of a toolchain,
	// cache or dependency.
	IsSecret func(path string) bool
	// IsCredential, if not nil, picks the settings to leave out of the copies of config files.
	IsCredential func(name, value string) bool
	// Network turns [Workspace] into [Network]. It leaves [ReadOnly] as it is,
	// because the network is a way to change things.
	Network bool
	// Ports on the host's loopback, and Unix Sockets, that are let through.
	Ports   []int
	Sockets []string
	// User is the user's home folder, of which commands see only what work needs.
	User string
	// Env is the user's environment, which names their toolchains, caches, proxy and temp folder.
	Env environ.Env
	// State is a folder of this project's own, outside it, for the commands'
	// home and what they write to build caches. It is created when needed.
	State string
}

// Rules are the paths that the user's rules name at one moment. They hold
// whatever else a [Policy] opens.
type Rules struct {
	Hidden, ReadOnly []string
	// Repositories are the work trees inside the project, whose hooks and config
	// are protected as its own are.
	Repositories []string
	// Writable are folders that may have been opened since the policy was made.
	Writable []string
}

// CredentialStores returns the places under a user's home folder where tools
// keep keys, tokens and passwords. They belong in [Policy.Hidden], for when the
// project or an opened folder holds them.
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
	), PackageConfigs(user)...)
}

// PackageConfigs returns the credential stores that installing from a private
// registry needs, and that the [Network] profile can therefore read.
func PackageConfigs(user string) []string {
	return under(user,
		".npmrc", ".yarnrc.yml", ".bunfig.toml", ".pypirc", ".config/pypoetry/auth.toml", ".cargo/credentials", ".cargo/credentials.toml",
		".m2/settings.xml", ".gradle/gradle.properties", ".gem/credentials", ".bundle/config", ".config/composer/auth.json", ".nuget/NuGet/NuGet.Config",
		".yarnrc", ".config/pnpm/rc", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".condarc", ".m2/settings-security.xml",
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
