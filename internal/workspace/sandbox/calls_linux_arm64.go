package sandbox

import "golang.org/x/sys/unix"

var olderPathCalls = []pathCall{{unix.SYS_RENAMEAT, renames, []pathArgument{{0, 1}, {2, 3}}}}
