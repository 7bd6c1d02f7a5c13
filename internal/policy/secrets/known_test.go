package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
)

// project returns a redactor that watches a project with one file, and the file's path.
func project(t *testing.T, name, text string) (*Redactor, string) {
	t.Helper()
	root := t.TempDir()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	r := new(Redactor)
	r.Watch(root)
	r.BeforeProgram()
	return r, path
}

func TestWhatReadAsksAboutIsNotPrinted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, text string }{
		{"config/master.key", "@@\n"},
		{".envrc", "use nix\nexport STRIPE_KEY='@@'\n"},
		{"web/.npmrc", "//registry.invalid/:_authToken=@@\n"},
		{".yarnrc.yml", "npmScopes:\n  acme:\n    npmAuthToken: @@\n"},
		{".dev.vars", "SESSION_SECRET = \"@@\"\r\n"},
		{"infra/prod.auto.tfvars", "region = \"eu-west-1\"\ndb_password = \"@@\"\n"},
		{"infra/map.tfvars", "db = { user = \"app\", password = \"@@\" }\n"},
		{"infra/here.tfvars", "signing_key = <<-EOT\n  @@\n  EOT\n"},
		{"infra/x.tfvars.json", `{"region": "eu", "apiToken": "@@"}`},
		{".netrc", "machine a login b password @@\n"},
		{".pgpass", "db:5432:*:app:@@\n"},
		{".git-credentials", "https://me:@@@git.invalid\n"},
		{".env", "DB=\"Server=db;User Id=sa;Password=@@\"\n"},
		{".env", "DB=host=db password=@@ sslmode=off\n"},
		{".env", "DSN=app:@@@tcp(db:3306)/app\n"},
		{".env", "HEADERS=\"Authorization: Bearer @@\"\n"},
		{".env", "JAVA_OPTS=-Xmx1g -Ddb.password=@@\n"},
		{".env", "# app\rSECRET_KEY_BASE: @@\rA=b\r"},
	} {
		for _, secret := range []string{"fa4e0123456789ab", "horse-staple"} {
			text := strings.Replace(c.text, "@@", secret, 1)
			r, path := project(t, c.name, text)
			if got := r.RedactOutput(secret); !IsFile(path) || got != Placeholder {
				t.Errorf("%s with %q: asks: %v, prints %s", c.name, text, IsFile(path), got)
			}
		}
	}
}

func TestSettingsWithNoSecretNeedNoQuestion(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		".npmrc":            "legacy-peer-deps=true\nalways-auth=true\n//registry.invalid/:_authToken=${NPM_TOKEN}\n",
		".envrc":            "use flake\nexport API_TOKEN=$(pass show api)\nexport KEY_PATH=~/.keys/a\n",
		"dev.tfvars":        "ami = \"ami-0abcdef1234567890\"\nkey_name = \"deployer\"\npassword = \"changeme\"\n",
		".dev.vars.example": "API_KEY=fa4e0123456789ab\n",
	} {
		if r, path := project(t, name, text); IsFile(path) || r.RedactOutput(text) != text {
			t.Errorf("%s asks: %v, and prints %s", name, IsFile(path), r.RedactOutput(text))
		}
	}
}

func TestOrdinaryWordsAreMaskedOnlyBesideTheirNames(t *testing.T) {
	t.Parallel()
	const standIns = "POSTGRES_PASSWORD=postgres\nCACHE_KEY_PREFIX=inventory\nAPI_KEY=your-api-key\nJWT_SECRET=dev-secret\nDB_USER=shop_dev\nDB_PASSWORD=shop_dev\n"
	r, _ := project(t, ".env", standIns+"SMTP_PASSWORD=\"sunshine\"\nDATABASE_URL=postgres://app:hunter2@db\n")
	const harmless = standIns + "inventory/postgres.py sunshine.png hunter2"
	if got := r.RedactOutput(harmless); got != harmless {
		t.Errorf("garbled: %s", got)
	}
	if got := r.RedactOutput("SMTP_PASSWORD=\"sunshine\" SMTP_PASSWORD=sunshine postgres://app:hunter2@db"); strings.Count(got, Placeholder) != 3 {
		t.Errorf("printed: %s", got)
	}
}

func TestCredentialsInTheEnvironment(t *testing.T) {
	t.Parallel()
	withheld := environ.Env{
		"GITHUB_TOKEN=abc", "PGPASSWORD=471108", "MYSQL_PWD=sunshine", "npm_config__authToken=abc", "TF_VAR_db_password=abc",
		"AWS_SECRET_ACCESS_KEY=/JalrXUtnF3MI/K7MDeNG/bPxRfiCYq8Zk2LmN4p", "SLACK_WEBHOOK_URL=https://hooks.invalid/T1/B2/abc",
		"BW_SESSION=q7Vn2xKd9RmT4wZbq7Vn2xKd9RmT4w==", "STRIPE=sk_" + "live_0123456789abcdefghij", "MAILGUN=key-0123456789abcdef0123456789abcdef",
	}
	given := environ.Env{
		"PATH=/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-go/bin:/bin", "PWD=/home/Ann/aB3dE5gH7jK9mN1pQ", "OLDPWD=/", "SSH_AUTH_SOCK=/run/agent", "LANG=en_US.UTF-8",
		"DATABASE_URL=postgres://app:q7Vn2xKd9RmT@db/app", "DATABASE_DSN=app:q7Vn2xKd9RmT@tcp(db)/app", "HTTPS_PROXY=http://me:q7Vn2xKd9RmT@proxy",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json", "TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=4096", "KEYTIMEOUT=1", "GIT_CONFIG_KEY_0=safe.directory",
		"GITHUB_SHA=" + strings.Repeat("0a1b", 10), "INVOCATION_ID=" + strings.Repeat("0a1b", 8), "MAIN_CLASS=com.acme.OAuth2ServerApplication",
		"PYTHON_KEYRING_BACKEND=keyring.backends.null", "MODEL=claude-sonnet-4-5-20250929", "PASSED_TOKEN=q7Vn2xKd9RmT",
	}
	env := slices.Concat(withheld, given)
	if got := WithoutCredentials(env, []string{"PASSED_TOKEN"}); !slices.Equal(got, given) {
		t.Errorf("a command gets:\n%s", strings.Join(got, "\n"))
	}
	r := new(Redactor)
	r.WatchEnvironment(env)
	for i, entry := range env {
		if masked := r.RedactOutput(entry) != entry; masked != (i < len(withheld) || strings.Contains(entry, "q7Vn")) {
			t.Errorf("%s is shown as %s", entry, r.RedactOutput(entry))
		}
	}
}
