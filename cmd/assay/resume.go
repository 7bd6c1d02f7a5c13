package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
)

// offeredSessions is how many sessions the picker shows at once.
const offeredSessions = 20

func resumeCommand() *cobra.Command {
	var f flags
	var last bool
	cmd := &cobra.Command{
		Use:   "resume [ID]",
		Short: "Pick a session from all projects, and go on with it in its folder",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			picked, err := findSession(cmd.OutOrStdout(), args, last)
			if err != nil {
				return err
			}
			if err := os.Chdir(picked.Folder); err != nil {
				return fmt.Errorf("cannot go to the session's folder: %w; run assay -r %s where the project is now", err, picked.ID)
			}
			f.resume, f.plain = picked.ID, f.plain || !isTerminal(os.Stdin)
			return f.run(cmd, nil)
		},
	}
	cmd.Flags().BoolVar(&last, "last", false, "take the newest, without asking")
	f.defineDisplay(cmd)
	f.defineShared(cmd)
	return cmd
}

func findSession(out io.Writer, args []string, last bool) (none session.Located, _ error) {
	d, err := dirs.Locate(".", os.Environ())
	if err != nil {
		return none, err
	}
	all, err := session.Everywhere(d, math.MaxInt)
	switch {
	case err != nil:
		return none, err
	case len(all) == 0:
		return none, errors.New("there are no sessions yet; run assay to start one")
	case len(args) > 0:
		all = slices.DeleteFunc(all, func(s session.Located) bool { return s.ID != args[0] })
		if len(all) == 0 {
			return none, fmt.Errorf("no project has a session %s; assay resume lists them", args[0])
		}
	}
	if last || len(args) > 0 && len(all) == 1 {
		return all[0], nil
	}
	return pickSession(out, all)
}

// pickSession asks for a number. Any other words narrow the list.
func pickSession(out io.Writer, all []session.Located) (session.Located, error) {
	for matches := all; ; {
		shown := matches[:min(len(matches), offeredSessions)]
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		for i, s := range shown {
			fmt.Fprintf(table, "%2d\t%s\t%s\t%s\n", i+1, termtext.Line(s.Title, 50), s.Modified.Format("Jan 2 15:04"), termtext.Line(s.Folder, 200))
		}
		_ = table.Flush() // the question fails too, if nobody can see this
		fmt.Fprintf(out, "%d of %d sessions. A number resumes one, words search, and Enter leaves: ", len(shown), len(all))
		line, err := firstLine()
		answer := strings.ToLower(strings.TrimSpace(string(line)))
		if err != nil || answer == "" {
			return session.Located{}, errors.Join(err, errors.New("no session was picked"))
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(shown) {
			return shown[n-1], nil
		}
		matches = slices.DeleteFunc(slices.Clone(all), func(s session.Located) bool {
			text := strings.ToLower(s.ID + " " + s.Title + " " + s.Folder)
			return slices.ContainsFunc(strings.Fields(answer), func(word string) bool { return !strings.Contains(text, word) })
		})
	}
}
