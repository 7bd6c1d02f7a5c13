// Package browser opens a page in the user's web browser.
package browser

import (
	"context"
	"os/exec"
	"runtime"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Command returns the command that opens an http or https address. It may last
// as long as the browser does, or fail, so show the user the address too.
func Command(env environ.Env, address string) *exec.Cmd {
	words := []string{"xdg-open"}
	switch browser := env.Get("BROWSER"); {
	case browser != "":
		words = []string{browser}
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return env.Command(context.Background(), words[0], append(words[1:], address)...)
}
