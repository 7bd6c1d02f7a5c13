package edit

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// replaceable reports whether the file has one name, and may be written.
func replaceable(path string, _ fs.FileInfo) bool {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) == nil && info.NumberOfLinks == 1
}

// copyAttributes gives twin the access list and the attributes, such as
// "hidden", of the file at path.
func copyAttributes(twin *os.File, path string, info fs.FileInfo) error {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	access, _, err := security.DACL()
	if err != nil {
		return err
	}
	parts := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION)
	if control, _, _ := security.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	if err := windows.SetNamedSecurityInfo(twin.Name(), windows.SE_FILE_OBJECT, parts, nil, nil, access, nil); err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(twin.Name())
	if err != nil {
		return err
	}
	return windows.SetFileAttributes(name, info.Sys().(*syscall.Win32FileAttributeData).FileAttributes)
}
