package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
)

// seatbeltBase denies all but what build tools need. The services are those for
// user names, preferences, logging and file events; the keychain, the pasteboard
// and the ones that open other programs are not among them. Of the kernel's
// values, kern.procargs2 would show the environments of other processes.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork pseudo-tty user-preference-read ipc-posix-sem ipc-posix-shm system-socket file-read*)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
  (sysctl-name "kern.ngroups") (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.ipc.somaxconn")
  (sysctl-name "kern.bootargs") (sysctl-name "kern.sysv.semmns") (sysctl-name "sysctl.proc_translated") (sysctl-name "sysctl.proc_cputype")
  (sysctl-name "vm.loadavg") (sysctl-name "security.mac.lockdown_mode_state"))
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd") (global-name "com.apple.system.logger") (global-name "com.apple.system.notification_center")
  (global-name "com.apple.PowerManagement.control") (global-name "com.apple.FSEvents"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltNetwork adds the network, with name lookup and certificate checks.
const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow mach-lookup
  (global-name "com.apple.SecurityServer") (global-name "com.apple.trustd.agent") (global-name "com.apple.ocspd") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbelt returns the arguments with which macOS's sandbox-exec runs command.
// Paths go in as parameters, so that none can change the profile. Of two rules
// that match, the later decides.
func seatbelt(l layout, paths guarded, command ...string) []string {
	type rule struct{ form, path string }
	var rules []rule
	add := func(form string, paths []string) {
		for _, path := range paths {
			rules = append(rules, rule{form, path})
		}
	}
	hidden := fspath.ResolveAll(slices.Concat(l.Hidden, l.Blank))
	l.Writable = slices.Concat(l.Writable, existing([]string{l.Home}))
	temps := []string{"/private/tmp"}
	if system := filepath.Dir(l.Temp); fspath.Within("/private/var/folders", system) { // the one that mktemp insists on
		temps = append(temps, system)
	}
	add("(allow file-write* (subpath %s))", l.sharedTemp(temps...))
	if l.User != "" {
		add("(deny file-read* (subpath %s))", []string{l.User})
	}
	readable := fspath.ResolveAll(slices.Concat(l.Readable, l.Configs, l.Plain, l.layered(), under(l.State, "blank")))
	add("(allow file-read* (subpath %s))", readable)
	add("(allow file-read* file-write* (subpath %s))", fspath.ResolveAll(l.Writable))
	add("(deny file-read* file-write* (subpath %s))", hidden)
	order.Stable(rules, func(a, b rule) int { return cmp.Compare(len(a.path), len(b.path)) })

	add("(deny file-read* file-write* (subpath %s))", paths.Hidden)
	protected := slices.Concat(paths.Protected, fspath.ResolveAll(paths.Protected))
	add("(deny file-write* (subpath %s))", protected)
	// The rules go by name, so the folders above must keep theirs.
	var pinned []string
	for _, path := range slices.Concat(protected, existing(hidden), existing(paths.Hidden)) {
		for dir := filepath.Dir(path); fspath.WithinAny(l.Writable, dir) && !slices.Contains(pinned, dir); dir = filepath.Dir(dir) {
			pinned = append(pinned, dir)
		}
	}
	add("(deny file-write-unlink (literal %s))", pinned)
	// The way to a folder inside a hidden one, such as home, must be open to stat.
	add("(allow file-read-metadata (path-ancestors %s))", slices.Concat(readable, l.Writable))
	add("(allow network-bind network-inbound (local unix-socket (subpath %s)))", l.Writable)
	add("(allow network-outbound (remote unix-socket (subpath %s)))", slices.Concat(l.Writable, fspath.ResolveAll(l.Sockets)))

	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if l.Network {
		profile.WriteString(seatbeltNetwork)
	}
	var args []string
	for i, r := range rules {
		fmt.Fprintf(&profile, r.form+"\n", fmt.Sprintf(`(param "P%d")`, i))
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
	}
	return slices.Concat(args, []string{"-p", profile.String(), "--"}, command)
}
