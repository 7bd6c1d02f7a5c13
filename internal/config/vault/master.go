package vault

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/parallel"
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
	if !v.NoKeyring {
		account, text := "vault-"+rand.Text(), hex.EncodeToString(master) // each home has its own
		if _, err := patiently(func() ([]byte, error) { return nil, keyring.Set(service, account, text) }); err == nil {
			return account, nil
		}
	}
	return "", atomicfile.Write(v.masterPath(), master)
}

func patiently(call func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := parallel.Start(func() (err error) {
		data, err = call()
		return err
	})
	select {
	case err := <-done:
		return data, err
	case <-time.After(keyringPatience):
		return nil, fmt.Errorf("no answer in %s", keyringPatience)
	}
}
