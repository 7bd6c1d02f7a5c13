package cmdrule

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// project has one source file, and one folder that a build would bring back.
type project struct{}

func (project) Exists(path string) bool { return path == "." || path == "main.go" }

func (project) Disposable(path string) bool {
	return filepath.IsLocal(path) && slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "node_modules")
}

// outcome is "run", "ask", or the name of the rule that denies the line.
func outcome(rules *Rules, line string) string {
	script := Parse(line)
	switch verdict := rules.Check(script, project{}); {
	case verdict.Denied != "":
		return strings.Split(verdict.Denied, "`")[1]
	case verdict.Risks != nil || script.Err != nil:
		return "ask"
	}
	return "run"
}

// spellings are only ever parsed. None of them is run.
var spellings = map[string][]string{
	"rm-rf": {
		`rm -rf x`, `rm -fr x`, `rm -Rf x`, `rm -r -f x`, `rm -f -R x`, `rm -vrfi x`, `rm x -rf`, `rm -rf node_modules`,
		`rm --recursive --force x`, `rm --force -r x`, `rm --rec --for x`, `rm -rf -- x`, "rm \\\n -rf x", "rm\t-rf\tx",
		`/bin/rm -rf x`, `\rm -rf x`, `"rm" '-rf' x`, `r''m -r"f" x`, `$'\x72m' -rf x`, `RM -rf x`, `rm.exe -rf x`, `rm -{r,f} x`,
		`{rm,-rf,x}`, `rm${IFS}-rf${IFS}x`, `c=rm; $c -rf x`, `o="-r -f"; rm $o x`, `A=1 rm -rf x`, `rm -rf "$dir"`, `$(dirname x)/rm -rf x`,
		`sudo rm -rf x`, `sudo -u root -E rm -rf x`, `sudo --user root A=1 rm -rf x`, `doas rm -rf x`, `su root -c 'rm -rf x'`,
		`env rm -rf x`, `env -i -u B A=1 rm -rf x`, `env -S 'rm -rf x'`, `command rm -rf x`, `exec rm -rf x`, `nohup rm -rf x &`,
		`nice -n 5 rm -rf x`, `timeout -s KILL 5 rm -rf x`, `time rm -rf x`, `/usr/bin/time -o t rm -rf x`, `busybox rm -rf x`, `stdbuf -oL rm -rf x`,
		`flock lock -c 'rm -rf x'`, `watch -n 1 rm -rf x`, `sudo env nice xargs rm -rf`,
		`ls | xargs rm -rf`, `xargs -0 -n 1 rm -r -f`, `xargs -I {} rm -rf {}`, `xargs -I{} sh -c 'rm -rf {}'`, `xargs -i rm -rf {}`,
		`find . -exec rm -rf {} +`, `find . -exec echo {} \; -execdir rm -rf {} \;`, `fd x -x rm -rf`, `git submodule foreach --recursive 'rm -rf x'`,
		`true && rm -rf x`, `false || rm -rf x`, `ls; rm -rf x`, "ls\nrm -rf x", `! rm -rf x`, `(rm -rf x)`, `{ rm -rf x; }`,
		`echo $(rm -rf x)`, "echo `rm -rf x`", `echo "a $(rm -rf x)"`, `a=$(rm -rf x)`, `cat <(rm -rf x)`, `echo ${a:-$(rm -rf x)}`, "cat <<E\n$(rm -rf x)\nE",
		`if true; then rm -rf x; fi`, `for d in a b; do rm -rf $d; done`, `case a in a) rm -rf x;; esac`, `f() { rm -rf x; }`,
		`sh -c 'rm -rf x'`, `bash -lc "cd a && rm -rf $x"`, `bash -o pipefail -c 'rm -rf x'`, `sh -c "sh -c 'rm -rf x'"`, `eval 'rm -rf x'`, `eval rm -rf x`,
		`echo 'rm -rf x' | sh`, `printf 'ls\nrm -rf x' | bash -s`, `bash <<< 'rm -rf x'`, "sh <<'E'\nrm -rf x\nE", "cat <<E | sh\nrm -rf x\nE", `trap 'rm -rf $t' EXIT`,
		"rm -rf x\nif", `rm -rf "x`, `alias a='rm -rf'`,
		`Remove-Item -Recurse -Force x`, `rm -r -fo x`, `rm -Recurse -Force x`, `pwsh -Command "ri x -rec -force"`,
	},
	"mkfs":     {`mkfs /dev/sdz`, `mkfs.ext4 disk.img`, `sudo /sbin/mkfs -t xfs /dev/sdz`, `mke2fs x`},
	"format":   {`format Z:`, `FORMAT.COM z: /q`, `cmd /c format Z:`, `Format-Volume -DriveLetter Z`, `diskutil eraseDisk APFS x disk9`},
	"shutdown": {`shutdown -h now`, `sudo shutdown`, `shutdown.exe /s`, `poweroff`, `systemctl poweroff`, `init 0`},
	"reboot":   {`reboot`, `sleep 1 && /sbin/reboot`, `systemctl --force reboot`, `Restart-Computer`},
	"taskkill": {`taskkill /f /im x.exe`, `TaskKill.exe /pid 1`, `cmd //c "taskkill /f"`},
	"dd":       {`dd if=x of=/dev/sdz`, `sudo dd of="/dev/nvme9n1" bs=1M`, `dd of=/dev/../dev/disk9`, `dd 'of=\\.\PhysicalDrive9'`, `cat x > /dev/sdz`, `cat x | tee /dev/sdz`},
	"ask": {
		`rm -r src`, `rm -R src`, `rm --recursive src`, `rm -ri src`, `rm -r node_modules src`, `rm -r node_modules/..`, `rm -r ../node_modules`,
		`rm -r $x/node_modules`, `rm -r ~/node_modules`, `cd .. && rm -r node_modules`, `cd $x; rm -r node_modules`, `ls | xargs rm -r node_modules`,
		`d=src; true || d=node_modules; rm -r $d`, `env -C / rm -r node_modules`, `sudo rm -r node_modules`,
		`find . -name '*.go' -delete`, `find . -exec rm {} +`, `rsync -a --delete a/ b/`, `npx rimraf src`, `$RM -rf x`, `$(which rm) -rf x`, `/bin/r? -rf x`,
		`chmod -R 777 .`, `chmod --recursive a+w x`, `chown me x`, `sudo ls`, `su`, `del /s x`, `DEL /Q /S x`, `cmd /c "rd /s /q x"`, `Remove-Item -Recurse x`,
		`git reset --hard`, `git reset HEAD~1 --hard`, `git -C sub -c a=b reset --hard`, `git clean -fdx`, `git checkout .`, `git checkout -- a`, `git checkout main.go`,
		`git checkout HEAD a`, `git checkout -f main`, `git restore a`, `git restore -SW a`, `git switch --discard-changes main`, `git stash drop`, `git stash clear`,
		`git branch -D x`, `git rm -rf x`, `git worktree remove --force x`, `git reflog expire --all`, `git gc --prune=now`,
		`git push -f`, `git push --force origin main`, `git push --force-with-lease=main`, `git push origin +main`, `git push origin :old`, `git push -uf origin x`,
		`echo "open`, `if true; then`, `sh -c 'echo ('`, strings.Repeat("eval ", 40) + "ls",
	},
	"run": {
		``, `ls`, `# rm -rf x`, `ls # ; rm -rf x`, `echo "rm -rf"`, `echo rm -rf /`, `echo '$(rm -rf x)'`, `grep -rf patterns .`, `grep -r 'rm -rf' .`,
		`git commit -m "drop rm -rf; reboot"`, "cat > clean.sh <<'E'\nrm -rf $(pwd)\nE", `echo 'rm -rf x' | cat`, `sh script.sh -c 'rm -rf x'`, `tar -rf a.tar b`,
		`rm a`, `rm -f a`, `rm -- -rf`, `rm ./-rf`, `rm -Force a`, `rmdir a`, `farm -rf`, `docker run --rm -it x`, `docker rm -f x`, `git rm -r --cached x`, `npm rm -f x`,
		`rm -r node_modules`, `rm -r ./node_modules/ web/node_modules/.cache`, `rm -r node_modules/*`, `cd web && rm -r node_modules && npm ci`,
		`git log --format=%h`, `git format-patch -1`, `npm run format`, `make format`, `clang-format -i a.c`, `ruff format .`, `./scripts/format`,
		`man mkfs`, `command -v shutdown`, `which sudo`, `cat shutdown.go`, `./shutdown.sh`, `go test -run Reboot`, `systemctl status reboot.target`, `git init`,
		`dd if=/dev/zero of=disk.img`, `dd if=a of=/dev/null`, `dd of=/dev/shm/x`, `ls > /dev/null 2>&1`,
		`chmod +x a`, `chmod -r a`, `del a`, `find . -name x -exec grep -rf a {} +`, `rsync -a a/ b/`, `$CC -o a a.c`, `eval "$(direnv export bash)"`, `echo {1..999999}`,
		`git reset`, `git reset --soft HEAD~1`, `git checkout main`, `git checkout -b x origin/x`, `git checkout -bfix`, `git restore --staged a`, `git switch -c x`, `git clean -nd`,
		`git stash`, `git stash pop`, `git branch -d x`, `git push`, `git push -u origin fix`, `git push --follow-tags`, `git push origin a:b`, `git fetch -f`, `git add -f a`,
	},
}

