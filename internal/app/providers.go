package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/model/provider"
)

var providerAliases = []string{"provide", "provides", "providers"}

// Redact returns typed text without the keys in it. It may be called at any
// time, and on a draft: only sending a key makes it a secret in other text.
func (a *App) Redact(text string) string {
	for _, secret := range typedSecrets(text) {
		// A key of which one letter is typed is in the command's name too.
		if at := strings.LastIndex(text, secret); at >= 0 {
			text = text[:at] + "…" + text[at+len(secret):]
		}
	}
	return a.mask(text)
}

// typedSecrets returns what may be keys in a /provider command.
func typedSecrets(text string) []string {
	name, args, ok := splitCommand(text)
	// A slip in the command's name must not put the key on record.
	if ok && (distance(name, "provider") <= 2 || slices.Contains(providerAliases, strings.ToLower(name))) {
		return provider.SecretsIn(args)
	}
	return nil
}

// manageProviders is /provider.
func (a *App) manageProviders(ctx context.Context, args string) (err error) {
	switch words := strings.Fields(args); {
	case len(words) == 0:
		a.listProviders()
		return nil
	case words[0] == "rm" && len(words) == 2:
		return a.removeProvider(words[1])
	case words[0] == "add":
		var addition provider.Addition
		if addition, err = provider.ParseAddition(words[1:]); err == nil {
			var name string
			if name, err = a.models.Add(ctx, addition); name != "" {
				a.inform("added the provider " + name)
			}
		}
	case words[0] != "rm" && len(words) <= 2:
		err = a.models.Use(ctx, words[0], strings.Join(words[1:], ""))
	default:
		return errors.New("use /provider, /provider NAME [KEY], /provider add STYLE:URL or /provider rm NAME")
	}
	return a.modelChanged(err)
}

func (a *App) removeProvider(name string) error {
	current, err := a.models.Remove(name)
	if err != nil {
		return err
	}
	text := "removed the provider " + name
	if current != "" && a.models.Chosen().Model().ID == "" {
		text += fmt.Sprintf("; now on %s, with no model chosen", current)
	}
	a.inform(text)
	return nil
}

func (a *App) listProviders() {
	rows := [][]string{{"  provider", "style", "base", "key", "model"}}
	for _, p := range a.models.Providers() {
		row := []string{marked(p.Name, p.Current), p.Style, p.Base, p.Key, p.Model}
		if p.Proxy != "" {
			row[2] += " via " + p.Proxy
		}
		if p.Problem != nil {
			row[4] = p.Problem.Error()
		}
		rows = append(rows, row)
	}
	a.print(table(rows))
}

func (a *App) providerOptions(context.Context) (options []ask.Option) {
	for _, p := range a.models.Providers() {
		options = append(options, ask.Option{Value: p.Name, Description: p.Base, Current: p.Current})
	}
	return append(options, ask.Option{Value: "add", Description: "STYLE:URL [key:K] [proxy:URL] [name:N]"}, ask.Option{Value: "rm", Description: "NAME"})
}
