package secrets

import (
	"os"
	"path/filepath"
	"testing"
)

func TestContentDecidesWhereTheNameLeavesDoubt(t *testing.T) {
	t.Parallel()
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
	for _, c := range []struct {
		name, text string
		secret     bool
	}{
		{"deploy_key", key, true},
		{"keyboard", "qwerty\n", false},
		{"keys", "about a PRIVATE KEY\n", false},
		{"tls.pem", key, true},
		{"raw.pem", "MIIE\n", true},
		{"ca.pem", "-----BEGIN CERTIFICATE-----\n", false},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if IsFile(path) != c.secret {
			t.Errorf("%s: want secret: %v", c.name, c.secret)
		}
	}
}
