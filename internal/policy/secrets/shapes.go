package secrets

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// Some secrets show what they are wherever they stand, so that no file has to be
// read to know them. This file finds those. It looks at all that commands print, so
// it uses no regular expression on the whole text.

// span is a part of a text.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

// shapes returns, in order, the private keys, the passwords of connection strings
// and the tokens of common services in text.
func shapes(text string) []span {
	found := privateKeys(text)
	for _, s := range slices.Concat(urlPasswords(text), parameterPasswords(text)) {
		// Samples in code and docs have passwords too, and must stay editable.
		if password := s.in(text); gradeOf(password) >= unusual && (digits(password) > 0 || mixesCase(password) && len(password) >= 16) {
			found = append(found, s)
		}
	}
	for s := range runs(text, &isTokenByte, 24) {
		if word := s.in(text); isToken(word) && digits(word) > 0 && !isStandIn(word) {
			found = append(found, s)
		} else if followsAuthorization(text[:s.start]) && !isStandIn(word) {
			found = append(found, span{s.start, len(text) - len(strings.TrimLeft(text[s.end:], base64Bytes+"_-."))})
		}
	}
	order.Sort(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

// followsAuthorization knows the header, which CI systems leave in git's config.
func followsAuthorization(before string) bool {
	return slices.ContainsFunc([]string{"authorization: basic ", "authorization: bearer "}, func(header string) bool {
		return strings.EqualFold(before[max(len(before)-len(header), 0):], header)
	})
}

const (
	alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	base64Bytes   = alphanumerics + "+/="
)

var isBase64, isTokenByte = byteSet(base64Bytes), byteSet(alphanumerics + "_-")

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// runs yields each run of at least so many bytes of a set. It looks backwards from
// where one could end, and so skips most of an ordinary text.
func runs(text string, set *[256]bool, least int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start+least <= len(text); {
			at := start + least
			for at > start && set[text[at-1]] {
				at--
			}
			if at > start {
				start = at
				continue
			}
			end := start + least
			for end < len(text) && set[text[end]] {
				end++
			}
			if !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}

// privateKeys finds the lines of a private key's body. Output comes in pieces, and
// grep shows lines alone, so a line of random base64 that is as wide as a key's counts
// too, unless it is seen to belong to a certificate or the like.
func privateKeys(text string) (found []span) {
	var armour string // the last line that opened a block, if the block is still open
	scanned := 0
	for s := range runs(text, &isBase64, 40) {
		gap := text[scanned:s.start]
		if begin, end := strings.LastIndex(gap, "-----BEGIN "), strings.LastIndex(gap, "-----END "); begin > end {
			armour = gap[begin:min(begin+keyLine, len(gap))]
		} else if end >= 0 {
			armour = ""
		}
		scanned = s.end
		s = withoutEscape(text, s)
		line, rest := s.in(text), text[s.end:]
		width := len(line)
		if width%2 == 1 && line[0] == '+' {
			width-- // in a diff
		}
		inKey := strings.Contains(armour, keyMark) && mixesCase(line) && (rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"'` -"))
		alone := armour == "" && (width == 64 || width == 70) && (rest == "" || rest[0] == '\n' || rest[0] == '\r') && scrambled(line)
		isDigest := strings.HasSuffix(text[:s.start], "sha384-") // as in a lockfile, and as wide as a key's line
		if inKey || alone && !isDigest {
			found = append(append(found, s), lastKeyLine(text, s.end)...)
		}
	}
	return found
}

// withoutEscape leaves out the n of a \n, as it stands before each line in JSON.
func withoutEscape(text string, s span) span {
	if s.start > 0 && strings.HasPrefix(text[s.start-1:], `\n`) {
		s.start++
	}
	return s
}

// lastKeyLine finds the short line that may stand between from and the end of a key.
func lastKeyLine(text string, from int) []span {
	between, _, ends := strings.Cut(text[from:min(from+400, len(text))], "-----END ")
	if !ends {
		return nil
	}
	// What follows the last line end is only what is put before each line, such as its number.
	lines := strings.Split(strings.ReplaceAll(between, `\n`, " \n"), "\n")
	if len(lines) != 3 {
		return nil
	}
	line := strings.TrimRight(lines[1], " \r\"'+,")
	start := from + len(lines[0]) + 1
	return []span{{start + len(strings.TrimRight(line, base64Bytes)), start + len(line)}}
}

// urlPasswords finds the passwords in URLs, and a key that stands in place of the user.
// [net/url.Parse] would refuse many that database drivers take.
func urlPasswords(text string) (found []span) {
	if !strings.Contains(text, "@") {
		return nil
	}
	for start := 0; ; {
		at := strings.Index(text[start:], "://")
		if at < 0 {
			return found
		}
		start += at + len("://")
		url, _, _ := strings.Cut(text[start:min(start+512, len(text))], "://")
		if end := strings.IndexAny(url, " \t\r\n\"'`<>"); end >= 0 {
			url = url[:end]
		}
		if host, _, _ := strings.Cut(url, "/"); strings.Contains(host, "@") {
			url = host
		}
		end := strings.LastIndexByte(url, '@')
		if end < 0 || strings.HasPrefix(url[end:], "@sha256:") {
			continue
		}
		user, password, hasPassword := strings.Cut(url[:end], ":")
		port, _, hasPath := strings.Cut(password, "/")
		switch {
		case strings.ContainsAny(user, "/["), hasPath && (digits(port) == len(port) || strings.ContainsAny(port, "${")):
		case looksLikeKey(user):
			found = append(found, span{start, start + end})
		case hasPassword:
			found = append(found, span{start + len(user) + 1, start + end})
		}
	}
}

// parameterPasswords finds the passwords in "…;Password=x" and "…&password=x".
func parameterPasswords(text string) (found []span) {
	for start := 0; ; {
		at := strings.IndexByte(text[start:], '=')
		if at < 0 {
			return found
		}
		before := text[start : start+at]
		start += at + 1
		if before == "" || !strings.ContainsAny(before[len(before)-1:], "dDy") {
			continue
		}
		separator := strings.LastIndexAny(before, ";?&")
		name := strings.TrimPrefix(before[separator+1:], " ")
		if separator < 0 || !slices.ContainsFunc([]string{"password", "pwd", "AccountKey", "SharedAccessKey"}, func(known string) bool { return strings.EqualFold(name, known) }) {
			continue
		}
		value := text[start:min(start+512, len(text))]
		ends := " \t\r\n\"'`<;"
		if before[separator] != ';' {
			ends += "&"
		}
		if end := strings.IndexAny(value, ends); end >= 0 {
			value = value[:end]
		}
		found = append(found, span{start, start + len(value)})
	}
}
