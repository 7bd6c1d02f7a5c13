package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// appArmorProfile lets one program use the namespaces that it makes. The Debian
// package has the same for /usr/bin/assay.
const appArmorProfile = `abi <abi/4.0>, profile assay-local "%s" flags=(unconfined) { userns, }`

// appArmorAdvice returns the command that gives the full sandbox, if AppArmor is
// what forbids it, as on Ubuntu 24.04.
func appArmorAdvice() string {
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	program, err := os.Executable()
	if strings.TrimSpace(string(restricted)) != "1" || err != nil {
		return ""
	}
	return appArmorCommand(program)
}

func appArmorCommand(program string) string {
	// These would end the quotes, or be a pattern that lets other programs in.
	if strings.ContainsAny(program, "'\"\\*?[]{}^@\n") {
		return ""
	}
	const file = "/etc/apparmor.d/assay-local"
	return fmt.Sprintf(". For the full sandbox, run: echo '"+appArmorProfile+"' | sudo tee %s && sudo apparmor_parser -r %[2]s", program, file)
}
