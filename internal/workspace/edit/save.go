package edit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
)

// Put replaces the bytes of the regular file at path, so that a crash never
// leaves half of it.
//
// The usual way is to rename a finished copy over the file. Where that would
// lose something (other hard links, the owner, extended attributes), the file
// is written in place while a copy of it waits in recoveryDir.
func Put(path, raw, recoveryDir string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if replaceable(path, info) {
		var writeErr error
		err := atomicfile.Replace(path, info.Mode(), func(twin *os.File) error {
			_, writeErr = twin.WriteString(raw)
			return errors.Join(writeErr, copyAttributes(twin, path, info))
		})
		if err == nil || writeErr != nil { // a full disk is no reason to risk the original
			return err
		}
	}
	return overwrite(path, []byte(raw), recoveryDir)
}

func create(path, raw string) error {
	// Not os.CreateTemp: the umask and the folder's default ACL set the mode.
	temp := tempBeside(path)
	err := os.WriteFile(temp, []byte(raw), 0o666)
	if _, statErr := os.Lstat(path); err == nil && statErr == nil {
		err = errChanged
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// originSuffix marks the file that says where a recovery copy belongs.
const originSuffix = ".origin"

func overwrite(path string, raw []byte, recoveryDir string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	backup := filepath.Join(recoveryDir, rand.Text())
	if err := errors.Join(atomicfile.Write(backup, old), atomicfile.Write(backup+originSuffix, []byte(path))); err != nil {
		return fmt.Errorf("no recovery copy could be made, so nothing was written: %w", err)
	}
	put := func(raw []byte) error {
		if _, err := file.WriteAt(raw, 0); err != nil {
			return err
		}
		return errors.Join(file.Truncate(int64(len(raw))), file.Sync())
	}
	err = put(raw)
	if err != nil && put(old) != nil {
		return fmt.Errorf("the file may be damaged, and its earlier content is in %s: %w", backup, err)
	}
	_ = os.Remove(backup + originSuffix)
	_ = os.Remove(backup)
	return err
}

// Interrupted describes the in-place writes that a crash cut short, each once.
// It restores nothing, since the user may have worked on the file since.
func Interrupted(recoveryDir string) []string {
	const settled = 10 * time.Second // a younger copy may be another process's, at work
	entries, _ := os.ReadDir(recoveryDir)
	var notes []string
	for _, entry := range entries {
		origin := filepath.Join(recoveryDir, entry.Name())
		backup, isOrigin := strings.CutSuffix(origin, originSuffix)
		if !isOrigin || younger(entry, settled) {
			continue
		}
		if path, err := os.ReadFile(origin); err == nil && os.Remove(origin) == nil {
			notes = append(notes, fmt.Sprintf("a write to %s was cut short; if the file is damaged, its earlier content is in %s", path, backup))
		}
	}
	return notes
}

func younger(entry fs.DirEntry, age time.Duration) bool {
	info, err := entry.Info()
	return err != nil || time.Since(info.ModTime()) < age
}
