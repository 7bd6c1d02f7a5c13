package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
)

const noModels = "no model is usable yet; run `assay login`, export a key such as ANTHROPIC_API_KEY, start Ollama, or run assay to be guided"

func modelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "models",
		Short: "List the models that can be used now, with windows and prices per million tokens",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := usableModels(cmd)
			if list != "" {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), list)
			} else if err == nil {
				cmd.PrintErrln(noModels)
			}
			return err
		},
	}
}

func usableModels(cmd *cobra.Command) (string, error) {
	list, err := app.UsableModels(cmd.Context(), ".", os.Environ(), func(text string) { cmd.PrintErrln("warning:", termtext.Clean(text)) })
	return termtext.Clean(list), err
}

// listModelsInHelp ends the root command's help with the usable models.
func listModelsInHelp(root *cobra.Command) {
	usual := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if usual(cmd, args); cmd != root {
			return
		}
		list, err := usableModels(cmd)
		if err != nil {
			list = "  " + termtext.Clean(err.Error())
		} else if list == "" {
			list = "  " + noModels
		}
		fmt.Fprintf(cmd.OutOrStdout(), "\nModels:\n%s\n", list)
	})
}
