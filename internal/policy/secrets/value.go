package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// grade says how likely a password is to occur as other text, and so where it can
// be masked without garbling anything.
type grade int

const (
	// standIn is no secret, as in "changeme" or "${TOKEN}". It is never masked.
	standIn grade = iota
	// ordinary is a word or a short value. It is masked only beside its name.
	ordinary
	// unusual is masked in what commands print, but not in files, which must stay editable.
	unusual
	// distinct could be nothing else, and is masked everywhere.
	distinct
)

func gradeOf(value string) grade {
	switch letters := countFunc(value, unicode.IsLetter); {
	case isStandIn(value):
		return standIn
	case len(value) < minLength, len(value) < 12 && digits(value) == len(value):
		return ordinary
	case len(value) < 16 && letters == len(value) && value[1:] == strings.ToLower(value[1:]):
		return ordinary
	case distinctive(value):
		return distinct
	}
	return unusual
}

func distinctive(value string) bool {
	return len(value) >= 24 || len(value) >= 12 && digits(value) > 0
}

func isStandIn(value string) bool {
	return digits(value) <= 4 && stockWords().MatchString(strings.ToLower(value)) || standInMark().MatchString(value)
}

// stockWords knows values that are made of nothing else. It is apart from
// standInMark because most values need only one of the two compiled.
var stockWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[-_. 0-9]|my|your|the|some|a|api|app|db|key|token|secret|pass|word|pwd|user|name|here|change|replace|me|this|it|` +
		`dev|development|local|test|testing|dummy|fake|sample|default|todo|not|no|none|null|empty|set|needed|true|false|foo|bar|` +
		`root|admin|guest|postgres|postgresql|mysql|redis|mongo|minio|rabbitmq)*$`)
})

// standInMark knows values that say that something else belongs in their place.
var standInMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$[({]|^\$(?:[A-Z_0-9]+|[A-Za-z_]+)$|[$#%]?\{.*\}$|^%[svq(]|^<.*>$|^<<|\*\*\*|\.\.\.|xxxxxx|XXXXXX|EXAMPLE|` +
		`^your[-_ ]|^YOUR[-_ ]|[cC]hange[-_ ]?[mM]e|CHANGE[-_ ]?ME|placeholder|^-----.*-----$`)
})

func countFunc(text string, counts func(rune) bool) (n int) {
	for _, r := range text {
		if counts(r) {
			n++
		}
	}
	return n
}

func digits(text string) int { return countFunc(text, unicode.IsDigit) }

func mixesCase(text string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
}

// scrambled reports whether text goes back and forth between capitals, small letters
// and digits as random text does, at some six places in ten. Names do at three.
func scrambled(text string) bool {
	class := func(c byte) int { return int(c >> 5) } // ASCII has each of the three in a block of its own
	changes := 0
	for i := 1; i < len(text); i++ {
		if class(text[i]) != class(text[i-1]) {
			changes++
		}
	}
	return len(text) >= 20 && mixesCase(text) && digits(text) > 0 && changes*10 >= len(text)*4
}

// looksLikeKey reports whether a value is a key or a token, whatever it is called.
func looksLikeKey(value string) bool {
	if strings.Contains(value, keyMark) || isToken(value) || strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2 {
		return true
	}
	if strings.HasPrefix(value, "/") || strings.Trim(value, base64Bytes+"_-.") != "" {
		return false
	}
	// Forty hexadecimal digits are more often a commit.
	hex := value[strings.LastIndexAny(value, "_-")+1:]
	return scrambled(value) || len(hex) >= 32 && len(value) != 40 && strings.Trim(hex, "0123456789abcdef") == ""
}

// isToken knows the tokens of common services by how they start.
func isToken(word string) bool {
	starts := []string{
		"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-",
		"xoxb-", "xoxp-", "xapp-", "AKIA", "AIza", "hf_", "npm_", "pypi-", "dop_v1_", "hvs.",
	}
	return len(word) >= 20 && slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(word, start) }) &&
		slices.ContainsFunc(strings.FieldsFunc(word, isSeparator), func(part string) bool { return len(part) >= 16 })
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// name is that of a variable or a setting, as words in capitals.
type name []string

