package sandbox

import (
	"errors"
	"path/filepath"
)

// mountAboveFirst mounts an overlay that also shows what the project's first
// session has fetched and built, which a sub-agent in a private copy needs. It
// fails for that session itself, and on a kernel that lets no two mounts use one layer.
func mountAboveFirst(lower, layers string) error {
	state := filepath.Dir(filepath.Dir(layers))
	first := filepath.Join(state, "overlay-1", filepath.Base(layers))
	if first == layers {
		return errors.ErrUnsupported
	}
	return mountOverlay(layers, filepath.Join(first, "upper"), lower)
}
