package secrets

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/textfile"
)

// IsFile reports whether a file is one that holds keys or passwords. It opens
// only those whose names leave it in doubt.
func IsFile(path string) bool {
	switch name := strings.ToLower(filepath.Base(path)); {
	case filepath.Ext(name) == ".pem":
		text := head(path, 64<<10)
		return strings.Contains(text, keyMark) || !strings.Contains(text, "-----BEGIN ")
	case isKeyFile(name), isPasswordFile(name):
		return true
	case isMixedFile(name):
		return len(secretsOf(path)) > 0
	default:
		return filepath.Ext(name) == "" && strings.Contains(name, "key") && IsPrivateKey(path)
	}
}

// maybeSecret reports whether a file of this name can have secrets to learn.
func maybeSecret(name string) bool {
	name = strings.ToLower(name)
	return isKeyFile(name) || isPasswordFile(name) || isMixedFile(name)
}

// isKeyFile knows the files that are a key as a whole. The name is in lower case.
func isKeyFile(name string) bool {
	switch filepath.Ext(name) {
	case ".key", ".pem", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk":
		return true
	case "":
		rest, ok := strings.CutPrefix(name, "id_")
		kind, _, _ := strings.Cut(strings.ReplaceAll(rest, "-", "_"), "_")
		return ok && slices.Contains([]string{"rsa", "dsa", "ecdsa", "ed25519"}, kind)
	}
	return false
}

// isPasswordFile knows the files that exist to hold passwords and tokens.
func isPasswordFile(name string) bool {
	switch filepath.Ext(name) {
	case ".env", ".netrc", ".pgpass", ".git-credentials":
		return !isSample(name)
	}
	return (name == ".dev.vars" || strings.HasPrefix(name, ".dev.vars.") || strings.HasPrefix(name, ".env.")) && !isSample(name)
}

// isMixedFile knows the files of settings that often hold a token, and as often not.
func isMixedFile(name string) bool {
	switch name {
	case ".npmrc", ".yarnrc.yml", ".pypirc":
		return true
	}
	return (strings.HasPrefix(name, ".envrc") || strings.HasSuffix(name, ".tfvars") || strings.HasSuffix(name, ".tfvars.json")) && !isSample(name)
}

func isSample(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		switch part {
		case "example", "sample", "template", "tmpl", "dist", "defaults", "schema":
			return true
		}
	}
	return false
}

// maxSecretFile is far more than any file of secrets has.
const maxSecretFile = 256 << 10

func textOf(path string) string {
	return strings.ReplaceAll(textfile.Decode([]byte(head(path, maxSecretFile))), "\r", "\n")
}

func secretsOf(path string) []secret { return fileSecrets(path, textOf(path)) }

const keyMark = "PRIVATE KEY"

// IsPrivateKey reports whether a file is a private key, whatever its name.
func IsPrivateKey(path string) bool {
	return StartsWithKey([]byte(head(path, keyLine)))
}

// keyLine is enough bytes for the first line of any kind of key.
const keyLine = 64

// StartsWithKey reports whether a file with this content is a private key.
func StartsWithKey(content []byte) bool {
	line, _, _ := strings.Cut(string(content[:min(len(content), keyLine)]), "\n")
	return strings.HasPrefix(line, "-----BEGIN ") && strings.Contains(line, keyMark)
}

// head returns the start of a regular file, or "". To open a pipe would block.
func head(path string, size int64) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, size))
	return string(data)
}
