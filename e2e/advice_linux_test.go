package e2e

import "testing"

func TestAnUnsavedWorktreeRunOffersNoResume(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "a\n")
	w.commit()
	w.run("--worktree", "fix", "--no-save", "-p", "go").exits(0).says("assay --worktree fix\n")
	w.run("--worktree", "fix", "-p", "go").exits(0).says("assay --worktree fix --resume\n")
}

func TestAHeadlessRunSaysHowToSaveAGitSetting(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.play(bash("git config core.hooksPath .husky"))
	w.run("-p", "go").exits(3).says(`to let it run: git config core.hookspath ".husky", run outside the sandbox`)
}
