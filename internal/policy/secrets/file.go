package secrets

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsFile reports whether a file is one that holds keys or passwords. It opens
// only those whose names leave it in doubt.
func IsFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	ext := filepath.Ext(name)
	switch ext {
	case ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".netrc", ".pgpass", ".git-credentials":
		return true
	case ".pem":
		text := head(path, 64<<10)
		return strings.Contains(text, keyMark) || !strings.Contains(text, "-----BEGIN ")
	case "":
		if strings.HasPrefix(name, "id_") {
			kind, _, _ := strings.Cut(strings.ReplaceAll(name[len("id_"):], "-", "_"), "_")
			return slices.Contains([]string{"rsa", "dsa", "ecdsa", "ed25519"}, kind)
		}
		return strings.Contains(name, "key") && IsPrivateKey(path)
	}
	return isDotenv(name)
}

// isDotenv reports whether a file's name is that of real environment settings,
// and not of a sample.
func isDotenv(name string) bool {
	name = strings.ToLower(name)
	if !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	for part := range strings.SplitSeq(name, ".") {
		switch part {
		case "example", "sample", "template", "tmpl", "dist", "defaults", "schema":
			return false
		}
	}
	return true
}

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
