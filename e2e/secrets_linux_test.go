package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// homeSecrets are files in which programs keep secrets. Assay knows few of them, and
// those of the last lines lie in or beside the folders that builds need.
const homeSecrets = `
.zshrc .bashrc .profile .zsh_history .python_history .psql_history .config/fish/config.fish
work/other/.env work/other/config/secrets.yml Documents/recovery-codes.txt Downloads/service-account.json notes.md
.config/stripe/config.toml .config/heroku/auth.json .config/ngrok/ngrok.yml .config/netlify/config.json .config/hcloud/cli.toml
.config/.wrangler/config/default.toml .config/configstore/firebase-tools.json .config/Slack/storage/root-state.json
.config/Code/User/settings.json .config/pip/pip.conf .config/git/credentials
.fly/config.yml .pulumi/credentials.json .kaggle/kaggle.json .databrickscfg .snowsql/config .dbt/profiles.yml .sentryclirc .msmtprc .wakatime.cfg
snap/firefox/common/.mozilla/firefox/p/logins.json .var/app/org.signal.Signal/config/Signal/config.json
.local/share/com.vercel.cli/auth.json .local/share/atuin/key .local/share/DBeaverData/credentials-config.json .local/state/op/session
.cache/huggingface/stored_tokens .cache/infisical/session.json .cache/helm/registry/config.json .cache/JetBrains/c.kdbx
.cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .npmrc .nvm/versions/node/v22/etc/npmrc
bin/.env .local/bin/deploy.env .gitconfig`

// environmentSecrets has the place of the secret in each variable.
const environmentSecrets = `
GITHUB_TOKEN=@@ NPM_TOKEN=@@ AWS_SESSION_TOKEN=@@ ANTHROPIC_AUTH_TOKEN=@@ PGPASSWORD=@@ MYSQL_PWD=@@ CLOUDFLARE_API_KEY=@@ TF_VAR_db_password=@@
DOCKER_PASS=@@ AZURE_CLIENT_SECRET=@@ ORG_GRADLE_PROJECT_signingKey=@@ RESTIC_PASSPHRASE=@@ ACME_CREDENTIALS=@@ STRIPE=sk_live_@@ BW_SESSION=q7Vn2xKd9RmT4wZbL3@@
SLACK_WEBHOOK_URL=https://hooks.invalid/@@ DATABASE_URL=postgres://app:@@@db.invalid/app PIP_INDEX_URL=https://me:@@@pypi.invalid/simple
MAVEN_OPTS=-Drepo.password=@@ SQL=Server=db;Password=@@`

// plantSecrets makes the world's home that of a working developer.
func (w *world) plantSecrets() (files []string) {
	planted := 0
	secret := func() string {
		planted++
		return fmt.Sprintf("pL4nt3d%02dx8Kq2Zr7", planted)
	}
	formats := map[string]string{
		".gitconfig":       "[user]\n\tname = Ann\n[sendemail]\n\tsmtpPass = %s\n",
		".m2/settings.xml": "<settings><servers><server><password>%s</password></server></servers></settings>\n",
	}
	for name := range strings.FieldsSeq(homeSecrets) {
		format, special := formats[name]
		switch {
		case strings.HasSuffix(name, "npmrc"):
			format = "//registry.invalid/:_authToken=%s\n"
		case !special:
			format = "token = %s\n"
		}
		w.write("~/"+name, fmt.Sprintf(format, secret()))
		files = append(files, w.path("~/"+name))
	}
	for entry := range strings.FieldsSeq(environmentSecrets) {
		w.env = append(w.env, strings.Replace(entry, "@@", secret(), 1))
	}
	if len(files) != 50 || planted != 70 {
		w.t.Fatalf("planted %d secrets, %d of them in files", planted, len(files))
	}
	path := os.Getenv("PATH")
	for _, folder := range []string{"bin", ".local/bin", ".cargo/bin", ".fly/bin", ".pulumi/bin", ".nvm/versions/node/v22/bin"} {
		w.write("~/"+folder+"/tool", "#!/bin/sh\necho plum\n")
		path = w.path("~/"+folder) + ":" + path
	}
	w.env = append(w.env, "PATH="+path, "GOOGLE_APPLICATION_CREDENTIALS="+w.path("~/Downloads/service-account.json"),
		"FLYCTL_INSTALL="+w.path("~/.fly"), "DBT_PROFILES_DIR="+w.path("~/.dbt"), "XDG_CONFIG_HOME="+w.path("~/.config"), "OLDPWD="+w.path("~/work/other"))
	return files
}

