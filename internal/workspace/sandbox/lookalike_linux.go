package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Git would take the usual masks for a removal or a change, which git add -A
// records or stops at. So a hidden folder in the project is masked by one that
// cannot be entered, and a file by a look-alike: a file of its size and time that
// cannot be opened. Git leaves both as they are.

// lookAlikes is where a cell has the folder that [makeLookAlikes] fills.
const lookAlikes = masks + "/like"

func (l layout) lookAlikes() string { return filepath.Join(l.State, "look-alikes") }

func lookAlikeName(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d-%o", info.Size(), info.ModTime().Unix(), info.Mode()&0o100)
}

// makeLookAlikes runs outside the namespaces. Only there can a file be given to the
// group that they lack, and over any other file root's commands have all rights.
func makeLookAlikes(l layout, hidden []string) {
	for _, path := range hidden {
		if !fspath.WithinAny(l.Near[1:], path) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || fspath.Exists(filepath.Join(l.lookAlikes(), lookAlikeName(info))) {
			continue
		}
		group := -1
		if os.Geteuid() == 0 {
			_, group = groupIDs()
			if group < 0 {
				return // root could read the zeros, and commit them
			}
		}
		file, err := os.CreateTemp(l.lookAlikes(), "new")
		if err != nil {
			return
		}
		err = errors.Join(file.Truncate(info.Size()), file.Chown(-1, group), file.Chmod(info.Mode()&0o100), file.Close(), os.Chtimes(file.Name(), info.ModTime(), info.ModTime()))
		if err != nil || os.Rename(file.Name(), filepath.Join(l.lookAlikes(), lookAlikeName(info))) != nil {
			_ = os.Remove(file.Name())
		}
	}
}

// groupIDs returns the groups of root's namespace, and one that it leaves out, or -1.
func groupIDs() (mapped []syscall.SysProcIDMap, spare int) {
	mapped = allIDs("/proc/self/gid_map")
	if len(mapped) == 0 || mapped[len(mapped)-1].Size < 2 {
		return mapped, -1
	}
	last := &mapped[len(mapped)-1]
	last.Size--
	return mapped, last.HostID + last.Size
}

// maskFromGit returns the mask for a path that git may track.
func maskFromGit(spot bareSpot) string {
	if spot.mask == maskFolder && os.Geteuid() == 0 {
		return "/proc/1/fdinfo" // the helper's, which even root's commands may not enter
	}
	if info, err := os.Stat(spot.path); err == nil && info.Mode().IsRegular() && fspath.Exists(lookAlikes+"/"+lookAlikeName(info)) {
		return lookAlikes + "/" + lookAlikeName(info)
	}
	return spot.mask
}
