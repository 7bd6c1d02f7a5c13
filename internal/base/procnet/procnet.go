// Package procnet reads Linux's tables of sockets.
package procnet

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Listeners returns, by port, the inodes of the TCP listeners in the network of
// a process or thread, which is given by its folder in /proc.
func Listeners(folder string) map[int][]string {
	const address, state, inode, listen = 1, 3, 9, "0A"
	ports := map[int][]string{}
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(filepath.Join(folder, "net", name))
		for line := range strings.Lines(string(table)) {
			if row := strings.Fields(line); len(row) > inode && row[state] == listen {
				_, hex, _ := strings.Cut(row[address], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				ports[int(port)] = append(ports[int(port)], row[inode])
			}
		}
	}
	return ports
}
