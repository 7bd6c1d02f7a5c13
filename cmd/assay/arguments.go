package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay-agent/assay/internal/conversation/session"
)

// arrange settles what the flag parser cannot, and returns the arguments for it.
// It goes to the folder of -C, for every subcommand alike. It gives -r and --worktree
// the name that follows. And it moves the message behind a "--", so that a message may start
// with a dash and, after -p, be the name of a subcommand.
func arrange(root *cobra.Command, args []string) ([]string, error) {
	var flags, message []string
	printing := false
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			message, args = append(message, args...), nil
		case isFlag(arg):
			flag, value, hasValue := lookUp(root.Flags(), arg)
			start := len(flags)
			flags = append(flags, arg)
			if name, _, _ := strings.Cut(arg, "="); flag == nil && otherFlags[name] != "" {
				return nil, fmt.Errorf("assay has no flag %s; use %s", name, otherFlags[name])
			}
			if flag == nil {
				continue
			}
			takesNext := flag.NoOptDefVal == "" || len(args) > 0 && isOptionalValue(flag, args[0])
			if !hasValue && takesNext {
				if len(args) == 0 {
					return flags, nil // the parser says that its value is missing
				}
				value, hasValue, args = args[0], true, args[1:]
				if flag.NoOptDefVal == "" {
					flags = append(flags, value)
				} else {
					flags[len(flags)-1] += "=" + value
				}
			}
			printing = printing || flag.Name == "print" || flag.Name == "prompt"
			if flag.Name == "cd" && hasValue {
				if err := os.Chdir(value); err != nil {
					return nil, fmt.Errorf("-C needs a folder to work in: %w", err)
				}
				flags = flags[:start]
			}
		case message == nil && !printing && isSubcommand(root, arg):
			return slices.Concat(flags, []string{arg}, args), nil
		case message == nil && !printing && refuses(arg, args):
			return nil, fmt.Errorf("assay has no subcommand %s: %s. To send the word to the model, put -- before it", arg, elsewhere[arg])
		default:
			message = append(message, arg)
		}
	}
	return slices.Concat(flags, []string{"--"}, message), nil
}

// isOptionalValue reports whether the word after a flag that needs no value is one.
func isOptionalValue(flag *pflag.Flag, word string) bool {
	if flag.Name == "worktree" {
		word = strings.ReplaceAll(word, "/", "-") // a branch's name may have folders
	}
	return (flag.Name == "resume" || flag.Name == "worktree") && !isFlag(word) && session.ValidID(word)
}

// isFlag tells a flag from a message that starts with a dash, such as a list.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-"), "=")
	return strings.HasPrefix(arg, "-") && name != "" && unicode.IsLetter(rune(name[0])) && !strings.ContainsFunc(name, unicode.IsSpace)
}

// lookUp returns the flag that an argument names, and any value that is part of
// it. Of several letters, as in -cp, it returns the last flag.
func lookUp(set *pflag.FlagSet, arg string) (flag *pflag.Flag, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, hasValue := strings.Cut(long, "=")
		return set.Lookup(name), value, hasValue
	}
	for i := 1; i < len(arg); i++ {
		flag = set.ShorthandLookup(arg[i : i+1])
		rest := arg[i+1:]
		if flag == nil || flag.NoOptDefVal == "" || strings.HasPrefix(rest, "=") {
			return flag, strings.TrimPrefix(rest, "="), rest != ""
		}
	}
	return flag, "", false
}

func isSubcommand(root *cobra.Command, word string) bool {
	// Cobra adds these only when it runs.
	added := []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	return slices.Contains(added, word) || slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == word || c.HasAlias(word) })
}

const (
	useInstaller = "to upgrade, run the installer again"
	useSettings  = "the settings are in ~/.assay/settings.json, and assay doctor checks them"
	usePrint     = `assay -p "TEXT" does one task`
	useLogin     = "assay login signs in"
	usePlugins   = "install plugins with Claude Code, and assay uses them too"
)

// elsewhere holds the subcommands of other agents, with the way to do each here.
var elsewhere = map[string]string{
	"update": useInstaller, "upgrade": useInstaller, "install": useInstaller, "config": useSettings, "settings": useSettings,
	"exec": usePrint, "run": usePrint, "auth": useLogin, "setup": useLogin, "setup-token": useLogin,
	"plugin": usePlugins, "plugins": usePlugins, "extensions": usePlugins,
	"version": "assay --version prints it", "continue": "assay -c goes on with the last session", "fork": "/fork copies a session",
	"init": "assay /init writes an AGENTS.md", "review": "assay /review reviews your changes", "status": "try assay doctor, or /status",
	"agents": "an agent is a file in .assay/agents", "skills": "assay -p /skills lists them", "stats": "assay -p /usage shows them",
	"serve": "assay acp serves an editor", "mcp-server": "assay acp serves an editor",
}

// otherFlags holds the flags of other agents that have another name here.
var otherFlags = map[string]string{
	"--dangerously-skip-permissions": "--mode full", "--dangerously-bypass-approvals-and-sandbox": "--mode full", "--yolo": "--mode full",
	"--permission-mode": "--mode", "--sandbox": "--mode", "--ask-for-approval": "--mode", "--full-auto": "--mode auto, which is the default",
	"--allowedTools": "--allow", "--allowed-tools": "--allow", "--max-turns": "--max-rounds", "--max-budget-usd": "--max-cost",
	"--output-format": "--json", "--json-schema": "--output-schema", "--no-session-persistence": "--no-save", "--ephemeral": "--no-save",
	"--system-prompt": "--system", "--session-id": "--session", "--effort": "--thinking",
}

// refuses reports whether a word is meant as another agent's subcommand. With more
// words after it, it is more likely the start of a sentence, unless it is a noun
// with a verb, as in "auth login", or is run with a task in quotes.
func refuses(word string, rest []string) bool {
	const nouns = "auth config settings plugin plugins extensions skills agents"
	const verbs = "login logout status list ls get set add remove install uninstall update enable disable marketplace"
	among := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	if word == "exec" || len(rest) == 0 || isFlag(rest[0]) {
		return elsewhere[word] != ""
	}
	return among(nouns, word) && among(verbs, rest[0]) || word == "run" && strings.Contains(rest[0], " ")
}
