//go:build !linux && !darwin

package checkpoint

import (
	"errors"
	"os"
)

func clone(*os.File, string) error { return errors.ErrUnsupported }
