// Package e2e tests the built binary, against a scripted model on loopback.
package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

var (
	binary string
	// racing is set when the tests, and so the binary, run under the race detector.
	racing bool
)

func TestMain(m *testing.M) {
	sandbox.Main()
	serveMCPIfAsked()
	// The AWS SDK reads the process's own environment, so a test that runs the app
	// in this process could otherwise ask the machine's metadata service for keys.
	if err := os.Setenv("AWS_EC2_METADATA_DISABLED", "true"); err != nil {
		panic(err)
	}
	// These tests spend much of their time waiting for other processes. The command
	// line is parsed below, so -parallel still counts.
	if err := flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	flag.StringVar(&binary, "binary", "", "use the `program` at this absolute path, such as a release, and build none")
	if flag.Parse(); binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "assay-e2e-")
	if err == nil {
		err = os.Chmod(dir, 0o755) // some tests run it as another user
	}
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "assay")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	info, _ := debug.ReadBuildInfo()
	racing = slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	buildBinary()
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// buildBinary builds with the same settings as the tests, so that no package is
// compiled twice. Go caches no link, but skips one whose output is up to date, so
// the build starts from a copy of the last run's binary.
func buildBinary() {
	const kept = "assay.test"
	copyProgram(kept, binary)
	build := exec.Command("go", "build", fmt.Sprint("-race=", racing), "-ldflags=-s -w", "-o", binary, "../cmd/assay")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	copyProgram(binary, kept)
}

// copyProgram may fail, as in a checkout that is read-only. That only costs a link.
func copyProgram(from, to string) {
	if program, err := os.ReadFile(from); err == nil {
		_ = atomicfile.Replace(to, 0o755, func(f *os.File) error {
			_, err := f.Write(program)
			return err
		})
	}
}

// dependOnSources keeps go test from reusing a result after the binary has
// changed. Its cache knows only of imports, and of what a running test opens.
var dependOnSources = sync.OnceValue(func() error {
	for _, path := range []string{"../agent", "../cmd", "../internal", "../llm", "../go.mod"} {
		if err := filepath.WalkDir(path, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return nil
})
