package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/assay-agent/assay/llm/ollama"
)

// ollamaWindow leaves an agent room to work, and fits the memory of most machines.
const ollamaWindow = 32_768

// sizeOllama learns what the model can do, and settles the window to load it with.
// That is done once, since a change makes Ollama load the model again.
func (c *Connection) sizeOllama(ctx context.Context) {
	if c.known().sized {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	server := ollama.New(c.endpoint)
	details, err := server.Describe(ctx, c.declared.ID)
	if err != nil {
		return // The request will meet the same failure, and can say more about it.
	}
	loaded, _ := server.Loaded(ctx)
	inMemory, _ := findModel(loaded, c.declared.ID)
	window := cmp.Or(c.chosenOllamaWindow(), max(ollamaWindow, details.Configured, inMemory.ContextWindow))
	if details.Longest > 0 && (details.Remote || window > details.Longest) {
		window = details.Longest
	}
	c.learn(func(f *facts) {
		f.sized, f.window = true, window
		f.noTools = f.noTools || details.Lacks("tools")
		f.noImages, f.noReasoning = details.Lacks("vision"), details.Lacks("thinking")
		f.thinks = slices.Contains(details.Capabilities, "thinking")
		f.longest = details.Longest
	})
}

// chosenOllamaWindow returns the window that the user has asked for, or zero.
func (c *Connection) chosenOllamaWindow() int {
	defs := c.registry.definitions()
	if defs.catalog.Owns(c.declared.ID) && c.declared.ContextWindow > 0 {
		return c.declared.ContextWindow
	}
	window, _ := strconv.Atoi(defs.env.Get("OLLAMA_CONTEXT_LENGTH"))
	return max(window, 0)
}

// shrinkOllama halves a window that does not fit in memory, and reports whether
// what is left is worth trying.
func (c *Connection) shrinkOllama(window int) bool {
	if window <= localWindow {
		return false
	}
	half := max(window/2, localWindow)
	c.learn(func(f *facts) { f.sized, f.window, f.longest = true, half, half })
	c.registry.notify(true, fmt.Sprintf("Ollama has no memory for %s with a window of %d tokens; trying %d", c.declared.ID, window, half))
	return true
}
