package secrets

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// secret is a value, with the text that stands around it where it was found.
type secret struct{ before, value, after string }

// fileSecrets returns the keys, tokens and passwords in a file that may hold some.
func fileSecrets(path, text string) (found []secret) {
	switch name := strings.ToLower(filepath.Base(path)); {
	case strings.ContainsRune(text, 0) || isKeyFile(name) && strings.ContainsRune(text, utf8.RuneError):
	case isKeyFile(name):
		if strings.Contains(text, "-----BEGIN ") {
			return nil // it is known by its shape
		}
		for line := range strings.Lines(text) {
			found = append(found, secret{value: strings.TrimSpace(line)})
		}
		found = append(found, settingSecrets(text)...)
	case strings.HasSuffix(name, "netrc"):
		words := strings.Fields(text)
		for i := 1; i < len(words); i++ {
			if words[i-1] == "password" {
				found = append(found, secret{before: "password ", value: strings.Trim(words[i], `"`)})
			}
		}
	case name == ".pgpass":
		for line := range strings.Lines(text) {
			if fields := strings.SplitN(strings.TrimSpace(line), ":", 5); len(fields) == 5 {
				found = append(found, secret{before: fields[3] + ":", value: fields[4]})
			}
		}
	default:
		found = settingSecrets(text)
	}
	return slices.DeleteFunc(found, func(s secret) bool { return isStandIn(s.value) })
}

// settingSecrets reads lines of names and values: .env, a shell's exports, INI, YAML,
// JSON, XML or Terraform. Their loaders disagree on quoting and comments, so it takes
// what any of them would load, and also what is commented out.
func settingSecrets(text string) (found []secret) {
	var closer string // what ends a secret that goes on over several lines
	var plain []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if closer != "" {
			part, _, closed := strings.Cut(line, closer)
			found = append(found, secret{value: part})
			if closed {
				closer = ""
			}
			continue
		}
		first, further := assignmentPatterns()
		found = append(found, passwordsIn(line)...)
		if m := first.FindStringSubmatch(line); m != nil {
			value, quote, unclosed := unquote(m[3])
			inValue := valueSecrets(m[2], value)
			if inValue == nil {
				plain = append(plain, value)
			} else if inValue[0].value == value {
				found, closer = append(found, secret{before: m[1] + quote, value: value}), unclosed
			}
			found = append(found, inValue...)
		}
		for _, m := range further.FindAllStringSubmatch(line, -1) {
			if IsCredential(m[2], m[3]) {
				found = append(found, secret{before: m[1], value: m[3]})
			}
		}
	}
	// A password that is also the name of the user or the database is no secret.
	return slices.DeleteFunc(found, func(s secret) bool { return slices.Contains(plain, s.value) && gradeOf(s.value) < distinct })
}

// assignmentPatterns match the assignment that starts a line, and those further on
// in it. The groups are all that leads up to the value, the name, and the value.
var assignmentPatterns = sync.OnceValues(func() (first, further *regexp.Regexp) {
	return regexp.MustCompile(`^[#; ]*(?:export |set )?(([^\s=]+?)\s*(?:=|:\s)\s*)(.*)`),
		regexp.MustCompile(`(([\w.-]+)(?:"?\s*[=:]\s*"|>))([^"<]+)["<]`)
})

// unquote returns a value without its quotes or its comment. If the value goes on in
// the next lines, closer is what will end it.
func unquote(value string) (text, quote, closer string) {
	if marker, ok := strings.CutPrefix(value, "<<"); ok {
		return value, "", strings.Trim(marker, `-'"`)
	}
	if value == "" || !strings.ContainsAny(value[:1], "\"'`") {
		text, _, _ = strings.Cut(value, " #")
		return strings.TrimSpace(text), "", ""
	}
	quote = value[:1]
	for i := 1; i < len(value); i++ {
		if value[i] == value[0] && value[i-1] != '\\' {
			return value[1:i], quote, ""
		}
	}
	return value[1:], quote, quote
}

// valueSecrets returns the secrets in one variable: the whole value first if it is a
// credential, and otherwise those inside it, as in a URL or a list of options.
func valueSecrets(variable, value string) (found []secret) {
	if IsCredential(variable, value) {
		found = []secret{{before: variable + "=", value: value}}
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			found = append(found, secret{before: variable + "=", value: strings.TrimSpace(line)})
		}
		return append(found, passwordsIn(value)...)
	}
	found = passwordsIn(value)
	if login, _, isMySQL := strings.Cut(value, "@tcp("); isMySQL {
		_, password, _ := strings.Cut(login, ":")
		found = append(found, secret{":", password, "@"})
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ;?&,", r) }) {
		name, inner, assigns := strings.Cut(word, "=")
		switch inner = strings.Trim(inner, `"'`); {
		case strings.EqualFold(previous, "Bearer"), strings.EqualFold(previous, "Basic") && digits(word) > 0:
			found = append(found, secret{before: previous + " ", value: word})
		case assigns && nameOf(name).isSecret() && IsCredential(name, inner):
			found = append(found, secret{before: name + "=", value: inner})
		case strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "wss://"):
			if last := word[strings.LastIndexByte(word, '/')+1:]; looksLikeKey(last) {
				found = append(found, secret{value: last})
			}
		}
		previous = word
	}
	return found
}

// passwordsIn returns the passwords of the connection strings in text.
func passwordsIn(text string) (found []secret) {
	for _, s := range urlPasswords(text) {
		decoded, _ := url.PathUnescape(s.in(text))
		found = append(found, secret{":", s.in(text), "@"}, secret{":", decoded, "@"})
	}
	for _, s := range parameterPasswords(text) {
		found = append(found, secret{before: text[strings.LastIndexAny(text[:s.start], ";?&"):s.start], value: s.in(text)})
	}
	return found
}
