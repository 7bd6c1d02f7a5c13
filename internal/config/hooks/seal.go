package hooks

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// maxSealed keeps a link to an endless file from holding up the start.
const maxSealed = 256 << 20

// Seal ties a hook to the content of the project's files that it runs. The model
// can change those, or switch to another branch, and a hook runs outside the
// sandbox. The zero value ties it to nothing.
type Seal struct {
	paths []string
	// Digest stands for the content as it was when the seal was made.
	Digest string
}

// NewSeal seals the files as they are now, also those that are missing.
func NewSeal(paths ...string) Seal {
	if len(paths) == 0 {
		return Seal{}
	}
	sum := sha256.New()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			fmt.Fprintln(sum, "none")
			continue
		}
		fmt.Fprintln(sum, info.Size())
		if file, err := os.Open(path); err == nil {
			_, _ = io.CopyN(sum, file, maxSealed) // a failed read gives another digest
			_ = file.Close()
		}
	}
	return Seal{paths, hex.EncodeToString(sum.Sum(nil))}
}

func (s Seal) broken() bool { return NewSeal(s.paths...).Digest != s.Digest }
