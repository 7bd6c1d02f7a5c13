//go:build unix

package checkpoint_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

var (
	seeds  = flag.Uint64("seeds", 3, "how many random histories to undo and redo")
	victim = flag.String("victim", "", "the undo to run, in a process that is about to be killed")
)

func TestMain(m *testing.M) {
	flag.Parse()
	var order []string
	if json.Unmarshal([]byte(*victim), &order) != nil {
		os.Exit(m.Run())
	}
	plan, err := checkpoint.Open(checkpoint.Options{Dir: order[0], Root: order[1], RecoveryDir: order[2], Env: os.Environ()}).Undo(order[3])
	if err == nil {
		fmt.Println("applying")
		err = plan.Apply()
	}
	fmt.Println(err)
}

// gitCommands may fail, and many end in a conflict. FILE and NAME are filled in.
var gitCommands = []string{
	"git commit -qam NAME", "git add -A src; git commit -qm NAME", "git commit -qa --amend -m NAME", "git add FILE",
	"git switch -q side", "git switch -q main", "git switch -qc NAME", "git switch -q --detach HEAD~1", "git checkout -qf other",
	"git stash -q -- src", "git stash pop -q", "git stash drop -q", "git stash drop -q stash@{1}", "git stash clear",
	"git merge -q --no-edit side", "git merge --abort", "git rebase -q side", "git rebase --abort", "git cherry-pick other",
	"git add src; git rebase --continue", "git reset -q --hard", "git reset -q --hard HEAD~1", "git reset -q HEAD~1",
	"git rm -qf FILE", "git mv FILE src/NAME", "git branch -D side", "git branch -D other", "git tag -am NAME NAME", "git tag -d first",
	"git gc -q", "git reflog expire --expire=now --all; git gc -q --prune=now",
	"echo NAME >> FILE", "rm -r src", "rm large", "chmod +x FILE", "rm FILE; mkdir FILE; echo NAME > FILE/inner",
}

const randomProject = `
for branch in side other; do
	git switch -qc $branch main; echo $branch | tee src/a > src/b; echo $branch > src/$branch; git add -A; git commit -qm $branch
done
git switch -q main; git tag first; echo main > src/a; git commit -qam second
for n in 1 2; do echo stash $n > src/c; git stash -q; done
echo staged > src/d; git add src/d; echo unstaged >> src/d`

// picture is all that a user would look at: the files by their paths, and under
// "git" what git says of the repository.
type picture map[string]string

func (p *project) picture() picture {
	shown := picture{"git": p.output(`git status --porcelain=v2 --branch -- src large; git for-each-ref; git stash list --format='%H %gs'
		git ls-files --stage; cat .git/HEAD; for ref in ORIG_HEAD CHERRY_PICK_HEAD; do git rev-parse -q --verify $ref || true; done
		ls .git | grep -E 'MERGE_|rebase|_PICK_|ORIG_HEAD' || true; cat .git/rebase-merge/* 2>/dev/null || true
		git rev-list --objects --all --reflog --indexed-objects > /dev/null`)}
	must(p.t, filepath.Walk(p.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Name() == ".git" {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(path)
		shown[strings.TrimPrefix(path, p.Root)] = fmt.Sprint(info.Mode(), " ", string(content))
		return nil
	}))
	return shown
}

func (p *project) wantPicture(when string, want picture) {
	p.t.Helper()
	got := p.picture()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))))) {
		if got[name] != want[name] {
			p.t.Errorf("%s, %s is\n%.3000s\nwant\n%.3000s", when, name, got[name], want[name])
		}
	}
	if p.t.Failed() {
		p.t.FailNow()
	}
}

// Run it for longer with: go test ./internal/workspace/checkpoint -run RandomTurns -seeds 200
func TestRandomTurnsAreUndoneAndRedoneExactly(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p, random := newProject(t), rand.New(rand.NewPCG(seed, 14))
			switch seed % 3 {
			case 1:
				p.AsLarge(true)
			case 2:
				t.Log("reftables:", p.useReftables())
			}
			p.write("large", large)
			p.write("notes", "committed")
			for _, name := range []string{"a", "b", "c", "d"} {
				p.write("src/"+name, name+"\n")
			}
			p.commit("git symbolic-ref HEAD refs/heads/main; mkdir .git/info; echo '/mine*' > .gitignore")
			p.sh(randomProject)

			var ids []string
			var before, after []picture
			for turn := range 2 {
				start := p.picture()
				ids = append(ids, p.turn(func() { p.randomTurn(random, turn, start) }))
				before, after = append(before, start), append(after, p.picture())
			}
			// What the user saved in the second turn stays when the first is undone too.
			for name, content := range before[1] {
				if strings.HasPrefix(name, "/mine 1") {
					before[0][name], after[0][name] = content, content
				}
			}
			if random.IntN(2) == 0 {
				p.sh("git prune; git repack -adq")
			}
			for turn, id := range slices.Backward(ids) {
				if id != "" {
					p.killUndo(id, time.Duration(random.Int64N(int64(8*time.Millisecond))))
					p.finish(p.plan(id))
				}
				p.wantPicture(fmt.Sprint("after undoing turn ", turn), before[turn])
			}
			p.sh("git prune; git repack -adq")
			for turn, id := range ids {
				if id != "" {
					plan, err := p.Redo(id)
					must(t, err)
					p.finish(plan)
				}
				p.wantPicture(fmt.Sprint("after redoing turn ", turn), after[turn])
			}
		})
	}
}

// randomTurn adds the user's edits to want. The user makes files of their own,
// and in the first turn edits a tracked one, which a command may then commit or reset.
func (p *project) randomTurn(random *rand.Rand, turn int, want picture) {
	for step := range 6 {
		name, file := fmt.Sprintf("t%ds%d", turn, step), "src/"+string(rune('a'+random.IntN(4)))
		if random.IntN(3) == 0 {
			mine := fmt.Sprintf("mine %d %d", turn, step)
			if turn == 0 && strings.HasSuffix(want["/notes"], "committed") {
				mine = "notes"
			}
			p.write(mine, name)
			want["/"+mine] = "-rw-r--r-- " + name
			p.t.Log("the user saves", mine)
		}
		if info, err := os.Lstat(p.path(file)); random.IntN(5) == 0 && (err != nil || !info.IsDir()) {
			p.t.Log("a tool writes", file)
			p.tool(file, name)
			continue
		}
		command := strings.NewReplacer("FILE", file, "NAME", name).Replace(gitCommands[random.IntN(len(gitCommands))])
		p.t.Log(command)
		p.command("export GIT_EDITOR=true; (" + command + ") || true")
	}
}

// finish applies a plan in which the user's work must not be at risk.
func (p *project) finish(plan *checkpoint.Plan) {
	p.t.Helper()
	for _, step := range plan.Steps {
		if step.Risk > checkpoint.ByCommand || step.Left != "" {
			p.t.Errorf("%s has the risk %d, and is left for %q", step.Path, step.Risk, step.Left)
		}
	}
	if failures := p.apply(plan); failures != "" {
		p.t.Error(failures)
	}
}

// killUndo has another process undo the turn, and kills it so long after it has begun.
func (p *project) killUndo(id string, delay time.Duration) {
	order, err := json.Marshal([]string{p.Dir, p.Root, p.RecoveryDir, id})
	must(p.t, err)
	cmd := exec.Command(os.Args[0], "-victim="+string(order))
	cmd.Env = p.env
	out, err := cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "applying\n" {
		p.t.Errorf("the other process says %q", line)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}