func TestSpellings(t *testing.T) {
	t.Parallel()
	for want, lines := range spellings {
		for _, line := range lines {
			if got := outcome(&Rules{}, line); got != want {
				t.Errorf("%q: got %s, want %s", line, got, want)
			}
		}
	}
}

func load(t *testing.T, own, project string) (*Rules, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"own": own, "project": project} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "own"), filepath.Join(dir, "missing"), filepath.Join(dir, "project"))
}

func TestDenyFiles(t *testing.T) {
	t.Parallel()
	rules, err := load(t, "\ufeff^terraform destroy$\r\n\r\n  # a comment (\r\n!rm -rf\r\n!DD\r\n", "DROP\\s+TABLE\n\\<nuke\\>\n!reboot\n!oops")
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"terraform destroy":                    "^terraform destroy$",
		"ls\nterraform destroy\r\n":            "^terraform destroy$",
		`cd a && sudo terraform   "destroy"`:   "^terraform destroy$",
		"terraform plan":                       "run",
		"psql <<E\nDROP  TABLE users;\nE":      `DROP\s+TABLE`,
		"make nuke":                            `\<nuke\>`,
		"make nukes":                           "run",
		"echo !oops":                           "!oops",
		"rm -rf x":                             "ask",
		"rm -rf node_modules":                  "run",
		"cat x > /dev/sdz; dd of=/dev/sdz":     "ask",
		"reboot # a project cannot soften one": "reboot",
	} {
		if got := outcome(rules, line); got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
	if got := strings.Join(rules.Warnings, "\n"); !strings.Contains(got, "project:3: a project cannot soften") || !strings.Contains(got, "project:4: !oops names no built-in") {
		t.Errorf("warnings: %s", got)
	}
}

