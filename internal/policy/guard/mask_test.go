package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/policy/secrets"
)

func TestDotenvValuesAreMasked(t *testing.T) {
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
		if got := g.MaskOutput("<" + secret + ">"); got != "<"+secrets.Placeholder+">" || !g.HoldsMask(got) {
			t.Errorf("%q became %q", secret, got)
		}
	}
	const harmless = "your-key-here seven77 db.internal development certs/server someone-else international"
	if got := g.MaskOutput(harmless); got != harmless {
		t.Errorf("masked too much: %s", got)
	}

	w.write(".env", "API_KEY=rotated-value\n")
	if _, err := g.Command(t.Context(), "make", ""); err != nil {
		t.Fatal(err)
	}
	if got := g.MaskOutput("first-value rotated-value"); got != secrets.Placeholder+" "+secrets.Placeholder {
		t.Errorf("after a change: %s", got)
	}
}

func TestFilesStayEditable(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".env", "DB_PASSWORD=postgres\nAPI_KEY=abcdef0123456789\n")
	g := w.guard()
	const text = "postgres abcdef0123456789"
	if got := g.Mask(text); got != "postgres "+secrets.Placeholder {
		t.Errorf("before .env is read: %s", got)
	}
	if _, err := g.Read(t.Context(), ".env"); err != nil {
		t.Fatal(err)
	}
	if file, output := g.Mask(text), g.MaskOutput(text); file != text || output != secrets.Placeholder+" "+secrets.Placeholder {
		t.Errorf("after the user lets it be read: %q in a file, %q from a command", file, output)
	}
}

func TestPrivateKeysAreMaskedInOutput(t *testing.T) {
	t.Parallel()
	hash := strings.Repeat("0a", 20)
	if got := newWorld(t).guard().MaskOutput(pemKey + hash); strings.Contains(got, "MIIE") || !strings.HasSuffix(got, hash) {
		t.Errorf("got %s", got)
	}
}

func TestProviderKeysStayOut(t *testing.T) {
	for name, value := range map[string]string{
		"ONE_KEY": "exported-0123456789", "ALIAS": "Bearer exported-0123456789", "COPY": "stored-key", "PASSED_KEY": "passed-key", "TOOLS": "/opt/stored-key/bin",
	} {
		t.Setenv(name, value)
	}
	w := newWorld(t)
	w.Secrets = func() []string { return []string{"stored-key", "stored-key-longer", "x"} }
	w.KeyVariables = []string{"ONE_KEY", "PASSED_KEY", "UNSET_KEY"}
	w.Settings.Sandbox.PassEnv = []string{"PASSED_KEY"}
	g := w.guard()
	for name, want := range map[string]bool{"ONE_KEY": false, "ALIAS": false, "COPY": false, "PASSED_KEY": true, "TOOLS": true} {
		if got := slices.ContainsFunc(g.Environ(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); got != want {
			t.Errorf("%s is passed on: %v", name, got)
		}
	}
	if got := g.Mask("x exported-0123456789 stored-key-longer passed-key"); got != "x"+strings.Repeat(" "+secrets.Placeholder, 3) {
		t.Errorf("got %s", got)
	}
}
