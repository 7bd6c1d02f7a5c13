package secrets

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// armoured returns random bytes as PEM, and the lines of its body.
func armoured(kind string, size int, seed byte) (text string, body []string) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	text = string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return text, lines[1 : len(lines)-1]
}

func eachLine(text string, change func(n int, line string) string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = change(i, line)
	}
	return strings.Join(lines, "\n")
}

func TestPrivateKeysAreMaskedWhereverTheyStand(t *testing.T) {
	t.Parallel()
	for seed := range byte(20) {
		key, body := armoured("RSA "+keyMark, 300+int(seed), seed)
		for form, text := range map[string]string{
			"a file":     key,
			"CRLF":       strings.ReplaceAll(key, "\n", "\r\n"),
			"JSON":       `{"private_key": ` + strconv.Quote(key) + "}",
			"YAML":       eachLine(key, func(_ int, line string) string { return "    " + line }),
			"a diff":     eachLine(key, func(_ int, line string) string { return "+" + line }),
			"read":       eachLine(key, func(n int, line string) string { return fmt.Sprint(n, "\t", line) }),
			"its end":    body[2] + strings.SplitN(key, body[2], 2)[1],
			"grep's hit": "deploy/values.yaml:12:  " + body[1] + "\n",
		} {
			got := new(Redactor).Redact(text)
			for _, line := range body {
				if strings.Contains(got, line[1:]) {
					t.Errorf("%s shows %s:\n%s", form, line, got)
				}
			}
		}
	}
}

func TestShapes(t *testing.T) {
	t.Parallel()
	const secret = "q7Vn2xKd9RmT4wZb"
	for _, form := range []string{
		"postgres://app:%s@db/app", "redis://:%s@cache:6379,redis://other", `url = "https://me:%s@git.invalid/a@b.git"`, "amqp://app:a/b@%s@mq",
		"Server=db;User Id=sa;Password=%s;", "jdbc:mysql://db/x?user=a&password=%s&ssl=1", "Name=x; AccountKey=%s==", "Bearer ghp_%s0123456789",
		"extraheader = AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46Z2hz+%s==",
	} {
		if got := new(Redactor).Redact(fmt.Sprintf(form, secret)); strings.Contains(got, secret) || !HoldsPlaceholder(got) {
			t.Errorf("%s became %s", form, got)
		}
	}
	certificate, _ := armoured("CERTIFICATE", 300, 1)
	for _, text := range []string{
		certificate, "postgres://postgres:postgres@localhost/app", "postgres://user:password123@db", "postgres://app:${DB_PASSWORD_2}@db", `f"mysql://{user}:{password1}@db"`,
		"http://localhost:3000/users/ann12345@example.com", "docker://node:18.19.0-alpine3@sha256:ab", "git+ssh://git@host:org/repo@v1.2.3456",
		"connect(host=h, password=secret_from_env2)", "ghp_" + strings.Repeat("x", 36), "AKIAIOSFODNN7EXAMPLE", "task-0123456789abcdef0123456789",
		"commit " + strings.Repeat("0a1b", 10), strings.Repeat("0a1b", 16), `"integrity": "sha384-` + base64.StdEncoding.EncodeToString([]byte(secret+secret+secret)) + `"`,
		"/tmp/TestAnotherModuleEmbedsTheLoop1588324468/001/project/subdir",
	} {
		if got := new(Redactor).RedactOutput(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestTheModelCanReadBackWhatItWrote(t *testing.T) {
	t.Parallel()
	key, _ := armoured(keyMark, 100, 1)
	const url, known = "postgres://app:q7Vn2xKd9RmT4wZb@db\n", "redis://:Zb4wTm9RdKx2nV7q@cache"
	r := new(Redactor)
	r.WatchEnvironment([]string{"CACHE_URL=" + known})
	r.DiscloseJSON(`{"edits": [{"text": ` + strconv.Quote(key+url+known) + `}]}`)
	if got := r.Redact(key + url + known); got != key+url+"redis://:"+Placeholder+"@cache" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkRedactOutput(b *testing.B) {
	text := strings.Repeat("internal/policy/guard/guard.go:120: got = 3, want = 4; see https://example.com/a/b\n", 1000)
	r := new(Redactor)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.RedactOutput(text)
	}
}
