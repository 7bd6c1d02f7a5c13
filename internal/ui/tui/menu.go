package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
)

// menu is the completions for what is before the cursor.
type menu struct {
	effects *effects
	draft   *editor.Editor
	ctx     context.Context
	app     App
	offered
}

// offered is the part of a menu that lasts until it closes.
type offered struct {
	list
	items []app.Completion
	moved bool
	// cancel is set while newer items are on their way; wanted, if Tab waits for them.
	cancel context.CancelFunc
	wanted bool
}

func (u *menu) close() {
	if u.cancel != nil {
		u.cancel()
	}
	u.offered = offered{}
}

// complete asks for completions. The old ones stay up until they come.
func (u *menu) complete() {
	if u.cancel != nil {
		u.cancel()
	}
	ctx, cancel := context.WithCancel(u.ctx)
	u.cancel, u.wanted = cancel, false
	typed := u.draft.BeforeCursor()
	u.effects.aside(func() action {
		items := u.app.Complete(ctx, typed)
		return func() {
			if ctx.Err() != nil {
				return
			}
			wanted := u.wanted
			u.close()
			u.items = items
			for _, item := range items {
				u.options = append(u.options, ask.Option{Value: item.Text, Description: item.Description})
			}
			if wanted && len(items) > 0 {
				u.accept()
			}
		}
	})
}

// press reports whether the menu took the key.
func (u *menu) press(key string, busy bool) bool {
	stale := u.cancel != nil
	switch {
	case key == "tab" && stale:
		u.wanted = true
	case key == "tab" && len(u.items) == 0:
		u.complete()
	case len(u.items) == 0:
		return false
	case key == "tab", key == "enter" && !stale && (u.moved || u.halfTyped(u.draft.BeforeCursor())):
		u.accept()
	case key == "esc":
		u.close()
		return !busy // interrupting must never take two presses
	case u.move(key):
		u.moved = true
	default:
		return false
	}
	return true
}

// halfTyped reports whether the cursor is in an unfinished /command or @path,
// which Enter then completes. An argument is sent as typed: it need not be listed.
func (u *menu) halfTyped(before string) bool {
	start := u.items[0].Start
	word := before[strings.LastIndexAny(before, " \n")+1:]
	if word != before && !strings.HasPrefix(word, "@") {
		return false
	}
	return !slices.ContainsFunc(u.items, func(c app.Completion) bool { return strings.TrimSpace(c.Text) == before[start:] })
}

func (u *menu) accept() {
	item := u.items[u.chosen]
	if !strings.HasSuffix(item.Text, "/") && !strings.HasSuffix(item.Text, " ") {
		item.Text += " "
	}
	u.draft.Complete(item.Start, item.Text)
	u.close()
	u.complete()
}