func nameOf(text string) (words name) {
	start, previous := 0, '_'
	for i, r := range text + "_" {
		if isSeparator(r) || isSeparator(previous) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			if word := strings.TrimRight(text[start:i], "0123456789"); word != "" && !isSeparator(previous) {
				words = append(words, strings.ToUpper(word))
			}
			start = i
		}
		previous = r
	}
	return words
}

func (n name) has(words ...string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return slices.Contains(words, word) })
}

func (n name) endsIn(words ...string) bool { return n[max(len(n)-1, 0):].has(words...) }

// isSecret reports whether the name says that its value is a secret.
func (n name) isSecret() bool {
	// PWD alone is the working folder, and git takes settings from GIT_CONFIG_KEY_0.
	if slices.Equal(n, name{"PWD"}) || slices.Equal(n, name{"GIT", "CONFIG", "KEY"}) || n.has("PUBLIC", "PUBLISHABLE") && n.endsIn("KEY") {
		return false
	}
	aboutOne := n.endsIn("PATH", "FILE", "DIR", "URL", "URI", "HOST", "DOMAIN", "ENDPOINT", "NAME", "TYPE", "HEADER", "PREFIX", "SUFFIX",
		"ALGORITHM", "TTL", "EXPIRY", "EXPIRATION", "TIMEOUT", "LENGTH", "SIZE", "STORE", "PROVIDER", "BACKEND", "COMMAND", "OPTS", "MODE")
	if aboutOne && !n.has("WEBHOOK") {
		return false
	}
	return n.endsIn("AUTH", "AUTHORIZATION", "COOKIE") || n.has("PASS", "PWD", "PW", "PAT", "SALT", "DSN", "JWT", "WEBHOOK", "CREDS") ||
		slices.ContainsFunc(n, func(word string) bool {
			endsIn := func(end string) bool { return strings.HasSuffix(strings.TrimSuffix(word, "S"), end) }
			return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"}, endsIn)
		})
}

// IsCredential judges a variable or a setting by its name and its value.
func IsCredential(variable, value string) bool {
	n := nameOf(variable)
	if !n.isSecret() {
		identifies := n.has("ID", "SHA", "MD", "COMMIT", "REVISION", "HASH", "DIGEST", "CHECKSUM", "FINGERPRINT", "VERSION", "PUBLIC")
		return isToken(value) || !identifies && looksLikeKey(value)
	}
	isPassword := slices.ContainsFunc(n, func(word string) bool { return strings.Contains(word, "PASS") })
	isSwitch := slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
	isCount := !isPassword && len(value) < minLength && digits(value) == len(value)
	// A connection's password is masked where it stands, and the rest is of use.
	isConnection := !n.has("WEBHOOK") && strings.Contains(value, "://") || n.endsIn("DSN")
	return !isSwitch && !isCount && !isConnection && !isPath(value) && !n.looksUp(value)
}

// looksUp reports whether a key is one that something is found by, as in
// partition_key = "customer_id". Its value is plain words, and its name says so too.
func (n name) looksUp(value string) bool {
	rest := slices.DeleteFunc(slices.Clone(n), func(word string) bool { return word == "KEY" })
	isWords := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-./:") == ""
	return isWords && !rest.isSecret() && (strings.Contains(value, "/") || rest.endsIn(
		"PARTITION", "HASH", "RANGE", "SORT", "PRIMARY", "FOREIGN", "CACHE", "STATE", "OBJECT", "ROUTING", "TAG", "LABEL", "ID", "ALIAS"))
}

// isPath tells a path from a key in base64 that happens to start with a slash.
func isPath(value string) bool {
	starts := slices.ContainsFunc([]string{"/", "~/", "./", "../"}, func(start string) bool { return strings.HasPrefix(value, start) })
	return starts && (!scrambled(value) || strings.Trim(value, base64Bytes) != "") || strings.HasPrefix(value[min(1, len(value)):], `:\`)
}