func TestRulesAreNeverDropped(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"ok\n[unclosed\n": "project:2: error parsing regexp",
		"c\x00u\x00r\x00": "not plain text",
	} {
		if _, err := load(t, "", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Load(t.TempDir()); err == nil {
		t.Error("a folder was taken for an empty file of rules")
	}
}

func TestHugeLinesAreStillJudged(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"long":     "echo " + strings.Repeat("a", 2*maxLine),
		"nested":   strings.Repeat("(", 100_000),
		"doubling": "a=xx" + strings.Repeat("; a=$a$a", 100),
		"braces":   "eval " + strings.Repeat("{eval,eval}", 12) + strings.Repeat(" '{a,b}{c,d}'", 100),
		"folders":  strings.Repeat("cd a; ", 1000) + "ls",
	} {
		if got := outcome(&Rules{}, line+"\nreboot"); got != "reboot" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func FuzzRules(f *testing.F) {
	for _, lines := range spellings {
		for _, line := range lines {
			f.Add(line)
		}
	}
	anywhere := func(string) bool { return true }
	scope := Scope{Enter: anywhere, Write: anywhere}
	f.Fuzz(func(t *testing.T, line string) {
		if outcome(&Rules{}, "rm -rf x\n"+line) != "rm-rf" && !strings.Contains(line, "/dev/") {
			t.Error("what follows a denied command hid it")
		}
		verdict := new(Rules).Check(Parse(line), project{})
		gap := verdict.Allowed(nil, scope)
		if gap.Covered {
			t.Error("allowed with no rule")
		}
		if len(gap.Missing) > 0 && !verdict.Allowed(prefixes(t, gap.Missing...), scope).Covered {
			t.Errorf("the offered rules %q do not cover the line", gap.Missing)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		new(Rules).Check(Parse(`cd internal && go test ./... -run "Test$NAME" 2>&1 | tail -n 20`), project{})
	}
}
