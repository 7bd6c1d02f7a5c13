package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/ui/acp"
)

func acpCommand() *cobra.Command {
	var f flags
	var signIn bool
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor over the Agent Client Protocol, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if signIn {
				return loginCommand().RunE(cmd, nil)
			}
			if err := f.settle(cmd); err != nil {
				return err
			}
			ctx := untilSignalled(cmd.Context(), endSignals...)
			if err := acp.Serve(ctx, os.Stdin, os.Stdout, f.options, cmd.Root().Version); err != nil {
				return err
			}
			return context.Cause(ctx)
		},
	}
	cmd.Flags().BoolVar(&signIn, acp.SignInFlag, false, "sign in as assay login does, and exit; an editor adds this")
	f.defineShared(cmd)
	return cmd
}
