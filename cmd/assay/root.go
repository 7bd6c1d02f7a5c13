package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
)

// version is set by the release build.
var version string

const examples = `  assay                               start in this project
  assay "why does TestParse fail?"    start with a first message
  assay -p "fix the lint errors"      do one task and exit
  git diff | assay -p "review this"   the same, with standard input
  assay -c                            resume the last session
  assay -m MODEL --mode plan          pick a model; change nothing`

func rootCommand() *cobra.Command {
	var f flags
	root := &cobra.Command{
		Use:           `assay [flags] ["first message"]`,
		Short:         "assay connects a model to your code, and lets it search, read, edit and run.",
		Example:       examples,
		Version:       buildVersion(),
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          f.run,
	}
	f.define(root)
	// Set none of cobra's templates: they make the linker keep every method, 4 MB in all.
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(searchCommand(), grepCommand(), modelsCommand(), loginCommand(), logoutCommand(), sessionsCommand(), resumeCommand(), mcpCommand(), doctorCommand(), acpCommand())
	listModelsInHelp(root)
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "development"
}

// explainFlag words a bad flag as one line with the next step.
func explainFlag(cmd *cobra.Command, err error) error {
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("missing value for --%s; see %s --help", missing.GetFlag().Name, cmd.CommandPath())
	}
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
		return fmt.Errorf("%w; see %s --help\nUsage: %s", err, cmd.CommandPath(), cmd.UseLine())
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		return fmt.Errorf("%q is no value for --%s (%s); see %s --help", invalid.GetValue(), flag.Name, strings.ReplaceAll(flag.Usage, "`", ""), cmd.CommandPath())
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func sessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sessions",
		Short: "List this project's sessions, newest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := app.Sessions(".", os.Environ())
			if len(list) > 0 {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), termtext.Clean(app.SessionTable(list, "")))
			} else if err == nil {
				cmd.PrintErrln("this project has no sessions yet")
			}
			return err
		},
	}
}
