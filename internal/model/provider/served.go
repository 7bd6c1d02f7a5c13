package provider

import (
	"context"
	"fmt"
	"strings"
)

// OpenServed is [Registry.Open] for a caller that has another model to fall back
// on. It fails when an agent that was written for Claude Code asks a server of the
// user's for a Claude that it does not list. Any other name is taken as meant,
// since servers have more models than they list.
func (reg *Registry) OpenServed(ctx context.Context, name, usual string) (*Connection, error) {
	c, err := reg.Open(ctx, name, usual)
	if err != nil || !c.guessed || c.route.atVendor() || !namesClaude(name) {
		return c, err
	}
	listed := reg.listing(c.route.name)
	if listed == nil {
		listed, _ = reg.list(ctx, c.route) // A server with no list may still have the model.
	}
	if _, ok := findModel(listed, c.declared.ID); !ok && len(listed) > 0 {
		return nil, fmt.Errorf("%s does not list it", c.route.name)
	}
	return c, nil
}

func namesClaude(name string) bool {
	name = strings.ToLower(name)
	return name == "haiku" || name == "sonnet" || name == "opus" || strings.HasPrefix(name, "claude-")
}
