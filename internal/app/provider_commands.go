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

// typedSecrets returns what may be keys in a /provider or /login command.
func typedSecrets(text string) []string {
	name, args, ok := splitCommand(text)
	// A slip in the command's name must not put the key on record.
	if ok && (distance(name, "provider") <= 2 || strings.EqualFold(name, "login") || slices.Contains(providerAliases, strings.ToLower(name))) {
		return provider.SecretsIn(args)
	}
	return nil
}

// manageProviders is /provider.
func (c modelCommands) manageProviders(ctx context.Context, args string) (err error) {
	switch words := strings.Fields(args); {
	case len(words) == 0:
		c.listProviders()
		return nil
	case words[0] == "rm" && len(words) == 2:
		return c.removeProvider(words[1])
	case words[0] == "add":
		err = c.addProvider(ctx, words[1:])
	case words[0] != "rm" && len(words) <= 2:
		err = c.models.Use(ctx, words[0], strings.Join(words[1:], ""))
	default:
		return errors.New("use /provider, /provider NAME [KEY], /provider add STYLE:URL or /provider rm NAME")
	}
	return c.modelChanged(err)
}

func (c modelCommands) addProvider(ctx context.Context, words []string) error {
	addition, err := provider.ParseAddition(words)
	if err != nil {
		return err
	}
	name, err := c.models.Add(ctx, addition)
	if name != "" {
		c.console.inform("added the provider " + name)
	}
	return err
}

func (c modelCommands) removeProvider(name string) error {
	current, err := c.models.Remove(name)
	if err != nil {
		return err
	}
	text := "removed the provider " + name
	if current != "" && c.models.Chosen().Model().ID == "" {
		text += fmt.Sprintf("; now on %s, with no model chosen", current)
	}
	c.console.inform(text)
	return nil
}

func (c modelCommands) listProviders() {
	rows := [][]string{{"  provider", "style", "base", "key", "model"}}
	for _, p := range c.models.Providers() {
		row := []string{marked(p.Name, p.Current), p.Style, p.Base, p.Key, p.Model}
		if p.Proxy != "" {
			row[2] += " via " + p.Proxy
		}
		if p.Problem != nil {
			row[4] = p.Problem.Error()
		}
		rows = append(rows, row)
	}
	c.console.print(table(rows))
}

func (c modelCommands) providerOptions(context.Context) (options []ask.Option) {
	for _, p := range c.models.Providers() {
		options = append(options, ask.Option{Value: p.Name, Description: p.Base, Current: p.Current})
	}
	return append(options, ask.Option{Value: "add", Description: "STYLE:URL [key:K] [proxy:URL] [name:N]"}, ask.Option{Value: "rm", Description: "NAME"})
}

// login is /login.
func (c modelCommands) login(ctx context.Context, name string) error {
	err := c.models.Login(ctx, name)
	if errors.Is(err, provider.ErrNoneChosen) {
		return nil // as with the other pickers
	}
	return c.modelChanged(err)
}

// logout is /logout.
func (c modelCommands) logout(ctx context.Context, name string) error {
	text, err := c.models.Logout(ctx, name)
	if err == nil {
		c.console.inform(text)
	}
	return err
}

func (c modelCommands) loginOptions(context.Context) []ask.Option { return c.models.LoginOptions() }
