package tree

import (
	"io"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

func openFolder(path string) (*os.File, error) { return os.Open(path) }

// basicInfo is FILE_BASIC_INFO. Times count 100 ns from the year 1601.
type basicInfo struct {
	created, accessed, written, changed int64
	attributes, _                       uint32
}

// stampAt stamps the entry name of dir, or the absolute name if dir is nil. It
// also reports whether the file has other hard links.
//
// It asks the file itself. What the folder's listing says lags behind while a
// file is open, and lacks the time of the last change.
func stampAt(dir *os.File, name, path string) (stamp Stamp, shared bool) {
	if dir != nil {
		name = filepath.Join(dir.Name(), name)
	}
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return Stamp{}, false
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(wide, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Stamp{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var info windows.ByHandleFileInformation
	var times basicInfo
	if windows.GetFileInformationByHandle(handle, &info) != nil ||
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&times)), uint32(unsafe.Sizeof(times))) != nil {
		return Stamp{}, false
	}
	changed := max(times.changed, times.written) // FAT keeps no time of change
	changedAt := windows.Filetime{HighDateTime: uint32(changed >> 32), LowDateTime: uint32(changed)}
	id := uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
	size := int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow)
	return newStamp(path, id^uint64(times.changed), size, info.LastWriteTime.Nanoseconds(), changedAt.Nanoseconds()), info.NumberOfLinks > 1
}

// Opener opens the files of a tree for one goroutine, one at a time.
type Opener struct{ tree *Tree }

// Open returns a file that must be closed before the next is opened.
func (o *Opener) Open(path string) (io.ReadCloser, error) { return os.Open(o.tree.Abs(path)) }

// Stamp returns the stamp that the file opened last has now.
func (o *Opener) Stamp(path string) Stamp { return o.tree.Stamp(path) }

// Close releases what o holds between files.
func (o *Opener) Close() {}
