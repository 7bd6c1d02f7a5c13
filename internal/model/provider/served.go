package provider

import (
	"context"
	"fmt"
)

// OpenServed is [Registry.Open] for a caller that has another model to fall back
// on. It fails for an unknown model that a server of the user's does not list, as
// when an agent that was written for Claude Code asks Ollama for "haiku".
func (reg *Registry) OpenServed(ctx context.Context, name, usual string) (*Connection, error) {
	c, err := reg.Open(ctx, name, usual)
	if err != nil || !c.guessed || c.route.atVendor() {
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
