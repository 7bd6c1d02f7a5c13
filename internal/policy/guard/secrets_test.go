package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

func TestDotenvValuesAreRedacted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".env.example", "API_KEY=your-key-here\n")
	w.write("api/.env.local", "JWT_SECRET=nested-value\n")
	w.write(".env", "\ufeffAPI_KEY=first-value\r\n"+`
export db_password = "quoted # value" # note
AUTH_TOKEN=plain-value # note
# OLD_TOKEN=retired-value
SHORT_KEY=seven77
DATABASE_URL=postgres://app:p%40ss/word1@db.internal/app
SIGNING_KEY="-----BEGIN X-----
second-line-of-key
-----END X-----"
OTHER=sk-abcdefghijklmnopqrstuvwx
NODE_ENV=development
KEY_PATH=certs/server
AUTHOR=someone-else
KEYBOARD=international
`)
	g := w.guard()
	if _, err := g.Command(t.Context(), "make", ""); err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{
		"first-value", "quoted # value", "plain-value", "retired-value", "nested-value", "p%40ss/word1", "p@ss/word1", "second-line-of-key", "sk-abcdefghijklmnopqrstuvwx",
	} {
		if got := w.Redactor.RedactOutput("<" + secret + ">"); got != "<"+secrets.Placeholder+">" || !secrets.HoldsPlaceholder(got) {
			t.Errorf("%q became %q", secret, got)
		}
	}
	const harmless = "your-key-here seven77 db.internal development certs/server someone-else international"
	if got := w.Redactor.RedactOutput(harmless); got != harmless {
		t.Errorf("redacted too much: %s", got)
	}

	w.write(".env", "API_KEY=rotated-value\n")
	if _, err := g.Command(t.Context(), "make", ""); err != nil {
		t.Fatal(err)
	}
	if got := w.Redactor.RedactOutput("first-value rotated-value"); got != secrets.Placeholder+" "+secrets.Placeholder {
		t.Errorf("after a change: %s", got)
	}
}

func TestFilesStayEditable(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".env", "DB_PASSWORD=postgres\nAPI_KEY=abcdef0123456789\n")
	g := w.guard()
	const text = "postgres abcdef0123456789"
	if got := w.Redactor.Redact(text); got != "postgres "+secrets.Placeholder {
		t.Errorf("before .env is read: %s", got)
	}
	if _, err := g.Read(t.Context(), ".env"); err != nil {
		t.Fatal(err)
	}
	if file, output := w.Redactor.Redact(text), w.Redactor.RedactOutput(text); file != text || output != "postgres "+secrets.Placeholder {
		t.Errorf("after the user lets it be read: %q in a file, %q from a command", file, output)
	}
}

func TestPrivateKeysAreRedactedInOutput(t *testing.T) {
	t.Parallel()
	hash := strings.Repeat("0a", 20)
	if got := newWorld(t).Redactor.RedactOutput(pemKey + hash); strings.Contains(got, "MIIE") || !strings.HasSuffix(got, hash) {
		t.Errorf("got %s", got)
	}
}

func TestProviderKeysStayOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Env = environ.Env{"ONE_KEY=exported-0123456789", "ALIAS=Bearer exported-0123456789", "COPY=stored-key", "PASSED_KEY=passed-key", "SHORT_KEY=x1", "TOOLS=/opt/stored-key/bin"}
	w.Redactor = secrets.New(w.Env, []string{"ONE_KEY", "PASSED_KEY", "SHORT_KEY", "UNSET_KEY"})
	w.Redactor.Add("stored-key", "stored-key-longer", "x")
	w.Settings.Sandbox.PassEnv = []string{"PASSED_KEY"}
	g := w.guard()
	for name, want := range map[string]bool{"ONE_KEY": false, "ALIAS": false, "COPY": false, "SHORT_KEY": false, "PASSED_KEY": true, "TOOLS": true} {
		if got := slices.ContainsFunc(g.Environ(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); got != want {
			t.Errorf("%s is passed on: %v", name, got)
		}
	}
	if got := w.Redactor.Redact("x exported-0123456789 stored-key-longer passed-key"); got != "x"+strings.Repeat(" "+secrets.Placeholder, 3) {
		t.Errorf("got %s", got)
	}
}
