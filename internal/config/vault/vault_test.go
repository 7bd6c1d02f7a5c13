package vault

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestTheMasterKeyIsInTheKeyringWhereThereIsOne(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "mocked")
	for name, mock := range map[string]func(){"keyring": keyring.MockInit, "file": func() { keyring.MockInitWithError(keyring.ErrUnsupportedPlatform) }} {
		mock()
		v, entry := Vault{Home: t.TempDir()}, Entry{Name: "p", Host: "https://a.test"}
		if err := v.Put(entry, "the key"); err != nil {
			t.Fatal(err)
		}
		_, noFile := os.Stat(filepath.Join(v.Home, "vault.key"))
		if key, err := v.Get(entry); key != "the key" || err != nil || (noFile == nil) != (name == "file") {
			t.Errorf("%s: got %q, %v; vault.key: %v", name, key, err, noFile)
		}
	}
}

func TestAKeyOpensOnlyForItsHost(t *testing.T) {
	v := Vault{Home: t.TempDir(), NoKeyring: true}
	if err := v.Put(Entry{Name: "p", Host: "https://a.test"}, "the key"); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(v.Home, "vault.json")
	text, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(strings.Replace(string(text), "a.test", "b.test", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if key, err := v.Get(Entry{Name: "p", Host: "https://b.test"}); key != "" || err == nil {
		t.Errorf("got %q, %v", key, err)
	}
}
