package sandbox

import "golang.org/x/sys/unix"

// olderPathCalls are those of [pathCalls] that newer processors never had.
var olderPathCalls = []pathCall{
	{unix.SYS_OPEN, opens, []pathArgument{{noArgument, 0}}},
	{unix.SYS_CREAT, alters, []pathArgument{{noArgument, 0}}},
	{unix.SYS_CHMOD, alters, []pathArgument{{noArgument, 0}}},
	{unix.SYS_UNLINK, relinks, []pathArgument{{noArgument, 0}}},
	{unix.SYS_RMDIR, relinks, []pathArgument{{noArgument, 0}}},
	{unix.SYS_MKDIR, makesFolder, []pathArgument{{noArgument, 0}}},
	{unix.SYS_MKNOD, relinks, []pathArgument{{noArgument, 0}}},
	{unix.SYS_SYMLINK, relinks, []pathArgument{{noArgument, 1}}},
	{unix.SYS_LINK, relinks, []pathArgument{{noArgument, 0}, {noArgument, 1}}},
	{unix.SYS_RENAME, renames, []pathArgument{{noArgument, 0}, {noArgument, 1}}},
	{unix.SYS_RENAMEAT, renames, []pathArgument{{0, 1}, {2, 3}}},
}
