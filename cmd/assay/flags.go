package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/config/toolname"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// newest stands for the id when --resume has none.
const newest = "newest"

// flags holds the command line of a conversation.
type flags struct {
	options                    app.Options
	prompt, resume             string
	worktree                   string
	thinking, mode, tools      string
	print, last                bool
	plain, json, noStdin       bool
	noColor, verbose, selftest bool
}

func (f *flags) define(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	set.BoolVarP(&f.print, "print", "p", false, "do the task in the message without asking anything, then exit")
	set.StringVar(&f.prompt, "prompt", "", "the same as -p `TEXT`")
	set.StringP("cd", "C", "", "work in the folder `DIR`") // see arrange
	set.BoolVarP(&f.last, "continue", "c", false, "resume this project's newest session")
	set.StringVarP(&f.resume, "resume", "r", "", "resume the session `ID`, or with none this project's newest")
	set.Lookup("resume").NoOptDefVal = newest
	set.StringVar(&f.options.Session, "session", "", "open the session `ID`, or start it if it is new")
	set.StringVar(&f.worktree, "worktree", "", "work in a git worktree of its own, on the branch `NAME`")
	set.Lookup("worktree").NoOptDefVal = unnamed
	set.StringVar(&f.options.OutputSchema, "output-schema", "", "make the last message JSON that fits the schema in `FILE`")
	set.BoolVar(&f.options.NoSave, "no-save", false, "keep no transcript of this run")
	f.defineShared(cmd)
	f.defineDisplay(cmd)
	set.BoolVar(&f.json, "json", false, "run headless, and print one JSON event a line")
	set.BoolVar(&f.noStdin, "no-stdin", false, "do not read standard input")
	set.BoolVar(&f.selftest, "selftest", false, "try this binary in a scratch folder, and exit")
	for _, name := range []string{"resume", "session"} {
		_ = cmd.RegisterFlagCompletionFunc(name, completeSession)
	}
}

func (f *flags) defineDisplay(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.plain, "plain", false, "read and print plain lines, for dumb terminals, screen readers and pipes")
	cmd.Flags().BoolVar(&f.noColor, "no-color", false, "use no colour, as with NO_COLOR")
}

// defineShared defines the flags that also hold for an editor's sessions.
func (f *flags) defineShared(cmd *cobra.Command) {
	set, o := cmd.Flags(), &f.options
	set.StringVarP(&o.Provider.Model, "model", "m", "", "use the model `ID`")
	set.StringVar(&o.Provider.Provider, "provider", "", "use the provider `NAME`; with --base, add it")
	set.StringVar(&o.Provider.Base, "base", "", "reach the provider at `URL`")
	set.StringVar(&o.Provider.Proxy, "proxy", "", "reach the provider through the proxy at `URL`")
	set.StringVar(&o.Provider.Key, "key", "", "store `KEY` in the vault for the provider; - asks for it")
	set.StringVarP(&f.thinking, "thinking", "t", "", "reason at `LEVEL`: off, minimal, low, medium, high, xhigh or max")
	set.StringVar(&o.System, "system", "", "replace the built-in system prompt with `TEXT`")
	set.StringVar(&o.AppendSystem, "append-system-prompt", "", "add `TEXT` to the system prompt")
	set.StringVar(&f.tools, "tools", "", "give the model only the tools in `LIST`, as in read,grep; \"\" for none")
	set.StringVar(&f.mode, "mode", "", "run in `MODE`: plan, ask, auto (the default) or full")
	set.StringArrayVar(&o.Allow, "allow", nil, "run commands that start with `PREFIX` unasked (repeatable)")
	set.StringArrayVar(&o.AddDirs, "add-dir", nil, "work in the folder `PATH` too (repeatable)")
	set.BoolVar(&o.Trust, "trust", false, "trust the project's hooks, servers and settings for this run")
	set.StringVar(&o.Check, "check", "", "send the model back until `COMMAND` passes")
	set.IntVar(&o.MaxRounds, "max-rounds", 0, "stop a turn after `N` requests")
	set.Float64Var(&o.MaxCost, "max-cost", 0, "stop once `USD` dollars are spent")
	set.BoolVar(&o.NoStream, "no-stream", false, "ask for each reply in one piece")
	set.StringVar(&o.Trace, "trace", "", "append every request and reply to `FILE`, without keys")
	set.BoolVar(&f.verbose, "verbose", false, "copy the log to standard error")
	_ = cmd.RegisterFlagCompletionFunc("mode", oneOf(guard.Modes()))
	_ = cmd.RegisterFlagCompletionFunc("thinking", oneOf(llm.ThinkingLevels()))
	_ = cmd.MarkFlagDirname("add-dir")
}

func oneOf[S ~string](values []S) cobra.CompletionFunc {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func completeSession(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	list, _ := app.Sessions(".", os.Environ())
	var ids []string
	for _, info := range list {
		ids = append(ids, cobra.CompletionWithDesc(info.ID, info.Title))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// settle checks the shared flags, and completes the options from them.
func (f *flags) settle(cmd *cobra.Command) (err error) {
	o, given := &f.options, cmd.Flags().Changed
	switch {
	case given("max-rounds") && o.MaxRounds < 1:
		return errors.New("--max-rounds must be 1 or more")
	case given("max-cost") && !(o.MaxCost > 0): // written so as to catch NaN
		return errors.New("--max-cost must be more than 0, in US dollars")
	}
	if given("thinking") {
		if o.Thinking, err = llm.ParseThinking(f.thinking); err != nil {
			return err
		}
	}
	if given("mode") {
		if o.Mode, err = guard.ParseMode(f.mode); err != nil {
			return err
		}
	}
	if given("tools") {
		o.Tools, err = parseTools(f.tools)
		if err != nil {
			return err
		}
	}
	if o.Provider.Key == "-" {
		if o.Provider.Key, err = askForKey(); err != nil {
			return fmt.Errorf("cannot read the key: %w", err)
		}
	}
	o.Cwd, o.Env, o.Version = ".", os.Environ(), cmd.Root().Version
	if f.verbose {
		o.Verbose = os.Stderr
	}
	return nil
}

// parseTools takes our names for tools, and those of other agents.
func parseTools(list string) ([]string, error) {
	if list == "default" {
		return nil, nil
	}
	names := []string{}
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		ours := toolname.Ours(name)
		if ours == nil || strings.HasPrefix(name, "mcp__") {
			return nil, fmt.Errorf("--tools: there is no tool %q; there are %s", name, strings.Join(toolname.All(), ", "))
		}
		names = append(names, ours...)
	}
	return names, nil
}

// settleSession decides which session to open.
func (f *flags) settleSession() error {
	if f.last {
		f.resume = cmp.Or(f.resume, newest)
	}
	switch {
	case f.options.NoSave && f.resume+f.options.Session != "":
		return errors.New("--no-save starts a session of its own; leave it out to go on with a saved one")
	case f.resume == "":
		return nil
	}
	f.options.Resume = true
	if f.resume != newest {
		if f.options.Session != "" {
			return errors.New("--resume ID and --session ID each name a session; give one of them")
		}
		f.options.Session = f.resume
	}
	return nil
}
