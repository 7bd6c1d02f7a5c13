package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/model/provider"
)

func loginCommand() *cobra.Command {
	return accountCommand("login", "Sign in with ChatGPT or OpenRouter, or try and store any provider's key",
		func(ctx context.Context, models *provider.Chooser, name string) (string, error) {
			err := models.Login(ctx, name)
			model := models.Chosen().Model()
			return fmt.Sprintf("using %s from %s", model.ID, model.Provider), err
		})
}

func logoutCommand() *cobra.Command {
	return accountCommand("logout", "Forget a provider's sign-in or stored key",
		func(ctx context.Context, models *provider.Chooser, name string) (string, error) {
			return models.Logout(ctx, name)
		})
}

// accountCommand returns a command that acts on one provider, and prints the outcome.
func accountCommand(verb, short string, act func(context.Context, *provider.Chooser, string) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [PROVIDER]", Short: short, Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := untilSignalled(cmd.Context(), endSignals...)
			models, done, err := app.OpenModels(".", os.Environ(), lineAsker(), func(_ bool, text string) { cmd.PrintErrln(termtext.Clean(text)) })
			if err != nil {
				return err
			}
			defer done()
			outcome, err := act(ctx, models, strings.Join(args, ""))
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case errors.Is(err, context.Canceled):
				return errors.New("the sign-in was given up")
			case errors.Is(err, ask.ErrNobody):
				return errors.New("standard input ended, so nothing has changed")
			case err == nil:
				_, err = fmt.Fprintln(cmd.OutOrStdout(), termtext.Clean(outcome))
			}
			return err
		},
	}
}

// lineAsker puts questions on standard error, and reads the answers from standard
// input. After a question that was withdrawn, it cannot put another.
func lineAsker() ask.Func {
	lines, fd := bufio.NewScanner(os.Stdin), int(os.Stdin.Fd())
	return func(ctx context.Context, q ask.Question) (ask.Answer, error) {
		for i, option := range q.Options {
			fmt.Fprintf(os.Stderr, "%2d. %-12s %s\n", i+1, termtext.Clean(option.Value), termtext.Clean(option.Description))
		}
		fmt.Fprint(os.Stderr, termtext.Clean(strings.TrimSpace(q.Reason+"\n"+q.Title)), " ")
		hidden := q.Kind == ask.Secret && isTerminal(os.Stdin)
		if state, err := term.GetState(fd); err == nil {
			defer func() { _ = term.Restore(fd, state) }() // An interrupt must not leave the echo off.
		}
		var text string
		read := parallel.Start(func() error {
			if hidden {
				line, err := term.ReadPassword(fd)
				text = string(line)
				return err
			}
			if !lines.Scan() {
				return ask.ErrNobody
			}
			text = strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
			return nil
		})
		select {
		case <-ctx.Done():
			fmt.Fprintln(os.Stderr)
			return ask.Answer{}, ctx.Err()
		case err := <-read:
			if hidden || !isTerminal(os.Stdin) {
				fmt.Fprintln(os.Stderr)
			}
			if n, _ := strconv.Atoi(text); 0 < n && n <= len(q.Options) {
				text = q.Options[n-1].Value
			}
			return ask.Answer{Text: text}, err
		}
	}
}
