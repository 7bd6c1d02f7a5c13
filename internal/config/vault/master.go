package vault

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/assay-agent/assay/internal/base/atomicfile"
)

const (
	service = "assay"
	// keyringPatience leaves time to type the keyring's password, and still ends
	// a run whose prompt has opened on a screen that nobody is at. It is less
	// than another assay will wait for the vault's lock.
	keyringPatience = 25 * time.Second
)

func (v Vault) masterPath() string { return filepath.Join(v.Home, "vault.key") }

func (v Vault) loadMaster(account string) ([]byte, error) {
	var master []byte
	var err error
	place := v.masterPath()
	if account == "" {
		master, err = os.ReadFile(place)
	} else {
		place = "the system's keyring"
		master, err = patiently(func() ([]byte, error) {
			text, err := keyring.Get(service, account)
			if err != nil {
				return nil, err
			}
			return hex.DecodeString(text)
		})
	}
	if err == nil && len(master) != chacha20poly1305.KeySize {
		err = errors.New("it is damaged")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get the master key of the vault %s from %s: %w; unlock or restore it, or move the vault away and store the keys again with --key", v.path(), place, err)
	}
	return master, nil
}

// storeMaster returns the keyring account that it used, or "" for the file.
func (v Vault) storeMaster(master []byte) (string, error) {
	if !v.NoKeyring && hasKeyring() {
		account, text := "vault-"+rand.Text(), hex.EncodeToString(master) // each home has its own
		if _, err := patiently(func() ([]byte, error) { return nil, keyring.Set(service, account, text) }); err == nil {
			return account, nil
		}
	}
	return "", atomicfile.Write(v.masterPath(), master)
}

// hasKeyring keeps the library from starting a session bus of its own, whose
// keyring would be gone with it.
func hasKeyring() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
}

func patiently(call func() ([]byte, error)) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		data, err := call()
		done <- result{data, err}
	}()
	select {
	case r := <-done:
		return r.data, r.err
	case <-time.After(keyringPatience):
		return nil, fmt.Errorf("no answer in %s", keyringPatience)
	}
}