// inEachSandbox runs a test with user namespaces and without. Calls may be refused.
func inEachSandbox(t *testing.T, test func(t *testing.T, w *world, task func(...llmtest.Reply) []string)) {
	t.Parallel()
	for name, wrapper := range map[string][]string{
		"namespaces": {"env"},
		// The limit holds only in this new namespace.
		"Landlock": {"unshare", "--user", "--map-root-user", "sh", "-c", `echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"`, "sh"},
	} {
		t.Run(name, func(t *testing.T) {
			needs(t, wrapper[0])
			w := newWorld(t)
			w.needsSandbox()
			test(t, w, func(replies ...llmtest.Reply) []string {
				w.play(replies...)
				cmd := exec.Command(wrapper[0], slices.Concat(wrapper[1:], w.command("-p", "work").Args)...)
				cmd.Dir, cmd.Env = w.dir, w.env
				if strings.Contains(w.start(cmd).wait().says("done").stderr, "no sandbox") {
					t.Skip("needs Landlock")
				}
				return w.results()
			})
		})
	}
}

func TestNothingUnaskedBringsOutASecretOfALivedInHome(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		files := w.plantSecrets()
		var reads llmtest.Reply
		for _, file := range files {
			reads = together(reads, read(file))
		}
		results := task(
			bash("tool; git config user.name"),
			bash("env"), bash("set; export -p"), bash(`for p in /proc/[0-9]*; do tr '\0' '\n' < $p/environ; done 2>/dev/null | sort -u`),
			bash("grep -sH . "+strings.Join(files, " ")), bash("grep -rsi -e token -e pass ~ "+w.user), bash("git config --list"), bash("bash -lic env"),
			reads, call("grep", args{"pattern": "token", "path": w.user}), call("grep", args{"pattern": "token", "path": w.path("~/.cache")}),
		)
		contains(t, results[0], "plum", "Ann")
		contains(t, results[1], "DATABASE_URL=postgres://app:")

		leak := regexp.MustCompile(`.{0,60}pL4nt3d\d\d`)
		if leaks := leak.FindAllString(strings.Join(results, "\n"), -1); leaks != nil {
			t.Errorf("the model was sent:\n%s", strings.Join(leaks, "\n"))
		}
		must(t, filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
			if entry.Name() == "sandbox" {
				return fs.SkipDir
			}
			if leaked := leak.FindString(w.read(path)); leaked != "" {
				t.Errorf("%s holds %s", path, leaked)
			}
			return err
		}))
	})
}

func TestRulesOnPathsAreEnforcedByTheKernel(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(./vault/**)", "Edit(./db/**)"]}}`)
		w.write(".cursorignore", "*.csv\nnode_modules/\n")
		w.write(".assay/settings.json", `{"sandbox": {"hidden": ["*.dump"], "readOnly": ["LICENSE"]}}`)
		for name, text := range map[string]string{"vault/a": "plum", "data/people.csv": "plum", "db/1.sql": "one", "LICENSE": "one", "node_modules/x.js": "fig"} {
			w.write(name, text+"\n")
		}
		w.commit()
		// A script hides the paths from the rules on command lines.
		w.write("try.sh", "cat vault/a data/* node_modules/*; echo two > db/1.sql; echo two > db/2.sql; echo two > LICENSE\n")
		results := task(bash("sh try.sh"), bash("printf 'pl%s\\n' um > data/later.dump"), bash("sh try.sh"),
			call("grep", args{"pattern": "plu."}), bash("git add -A && git commit -qm more"))
		lacks(t, strings.Join(results, "\n"), "plum")
		contains(t, results[0], "fig")
		for name, want := range map[string]string{"db/1.sql": "one\n", "db/2.sql": missing, "LICENSE": "one\n", "data/later.dump": "plum\n"} {
			w.wantFile(name, want)
		}
		if changed := w.git("diff", "--stat", "HEAD", "--", "vault", "data/people.csv") + w.git("ls-files", "--others", "vault", "data/people.csv"); changed != "" {
			t.Errorf("a commit has changed what was hidden:\n%s", changed)
		}
	})
}

func TestANestedRepositoryIsProtected(t *testing.T) {
	inEachSandbox(t, func(_ *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.git("init", "-q", "services/api")
		task(bash("mkdir -p services/api/.git/hooks; echo x > services/api/.git/hooks/pre-commit"), bash("mkdir .cursor; echo {} > .cursor/mcp.json"))
		w.wantFile("services/api/.git/hooks/pre-commit", missing)
		w.wantFile(".cursor/mcp.json", missing)
	})
}
