//go:build unix

package checkpoint_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// large makes a project large enough that its committed files are left to git.
var large = strings.Repeat("a line of a large file\n", 50_000)

func TestALargeRepositoryIsUndoneFromGit(t *testing.T) {
	p := newProject(t)
	p.write("large", large)
	p.write("dir/small", "committed")
	p.write("dirty", "committed")
	p.commit("")
	p.write("dirty", "different")
	id := p.turn(func() {
		p.command("printf new > large; rm -r dir dirty")
		p.tool("large", "newer")
	})
	if copies := p.copies(large); copies != nil {
		t.Errorf("what git has was copied to %v", copies)
	}

	p.open(p.Options)
	p.undo(id)
	p.want("large", large)
	p.want("dir/small", "committed")
	p.want("dirty", "different")
	p.redo(id)
	p.want("large", "newer")
}

// In each case git calls the file unchanged, but could not give it back as it is.
func TestGitIsNotReliedOnForWhatItWouldNotGiveBack(t *testing.T) {
	for name, c := range map[string]struct{ content, setup, before, command string }{
		"line ends":    {content: "one\r\n", setup: "echo 'a text' > .gitattributes"},
		"a filter":     {content: "one\n", setup: "echo 'a filter=upper' > .gitattributes; git config filter.upper.clean 'tr a-z A-Z'"},
		"a large blob": {content: "one" + large, setup: "echo 'a filter=upper' > .gitattributes; git config filter.upper.clean 'tr a-z A-Z'"},
		"only staged":  {content: "one\n", before: "git rm -q --cached a; git commit -q --amend -m second; git add a", command: "git rm -q --cached a; git reflog expire --expire=now --all; git prune"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("large", large)
			p.write("a", c.content)
			p.commit(c.setup)
			p.sh(c.before)
			p.undo(p.commandTurn(c.command + "\nrm a"))
			p.want("a", c.content)
		})
	}
}

func TestUndoFromGitDoesNotFollowAHooksVariables(t *testing.T) {
	p := newProject(t)
	p.write("large", large)
	p.commit("")
	id := p.commandTurn("rm large")
	options := p.Options
	options.Env = append(options.Env, "GIT_DIR="+p.outside)
	p.open(options)
	p.undo(id)
	p.want("large", large)
}

func TestUndoRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	p := newProject(t)
	p.write("large", large)
	p.commit("")
	// Git would fetch the missing blob through the remote's program.
	id := p.commandTurn(`blob=$(git rev-parse HEAD:large | sed 's,..,&/,'); rm -f .git/objects/$blob; printf new > large
		git config remote.origin.url ../outside; git config remote.origin.promisor true
		git config remote.origin.uploadpack 'touch ran; false'`)
	must(t, os.RemoveAll(filepath.Join(p.Dir, "history")))
	p.refuses(p.plan(id), "large: git no longer has its content")
	p.want("large", "new")
	p.want("ran", missing)
}

func TestAChangedIgnoreFileDoesNotMakeABuildFolderNew(t *testing.T) {
	p := newProject(t)
	p.write("build/output", "built")
	p.commit("echo build > .gitignore")
	p.undo(p.commandTurn("rm .gitignore"))
	p.want(".gitignore", "build\n")
	p.want("build/output", "built")
}

func TestABuildFolderThatIsNotIgnoredIsCovered(t *testing.T) {
	p := newProject(t)
	p.write("build/script", "the user's own")
	p.commit("")
	p.undo(p.commandTurn("rm -r build"))
	p.want("build/script", "the user's own")
}
