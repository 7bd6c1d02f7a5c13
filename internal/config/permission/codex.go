package permission

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/assay-agent/assay/internal/base/textfile"
)

// PrefixRule is a call of prefix_rule in one of Codex's rules files.
type PrefixRule struct {
	// Pattern holds, for each of a command's first words, what it may be.
	Pattern [][]string
	// Decision is "allow", "prompt" or "forbidden".
	Decision      string
	Justification string
	// Path is the rule's file.
	Path string
}

// String writes the pattern as in "git push|fetch".
func (r PrefixRule) String() string {
	words := make([]string, len(r.Pattern))
	for i, choices := range r.Pattern {
		words[i] = strings.Join(choices, "|")
	}
	return strings.Join(words, " ")
}

// CodexRules reads the *.rules files in a folder. They are programs in Starlark,
// which assay does not run: it takes the calls whose arguments are strings, lists
// and names for those, and has a warning for each other statement.
func CodexRules(folder string) (rules []PrefixRule, warnings []string) {
	entries, _ := os.ReadDir(folder) // a folder that is not there holds no rules
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".rules") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		file, err := parseStarlark(path)
		if err != nil {
			warnings = append(warnings, unreadable(err))
			continue
		}
		names := constants{}
		for _, statement := range file.Stmts {
			switch rule, understood := names.statement(statement); {
			case !understood:
				warnings = append(warnings, fmt.Sprintf("%s:%d: this does not hold in assay, which takes only calls of prefix_rule with a list as the pattern, and allow, prompt or forbidden as the decision", path, syntax.Start(statement).Line))
			case rule.Pattern != nil:
				rule.Path = path
				rules = append(rules, rule)
			}
		}
	}
	return rules, warnings
}

func parseStarlark(path string) (*syntax.File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return new(syntax.FileOptions).Parse(path, text, 0)
}

// constants holds the expressions that a file has given names to.
type constants map[string]syntax.Expr

// statement returns the rule that s makes, if it makes one.
func (c constants) statement(s syntax.Stmt) (rule PrefixRule, understood bool) {
	switch s := s.(type) {
	case *syntax.AssignStmt:
		name, ok := s.LHS.(*syntax.Ident)
		if ok && s.Op == syntax.EQ {
			c[name.Name] = c.value(s.RHS)
			_, isCall := s.RHS.(*syntax.CallExpr)
			return rule, !isCall
		}
	case *syntax.ExprStmt:
		call, ok := s.X.(*syntax.CallExpr)
		if !ok {
			_, isComment := s.X.(*syntax.Literal)
			return rule, isComment
		}
		if name, ok := call.Fn.(*syntax.Ident); ok && name.Name == "prefix_rule" {
			return c.prefixRule(call.Args)
		} else if ok {
			return rule, name.Name == "host_executable" // it only narrows what a rule matches
		}
	}
	return rule, false
}

func (c constants) prefixRule(arguments []syntax.Expr) (rule PrefixRule, understood bool) {
	rule.Decision = "allow"
	for i, argument := range arguments {
		name := []string{"pattern", "decision", ""}[min(i, 2)]
		if named, ok := argument.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			name, argument = named.X.(*syntax.Ident).Name, named.Y // the parser allows only a name here
		}
		switch name {
		case "pattern":
			for _, word := range c.list(argument) {
				rule.Pattern = append(rule.Pattern, c.choices(word))
			}
		case "decision":
			rule.Decision = c.text(argument)
		case "justification":
			rule.Justification = c.text(argument)
		}
	}
	whole := rule.Pattern != nil && !slices.ContainsFunc(rule.Pattern, func(choices []string) bool { return slices.Contains(choices, "") })
	return rule, whole && slices.Contains([]string{"allow", "prompt", "forbidden"}, rule.Decision)
}

// choices returns the words that one place in a pattern stands for. An empty one
// is a word that could not be made out.
func (c constants) choices(e syntax.Expr) (words []string) {
	items := c.list(e)
	if items == nil {
		items = []syntax.Expr{e}
	}
	for _, item := range items {
		words = append(words, c.text(item))
	}
	return words
}

func (c constants) value(e syntax.Expr) syntax.Expr {
	if name, ok := e.(*syntax.Ident); ok {
		return c[name.Name]
	}
	return e
}

func (c constants) list(e syntax.Expr) []syntax.Expr {
	if list, ok := c.value(e).(*syntax.ListExpr); ok {
		return list.List
	}
	return nil
}

func (c constants) text(e syntax.Expr) (text string) {
	if literal, ok := c.value(e).(*syntax.Literal); ok {
		text, _ = literal.Value.(string)
	}
	return text
}

func (r *Rules) addCodex(folder string, show func(path string) string) {
	rules, warnings := CodexRules(folder)
	r.Warnings = append(r.Warnings, warnings...)
	for _, rule := range rules {
		if into := map[string]*List{"forbidden": &r.Deny, "prompt": &r.Ask}[rule.Decision]; into != nil {
			into.Commands = append(into.Commands, Rule{Text: rule.String(), Source: show(rule.Path), Why: rule.Justification, prefix: rule.Pattern})
		}
	}
}
