package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/procnet"
)

// Ports returns the TCP ports that the job listens on. Its processes may be in
// another PID namespace, so they are known by their output: they are those in a
// session in which some process holds the job's pipe.
func (j *Job) Ports() (ports []int) {
	info, err := j.pipe.Stat()
	if err != nil {
		return nil // the job has ended
	}
	pipe := fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	own, _ := unix.Getsid(0)
	folders, _ := filepath.Glob("/proc/[0-9]*")
	held, members := map[int][]string{}, map[int]string{} // by session
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if session, err := unix.Getsid(pid); err == nil && session != own {
			held[session], members[session] = append(held[session], openFiles(folder)...), folder
		}
	}
	for session, files := range held {
		if slices.Contains(files, pipe) {
			ports = append(ports, listeningAmong(files, members[session])...)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func openFiles(process string) (files []string) {
	entries, _ := os.ReadDir(filepath.Join(process, "fd"))
	for _, entry := range entries {
		if target, err := os.Readlink(filepath.Join(process, "fd", entry.Name())); err == nil {
			files = append(files, target)
		}
	}
	return files
}

// listeningAmong returns the ports of those files that are listening sockets in
// the network of a process.
func listeningAmong(files []string, process string) (ports []int) {
	for port, inodes := range procnet.Listeners(process) {
		if slices.ContainsFunc(inodes, func(inode string) bool { return slices.Contains(files, "socket:["+inode+"]") }) {
			ports = append(ports, port)
		}
	}
	return ports
}
