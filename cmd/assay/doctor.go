package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
)

func doctorCommand() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, key, sandbox and language servers, and say how to mend each",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (failed error) {
			if err := f.settle(cmd); err != nil {
				return err
			}
			marks := map[app.Level]string{app.Info: "ok", app.Warning: "warn", app.Failure: "FAIL"}
			for _, checkup := range app.Diagnose(cmd.Context(), f.options) {
				fmt.Fprintln(cmd.OutOrStdout(), checkup.Subject)
				for _, finding := range checkup.Findings {
					text := strings.ReplaceAll(termtext.Clean(finding.Text), "\n", "\n        ")
					fmt.Fprintf(cmd.OutOrStdout(), "  %-4s  %s\n", marks[finding.Level], text)
					if finding.Level == app.Failure {
						failed = exitFailure
					}
				}
			}
			return failed
		},
	}
	f.defineShared(cmd)
	return cmd
}
