package edit

import "os"

// Raw is the whole of a file, byte for byte, whether or not it is text.
type Raw struct {
	Content string
	// Executable says whether the file is to be a program.
	Executable bool
}

// Raw returns the bytes of the file as they were on the disk.
func (f *File) Raw() string { return f.raw }

// setExecutable gives the right to run a file to all who may read it, or takes it away.
func (t *transaction) setExecutable(path string, executable bool) error {
	info, err := os.Stat(path)
	if err != nil || executable == (info.Mode()&0o100 != 0) {
		return err
	}
	mode := info.Mode() &^ 0o111
	if executable {
		mode |= mode & 0o444 >> 2
	}
	return t.did(os.Chmod(path, mode), func() error { return os.Chmod(path, info.Mode()) })
}
