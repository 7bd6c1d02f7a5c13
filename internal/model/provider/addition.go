package provider

import (
	"errors"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
)

// Addition describes a server to add. Name, Key and Proxy may be empty.
type Addition struct {
	config.Provider
	Key string
}

// ParseAddition reads STYLE:URL [key:K] [proxy:URL] [name:N]. A blank may follow
// any colon. After an error the fields that could be read are still set.
func ParseAddition(words []string) (a Addition, err error) {
	stray := false
	for i := 0; i < len(words); i++ {
		label, value, hasLabel := strings.Cut(words[i], ":")
		if hasLabel && value == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		label = strings.ToLower(label)
		_, notStyle := catalog.ParseStyle(label)
		switch {
		case label == "key":
			a.Key = value
		case label == "proxy":
			a.Proxy = value
		case label == "name":
			a.Name = value
		case notStyle == nil && a.Base == "":
			a.Style, a.Base = label, value
		default:
			stray = true
		}
	}
	if stray || a.Base == "" {
		// The error quotes nothing, since a word that is out of place may be a key.
		err = errors.New("write it as /provider add STYLE:URL [key:K] [proxy:URL] [name:N], where STYLE is " + catalog.StyleNames())
	}
	return a, err
}

// SecretsIn returns the words that may be keys or passwords in the arguments of
// /provider, whether or not they are well formed.
func SecretsIn(args string) (secrets []string) {
	words := strings.Fields(args)
	if len(words) == 0 || words[0] == "rm" {
		return nil
	}
	a, _ := ParseAddition(words[1:])
	for _, word := range words {
		// Of a bare word after the first, only a name is known to be harmless.
		if word != words[0] && word != a.Name && word != a.Base && word != a.Proxy && (words[0] != "add" || !labelled(word)) {
			secrets = append(secrets, word)
		}
	}
	for _, secret := range []string{a.Key, proxyPassword(a.Proxy)} {
		if secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// labelled reports whether word has a label, or is the start of one being typed.
func labelled(word string) bool {
	labels := []string{"key", "proxy", "name"}
	for _, protocol := range catalog.Styles() {
		labels = append(labels, protocol.Style)
	}
	return strings.Contains(word, ":") || slices.ContainsFunc(labels, func(label string) bool { return strings.HasPrefix(label, word) })
}
