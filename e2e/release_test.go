//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func dist(t *testing.T, name string) string {
	if os.Getenv("ASSAY_DIST") == "" {
		t.Skip("run this through scripts/release-check")
	}
	return filepath.Join(os.Getenv("ASSAY_DIST"), name)
}

// external runs a program other than assay, in the user's own environment.
func (w *world) external(dir string, env []string, program string, arguments ...string) outcome {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return w.start(cmd).wait()
}

func TestReleaseBinariesAreSmall(t *testing.T) {
	built, _ := filepath.Glob(dist(t, "assay_*/assay*"))
	if len(built) != 6 {
		t.Fatalf("built %v", built)
	}
	for _, path := range built {
		info, err := os.Stat(path)
		must(t, err)
		if t.Logf("%s: %.1f MB", filepath.Base(filepath.Dir(path)), float64(info.Size())/1e6); info.Size() >= 30e6 {
			t.Errorf("%s is too large", path)
		}
	}
}

func TestReleaseInstalls(t *testing.T) {
	repository := dist(t, "..")
	for name, install := range map[string]func(w *world, bin string){
		"archive": func(w *world, bin string) {
			w.external(w.user, nil, "sh", repository+"/install.sh", dist(t, ""), bin).exits(0)
		},
		"deb": func(w *world, bin string) {
			needs(w.t, "dpkg")
			w.external(w.user, nil, "dpkg", "--extract", dist(t, "assay_linux_"+runtime.GOARCH+".deb"), filepath.Dir(filepath.Dir(bin))).exits(0)
		},
		"clone": func(w *world, bin string) {
			w.git("clone", "-q", repository, w.path("~/clone"))
			w.external(w.path("~/clone"), []string{"GOBIN=" + bin}, "go", "install", "./cmd/assay").exits(0)
		},
		// With git as the only source of this module, and the modules that are
		// here already as the source of the rest.
		"git URL": func(w *world, bin string) {
			w.git("clone", "-q", "--bare", repository, w.path("~/assay.git"))
			w.external(w.user, []string{
				"GOBIN=" + bin, "GOMODCACHE=" + w.path("~/modules"), "GOPRIVATE=" + strings.TrimSuffix(module, "/"), "GOSUMDB=off",
				"GOPROXY=file://" + goEnv(w.t, "GOMODCACHE") + "/cache/download", "GIT_CONFIG_COUNT=2",
				"GIT_CONFIG_KEY_0=url.file://" + w.path("~/assay.git") + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + strings.TrimSuffix(module, "/"),
				"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always",
			}, "go", "install", module+"cmd/assay@HEAD").exits(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSerialWorld(t, llmtest.Options{})
			install(w, w.path("~/usr/bin"))
			w.play(write("made", "by a tool"), bash("cat made"))
			cmd := w.command("--allow", "cat", "-p", "go")
			cmd.Path = w.path("~/usr/bin/assay")
			w.start(cmd).wait().exits(0)
			contains(t, w.server.Last().LastResult(), "by a tool")
		})
	}
}

func TestReleaseThatWasTamperedWithIsRefused(t *testing.T) {
	archive := "assay_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	w := newWorld(t)
	w.write("checksums.txt", w.read(dist(t, "checksums.txt")))
	w.write(archive, w.read(dist(t, archive))+"\x00")
	w.external(w.dir, nil, "sh", dist(t, "../install.sh"), ".", "bin").exits(1).says("does not match")
	w.wantFile("bin/assay", missing)
}

func TestReleaseOnWindows(t *testing.T) {
	built, _ := filepath.Glob(dist(t, "assay_windows_amd64*/assay.exe"))
	needs(t, "wine", "x86_64-w64-mingw32-ld")
	w := newWorld(t)
	w.env = append(w.env, "WINEPREFIX="+w.path("~/wine"), "WINEDEBUG=-all", `ASSAY_HOME=Z:`+w.home)
	// Go needs one function of a library that Wine 8 lacks, and has under another name.
	w.write("~/shim.def", "EXPORTS\nProcessPrng=advapi32.SystemFunction036\n")
	w.external(w.user, w.env, "wine", "wineboot").exits(0)
	w.external(w.user, nil, "x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", "wine/drive_c/windows/system32/bcryptprimitives.dll", "shim.def").exits(0)
	wine := func(arguments ...string) outcome {
		cmd := exec.Command("wine", slices.Concat(built, arguments)...)
		cmd.Dir, cmd.Env = w.dir, w.env
		return w.start(cmd).wait()
	}
	t.Log(wine("--selftest").exits(0).stdout)

	w.write("src/a.txt", "one\r\ntwo\r\n")
	w.write("~/.assay/hooks/post-tool-use/note.cmd", "@echo from a hook\r\n")
	w.play(call("grep", args{"pattern": "two"}), edit(`src\a.txt`, "two", "2"), bash("echo hi"))
	wine("--model", "m", "--session", "s", "--no-stdin", "-p", "go").exits(3).says("no sandbox", "--allow")
	contains(t, w.results()[0], "src/a.txt", "from a hook")
	w.wantFile("src/a.txt", "one\r\n2\r\n")
	wine("--model", "m", "--resume", "s", "--no-stdin", "-p", "/undo").exits(0)
	w.wantFile("src/a.txt", "one\r\ntwo\r\n")
}
