//go:build unix

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// This checks the profile's text. Only a Mac can tell what the kernel makes of it.
func TestSeatbeltProfile(t *testing.T) {
	const project = `/project "(allow default)`
	l := layout{Writable: []string{project}, Hidden: []string{project + "/private"}}
	args := seatbelt(l, guarded{Protected: []string{project + "/.git/hooks"}}, "true")
	profile := args[slices.Index(args, "-p")+1]

	at := func(form, path string) int {
		for i := 0; args[2*i] == "-D"; i++ {
			if at := strings.Index(profile, fmt.Sprintf(`(%s (subpath (param "P%d")))`, form, i)); at >= 0 && args[2*i+1] == fmt.Sprintf("P%d=%s", i, path) {
				return at
			}
		}
		t.Fatalf("no rule %s for %s in %s", form, path, profile)
		return 0
	}
	// The later of two rules decides.
	if allowed := at("allow file-read* file-write*", project); at("deny file-read* file-write*", project+"/private") < allowed || at("deny file-write*", project+"/.git/hooks") < allowed {
		t.Errorf("a denial comes too early in %s", profile)
	}
	if strings.Contains(profile, project) || strings.Contains(profile, `"*:*"`) {
		t.Errorf("a path or the network is in %s", profile)
	}
}
