package cmdrule

import (
	"path"
	"slices"
	"strings"
)

// rule is a built-in deny rule.
type rule struct {
	// name is how a bash-deny file refers to it, after a "!".
	name string
	// harm says what the commands that it stops would do.
	harm string
}

var (
	forcedDelete = rule{"rm-rf", "deletes a whole tree by force"}
	makeFS       = rule{"mkfs", "erases a disk"}
	formatDisk   = rule{"format", "erases a disk"}
	shutdown     = rule{"shutdown", "shuts the machine down"}
	reboot       = rule{"reboot", "restarts the machine"}
	taskkill     = rule{"taskkill", "ends other programs"}
	deviceWrite  = rule{"dd", "writes straight onto a device"}

	builtins = [...]*rule{&forcedDelete, &makeFS, &formatDisk, &shutdown, &reboot, &taskkill, &deviceWrite}
)

// denial returns the built-in rule that c breaks, or nil.
func denial(c *command) *rule {
	name, a := c.program(), c.args()
	if name == "systemctl" {
		name = args(a.operands()).first()
		if !slices.Contains([]string{"poweroff", "halt", "reboot"}, name) {
			return nil
		}
	}
	switch name {
	case "rm", "grm":
		if recursive(a) && forced(a) {
			return &forcedDelete
		}
	case "remove-item", "ri", "del", "erase", "rd", "rmdir":
		if parameter(a, "-recurse", 2) && parameter(a, "-force", 3) {
			return &forcedDelete
		}
	case "mkfs", "mke2fs", "mkdosfs", "mkntfs", "newfs":
		return &makeFS
	case "format":
		// ./scripts/format is a project's own code formatter.
		if !strings.Contains(c.words[0], "/") || strings.HasSuffix(a.first(), ":") {
			return &formatDisk
		}
	case "format-volume", "clear-disk":
		return &formatDisk
	case "diskutil":
		if a.has("eraseDisk", "eraseVolume", "zeroDisk", "partitionDisk", "reformat") {
			return &formatDisk
		}
	case "shutdown", "poweroff", "halt", "stop-computer":
		return &shutdown
	case "reboot", "restart-computer":
		return &reboot
	case "init", "telinit":
		switch a.first() {
		case "0":
			return &shutdown
		case "6":
			return &reboot
		}
	case "taskkill":
		return &taskkill
	case "tee":
		if slices.ContainsFunc(a, isDisk) {
			return &deviceWrite
		}
	case "dd":
		for _, arg := range a {
			if target, ok := strings.CutPrefix(arg, "of="); ok && isDevice(target) {
				return &deviceWrite
			}
		}
	}
	if hasAny(name, strings.HasPrefix, "mkfs.", "newfs_") {
		return &makeFS
	}
	return nil
}

// recursive and forced read the options of rm, which in PowerShell is a name
// for Remove-Item: there -Force holds an r that does not mean recursive.
func recursive(a args) bool {
	return slices.DeleteFunc(slices.Clone(a), func(arg string) bool { return strings.EqualFold(arg, "-force") }).flag("rR", "recursive")
}

func forced(a args) bool { return a.flag("f", "force") || parameter(a, "-force", 3) }

// parameter reports whether a PowerShell parameter is given, in any letter
// case and shortened to no less than the given length.
func parameter(a args, name string, shortest int) bool {
	return slices.ContainsFunc(a, func(arg string) bool {
		return len(arg) >= shortest && strings.HasPrefix(name, strings.ToLower(arg))
	})
}

// isSink reports whether writing to the named file changes nothing.
func isSink(name string) bool {
	return slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/stdout", "/dev/stderr", "/dev/tty"}, name) ||
		strings.HasPrefix(name, "/dev/fd/") && isNumber(name[len("/dev/fd/"):])
}

