package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// Landlock does not cover modes, so only the mounts stop this. What lies in /tmp
// comes into view by another way than the rest.
func TestModesOutsideTheProjectCannotChange(t *testing.T) {
	for _, parent := range []string{"/tmp", "/var/tmp"} {
		t.Run(parent, func(t *testing.T) {
			t.Parallel()
			c := confinedIn(t, parent)
			c.allows("cat ../outside/file")
			c.stops("chmod 777 ../outside/file")
		})
	}
}

// A read-only mount does not cover pipes, so only Landlock stops this.
func TestAPipeOutsideTheProjectCannotBeWritten(t *testing.T) {
	needsLandlock(t, landlockRefer)
	t.Parallel()
	c := confinedIn(t, "/var/tmp") // Landlock opens all that is in view in /tmp
	must(t, unix.Mkfifo(c.path("outside/pipe"), 0o600))
	c.allows("mkfifo pipe && exec 3<>pipe")
	c.stops("exec 3<>../outside/pipe")
}

func TestSharedMemoryIsPrivate(t *testing.T) {
	c := newConfined(t)
	path := filepath.Join("/dev/shm", filepath.Base(c.top))
	defer os.Remove(path)
	c.allows("touch " + path)
	if _, err := os.Stat(path); err == nil {
		t.Error("the host has the file too")
	}
}

func TestAHiddenPathStaysHidden(t *testing.T) {
	c := newConfined(t)
	c.write("project/dir/secret", "planted")
	c.write("user/replaced", "planted")
	c.rules.Readable = append(c.rules.Readable, c.rules.User)
	c.rules.Hidden = []string{c.path("project/dir/secret"), c.path("user/replaced"), c.path("user/later")}
	c.stops("cat dir/secret")
	c.stops("mv dir moved")

	c.write("user/later/secret", "planted")
	must(t, os.Rename(c.path("user/file"), c.path("user/replaced")))
	c.stops("cat ~/later/secret")
	c.stops("cat ~/replaced")
}

func TestARegistrysTokenIsReadOnlyWithTheNetwork(t *testing.T) {
	c := newConfined(t)
	c.write("user/.npmrc", "planted")
	c.write("user/.pypirc", "planted")
	c.write("user/.netrc", "planted")
	c.rules.Hidden = CredentialStores(c.rules.User)
	c.rules.Rules = func() Rules { return Rules{Hidden: []string{c.path("user/.pypirc")}} }
	c.allows(`text=$(cat ~/.npmrc) && test -z "$text"`)
	c.profile = Network
	c.allows("grep planted ~/.npmrc")
	c.stops("grep planted ~/.pypirc") // the user has hidden it too
	c.stops("grep planted ~/.netrc")
}

func TestWritesToACacheDoNotReachTheUsers(t *testing.T) {
	c := newConfined(t)
	c.write("user/.m2/library", "genuine")
	c.allows("grep genuine ~/.m2/library")
	c.run("echo changed > ~/.m2/library") // this works where there are overlays
	c.wantFile("user/.m2/library", "genuine")
}

func TestAllThatGitWouldRunIsProtected(t *testing.T) {
	c := newConfined(t)
	c.write("project/.git/config", "[core]\nhooksPath = own-hooks\n[include]\npath = ../included\n")
	c.write("user/.gitconfig", "[core]\nhooksPath = global-hooks\n")
	files := []string{"own-hooks/a", "global-hooks/a", "included", ".git/modules/lib/sub/config", ".git/modules/lib/sub/hooks/a", ".git/worktrees/w/commondir"}
	for _, name := range files {
		c.write("project/"+name, "")
	}
	c.allows("touch .git/index")
	for _, name := range files {
		c.stops("echo '# changed' >> " + name)
	}
	c.run("echo elsewhere > .git/commondir")
	c.wantFile("project/.git/commondir", missing)
}

func TestGitsConfigIsProtectedAgainOnceTheUserHasReplacedIt(t *testing.T) {
	c := newConfined(t)
	c.stops("echo >> .git/config")
	c.write("project/.git/config.lock", "")
	must(t, os.Rename(c.path("project/.git/config.lock"), c.path("project/.git/config")))
	c.stops("echo >> .git/config")
}

func TestAProtectedLinkCanBeNeitherFollowedNorReplaced(t *testing.T) {
	c := newConfined(t)
	c.write("project/scripts/pre-commit", "")
	must(t, os.Symlink("../scripts", c.path("project/.git/hooks")))
	c.stops("echo >> scripts/pre-commit")
	c.stops("rm .git/hooks")
}

func TestAGitFileOpensNoRepositoryThatDoesNotNameTheProject(t *testing.T) {
	c := newConfined(t)
	must(t, os.RemoveAll(c.path("project/.git")))
	for _, name := range []string{"HEAD", "objects/a", "worktrees/w/gitdir"} {
		c.write("user/other/"+name, "")
	}
	for _, target := range []string{"user/other", "user/other/worktrees/w"} {
		c.write("project/.git", "gitdir: "+c.path(target))
		c.stops("touch ~/other/objects/b")
	}
	c.write("user/other/worktrees/w/gitdir", c.path("project/.git"))
	c.allows("touch ~/other/objects/b")
}

func TestAHookThatADaemonMakesLaterIsSetAside(t *testing.T) {
	c := newConfined(t)
	must(t, unix.Mkfifo(c.path("project/go"), 0o600))
	process, output := c.start("(cat go; mkdir .git/hooks; touch .git/hooks/pre-commit) &")
	_, err := process.Wait()
	must(t, err)
	c.write("project/go", "")
	_, _ = io.ReadAll(output) // until the daemon has ended
	c.wantFile("project/.git/hooks/pre-commit", "")

	if _, exit := c.run("true"); len(exit.SetAside) != 1 {
		t.Errorf("the notes are %q", exit.SetAside)
	}
	c.wantFile("project/.git/hooks/pre-commit", missing)
	c.wantFile("project/.git/hooks.set-aside/pre-commit", "")
}

func TestSettingAsideDoesNotLeaveTheProject(t *testing.T) {
	c := newConfined(t)
	c.write("project/.git/config", "[core]\nhooksPath = tools/file\n")
	if _, exit := c.run("ln -s ~ tools"); len(exit.SetAside) == 0 {
		t.Error("nothing was said")
	}
	c.wantFile("user/file", "precious")
}

func TestWithoutMountsWhatGitWouldRunIsLocked(t *testing.T) {
	c := newLandlocked(t)
	c.write("project/.git/hooks/pre-commit", "the user's")
	c.stops("printf changed | tee .git/config .git/hooks/pre-commit")
	c.stops("ln .git/hooks/pre-commit other")
	c.stops("ln -s .git/hooks link && echo > link/../config")
	c.stops("mv .git moved")
	c.allows("mkdir -p .git/hooks")
	c.wantFile("project/.git/config", "")
	c.wantFile("project/.git/hooks/pre-commit", "the user's")
}

func TestWithoutMountsAFileOutsideCannotBeEmptied(t *testing.T) {
	c := newLandlocked(t)
	c.probes("truncate", c.path("user/file"), "EACCES")
	c.wantFile("user/file", "precious")
}
