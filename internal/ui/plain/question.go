package plain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/lines"
)

func (r *repl) ask(q app.Asked) {
	r.question = &q
	r.out.Line(lines.Normal, q.Body)
	r.out.Line(lines.Dim, q.Reason)
	for i, option := range q.Options {
		mark := " "
		if option.Current {
			mark = "*"
		}
		r.out.Line(lines.Normal, fmt.Sprintf("%s %d. %s  %s", mark, i+1, option.Name(), option.Description))
	}
	if q.Kind == ask.Approval {
		var choices []string
		for i, word := range approvalWords(q.Question) {
			choices = append(choices, fmt.Sprintf("%d. %s", i+1, word))
		}
		r.out.Line(lines.Dim, strings.Join(choices, "  ")+"  (or say what to do instead)")
	}
	if q.Kind == ask.Secret {
		r.in.hide()
	}
	r.promptFor(q.Question)
}

// approvalWords lists the answers to a question of yes or no, in the order of their numbers.
func approvalWords(q ask.Question) []string {
	if q.Always != "" {
		return []string{"yes", "always", "no"}
	}
	return []string{"yes", "no"}
}

func (r *repl) promptFor(q ask.Question) {
	var hint string
	switch {
	case q.Plan != "":
		hint = "[y/N, or say what to change] "
	case q.Kind == ask.Approval && q.Always != "":
		hint = fmt.Sprintf("[y/N, or a to always allow %s] ", q.Always)
	case q.Kind == ask.Approval, q.Kind == ask.Confirm:
		hint = "[y/N] "
	case q.Kind == ask.Choice:
		hint = "[number or name; Enter for none] "
	}
	r.out.EndLine()
	r.out.Write(lines.Bold, q.Title+" "+hint)
}

// answer settles the open question with a line of input.
func (r *repl) answer(text string) {
	q, text := r.question, strings.TrimSpace(text)
	r.question = nil
	var answer ask.Answer
	word, listed := strings.ToLower(text), approvalWords(q.Question)
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(listed) {
		word = listed[n-1]
	}
	switch {
	case q.Kind == ask.Line, q.Kind == ask.Secret:
		answer.Text = text
	case q.Kind == ask.Choice:
		// A line that picks nothing was not meant for the question.
		answer.Text = pick(q.Options, text)
		if answer.Text == "" {
			r.held = append(r.held, text)
		}
	case word == "y", word == "yes":
		answer.Yes = true
	case q.Always != "" && (word == "a" || word == "always"):
		answer.Yes, answer.Always = true, true
	case word == "n", word == "no":
	case q.Kind == ask.Confirm, strings.HasPrefix(text, "/"):
		r.held = append(r.held, text)
	default:
		answer.Text = text // a word to the model
	}
	q.Answer(answer)
}

func pick(options []ask.Option, text string) string {
	for i, option := range options {
		if strings.EqualFold(option.Value, text) || strings.EqualFold(option.Name(), text) || strconv.Itoa(i+1) == text {
			return option.Value
		}
	}
	return ""
}