func isDevice(name string) bool {
	if hasAny(name, strings.HasPrefix, `\\.\`, "//./") {
		return true
	}
	name = path.Clean(name)
	return strings.HasPrefix(name, "/dev/") && !isSink(name) && !strings.HasPrefix(name, "/dev/shm/")
}

func isDisk(name string) bool {
	return hasAny(path.Clean(name), strings.HasPrefix,
		"/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/mmcblk", "/dev/md", "/dev/dm-", "/dev/mapper/", "/dev/disk", "/dev/rdisk")
}

const deletesTree = "deletes a whole tree"

// risk says what c does that is high-risk, or returns "". exists reports
// whether a word may name a file.
func risk(c *command, exists func(word string) bool) string {
	a := c.args()
	switch name := c.program(); name {
	case "rm", "grm":
		return when(recursive(a), deletesTree)
	case "rimraf":
		return deletesTree
	case "remove-item", "ri", "del", "erase", "rd", "rmdir":
		return when(parameter(a, "-recurse", 2) || a.has("/s", "//s", "/s/q", "/q/s"), deletesTree)
	case "find":
		removes := slices.ContainsFunc(c.inner, func(inner *command) bool { return inner.program() == "rm" })
		return when(removes || a.has("-delete"), "deletes files throughout a tree")
	case "rsync":
		return when(slices.ContainsFunc(a, func(arg string) bool { return strings.HasPrefix(arg, "--del") }), "deletes files throughout a tree")
	case "chmod", "chgrp":
		return when(a.flag("R", "recursive"), "changes permissions throughout a tree")
	case "chown":
		return "changes who owns files"
	case "sudo", "doas", "su", "runuser", "pkexec", "run0", "runas":
		return "runs as another user"
	case "git":
		return gitRisk(a, exists)
	default:
		suspect := !plain(name) && slices.ContainsFunc(a, func(arg string) bool { return hasAny(arg, strings.EqualFold, "-rf", "-fr") })
		return when(suspect, "gives -rf to a program that is only named when it runs")
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func gitCommand(a args) (name string, rest args) {
	a = a.afterOptions("Cc", "git-dir", "work-tree", "namespace", "config-env")
	return a.first(), a.rest()
}

func gitRisk(all args, exists func(word string) bool) string {
	const discards = "discards work that git cannot bring back"
	name, a := gitCommand(all)
	switch name {
	case "push":
		rewrites := slices.ContainsFunc(a, func(arg string) bool { return len(arg) > 1 && hasAny(arg, strings.HasPrefix, "+", ":") })
		forces := a.flag("fd", "force-with-lease", "mirror", "delete", "prune")
		return when((rewrites || forces) && !a.flag("n", "dry-run"), "overwrites or deletes history on a remote")
	case "reset":
		return when(a.flag("", "hard"), discards)
	case "clean":
		return when(!a.flag("n", "dry-run"), discards)
	case "checkout":
		if strings.HasPrefix(a.first(), "-b") { // the branch's name may be joined to it
			return when(a.rest().flag("f", "force"), discards)
		}
		if a.flag("fBp", "force", "ours", "theirs", "patch") || len(a.after("--")) > 0 {
			return discards
		}
		operands := a.operands()
		paths := len(operands) > 1 || len(operands) == 1 && (strings.ContainsAny(operands[0], "*?:") || exists(operands[0]))
		return when(paths && !a.flag("bt", "orphan", "track", "detach"), discards)
	case "restore":
		return when(a.flag("W", "worktree") || !a.flag("S", "staged"), discards)
	case "switch":
		return when(a.flag("fC", "force-create", "discard-changes"), discards)
	case "branch":
		return when(a.flag("DMCf", "force"), discards)
	case "rm", "worktree", "submodule":
		removes := name == "rm" || a.first() == "remove" || a.first() == "deinit"
		return when(removes && a.flag("f", "force") && !a.flag("", "cached"), discards)
	case "stash":
		return when(a.first() == "drop" || a.first() == "clear", discards)
	case "reflog":
		return when(a.first() == "expire" || a.first() == "delete", discards)
	case "update-ref":
		return when(a.flag("d"), discards)
	case "gc":
		return when(a.has("--prune=now", "--prune=all"), discards)
	case "prune", "filter-branch", "filter-repo":
		return discards
	}
	return ""
}
