// Package vault keeps API keys encrypted on disk.
//
// Home's vault.json lists, in the clear, each key's name and the host that it
// is for, so that finding out whether there is a key needs no master key. The
// key itself is sealed with XChaCha20-Poly1305, with the name and host as
// associated data: an entry that is edited to name another host does not open.
//
// The master key is in the system's keyring, or else in vault.key. In the
// second case the vault guards against a stray copy of vault.json, and not
// against a program that can read all of home.
package vault

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/filelock"
)

const version = 1

// Vault is the store in one home folder. It holds nothing in memory.
type Vault struct {
	Home string
	// NoKeyring makes a new vault keep its master key in a file.
	NoKeyring bool
}

// Entry says what a stored key is for.
type Entry struct {
	Name string `json:"name"`
	// Host is where the key may go, as in "https://api.openai.com".
	Host string `json:"host,omitempty"`
}

type sealedKey struct {
	Entry
	// Sealed is the nonce, then the ciphertext.
	Sealed []byte `json:"sealed"`
}

type contents struct {
	Version int `json:"version"`
	// Keyring is the master key's account in the keyring; empty if it is in a file.
	Keyring string      `json:"keyring,omitempty"`
	Keys    []sealedKey `json:"keys"`
}

func (v Vault) path() string { return filepath.Join(v.Home, "vault.json") }

// In returns the vault in a home folder. ASSAY_NO_KEYRING sets [Vault.NoKeyring].
// So does the lack of a session bus: the library would start one of its own,
// whose keyring would be gone with it.
func In(home string, env environ.Env) Vault {
	hasKeyring := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || env.Get("DBUS_SESSION_BUS_ADDRESS") != ""
	return Vault{Home: home, NoKeyring: !hasKeyring || env.Get("ASSAY_NO_KEYRING") != ""}
}

// Entries lists the stored keys. It does not call the keyring.
func (v Vault) Entries() ([]Entry, error) {
	c, err := v.read()
	entries := make([]Entry, len(c.Keys))
	for i, key := range c.Keys {
		entries[i] = key.Entry
	}
	return entries, err
}

// Get returns the key that is stored for e, or "" if there is none.
func (v Vault) Get(e Entry) (string, error) {
	c, err := v.read()
	i := slices.IndexFunc(c.Keys, func(key sealedKey) bool { return key.Entry == e })
	if err != nil || i < 0 {
		return "", err
	}
	aead, err := v.cipher(&c)
	if err != nil {
		return "", err
	}
	plain, err := v.open(aead, c.Keys[i])
	defer clear(plain)
	return string(plain), err
}

// Put stores a key, in place of any other of that name.
func (v Vault) Put(e Entry, key string) error {
	return v.update(func(c *contents) error {
		aead, err := v.cipher(c)
		if err != nil {
			return err
		}
		for _, old := range c.Keys { // a wrong master key must not seal beside the right one
			plain, err := v.open(aead, old)
			if clear(plain); err != nil {
				return err
			}
		}
		plain, nonce := []byte(key), random(aead.NonceSize())
		defer clear(plain)
		c.remove(e.Name)
		c.Keys = append(c.Keys, sealedKey{e, aead.Seal(nonce, nonce, plain, e.label())})
		return nil
	})
}

// Delete removes the key of that name, and reports whether there was one.
func (v Vault) Delete(name string) (found bool, err error) {
	if c, err := v.read(); err != nil || !c.remove(name) {
		return false, err
	}
	return true, v.update(func(c *contents) error {
		c.remove(name)
		return nil
	})
}

func (c *contents) remove(name string) bool {
	had := len(c.Keys)
	c.Keys = slices.DeleteFunc(c.Keys, func(key sealedKey) bool { return key.Name == name })
	return len(c.Keys) < had
}

func (e Entry) label() []byte { return []byte(e.Name + "\x00" + e.Host) }

func (v Vault) open(aead cipher.AEAD, key sealedKey) ([]byte, error) {
	if n := aead.NonceSize(); len(key.Sealed) >= n {
		if plain, err := aead.Open(nil, key.Sealed[:n], key.Sealed[n:], key.label()); err == nil {
			return plain, nil
		}
	}
	return nil, v.damaged(fmt.Sprintf("the key for %q does not open with the master key", key.Name))
}

// cipher returns the vault's cipher. A vault with no keys that has lost its
// master key, or never had one, gets a new one.
func (v Vault) cipher(c *contents) (cipher.AEAD, error) {
	master, err := v.loadMaster(c.Keyring)
	if err != nil && len(c.Keys) == 0 {
		master = random(chacha20poly1305.KeySize)
		c.Keyring, err = v.storeMaster(master)
	}
	defer clear(master)
	if err != nil {
		return nil, err
	}
	return chacha20poly1305.NewX(master)
}

func (v Vault) read() (contents, error) {
	data, err := os.ReadFile(v.path())
	if errors.Is(err, fs.ErrNotExist) {
		return contents{Version: version}, nil
	} else if err != nil {
		return contents{}, fmt.Errorf("cannot read the vault: %w", err)
	}
	var c contents
	switch err := json.Unmarshal(data, &c); {
	case c.Version > version:
		return contents{}, fmt.Errorf("the vault %s has format %d, from a newer assay; upgrade assay to use it", v.path(), c.Version)
	case err != nil || c.Version < 1:
		return contents{}, v.damaged("it is not in the vault's format")
	}
	return c, nil
}

func (v Vault) update(change func(*contents) error) error {
	return filelock.With(v.path(), func() error {
		c, err := v.read()
		if err != nil {
			return err
		}
		if err := change(&c); err != nil {
			return err
		}
		data, err := json.MarshalIndent(c, "", "\t")
		if err != nil {
			return err
		}
		return atomicfile.Write(v.path(), append(data, '\n'))
	})
}

func (v Vault) damaged(how string) error {
	return fmt.Errorf("the vault %s is damaged: %s; restore it, or move it away and store the keys again with --key", v.path(), how)
}

func random(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}
