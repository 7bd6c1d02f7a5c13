package app

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// MaxAttachment is the limit, in bytes, for standard input or one attachment.
const MaxAttachment = 32 << 20

// mention is a path that the user named with @, perhaps with lines.
type mention struct {
	path        string
	first, last int
}

var (
	mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@(?:"([^"\n]+)"(\S*)|(\S+))`) })
	linesPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+):(\d+)(?:-(\d+))?$`) })
)

// mentions returns the paths that text names and that exist. Any other @word,
// such as a decorator or a person, is just a word.
func mentions(d dirs.Dirs, text string) []mention {
	if !strings.Contains(text, "@") {
		return nil
	}
	var found []mention
	for _, match := range mentionPattern().FindAllStringSubmatch(text, -1) {
		word := match[1] + match[2] + match[3]
		bare := strings.TrimRight(word, ".,;:!?)'`")
		candidates := []mention{{path: word}, {path: bare}}
		if parts := linesPattern().FindStringSubmatch(bare); parts != nil {
			first, _ := strconv.Atoi(parts[2])
			last, _ := strconv.Atoi(parts[3])
			candidates = append(candidates, mention{parts[1], first, max(first, last)})
		}
		for _, m := range candidates {
			if _, err := os.Stat(d.Abs(m.path)); err == nil && m.path != "" {
				if !slices.Contains(found, m) {
					found = append(found, m)
				}
				break
			}
		}
	}
	return found
}

// compose makes the message for an input that stands for text. Only what the
// user typed can attach files: a template may come from an untrusted project.
func (a *App) compose(ctx context.Context, kind session.Kind, input Input, text string) (session.Item, tools.Detail, error) {
	var detail tools.Detail
	text, images := joinText(text, input.Data), input.Images
	for _, m := range mentions(a.dirs, input.Text) {
		if a.guard.Private(fspath.Resolve(a.dirs.Abs(m.path))) {
			if _, err := a.guard.Read(ctx, m.path); err != nil {
				return session.Item{}, detail, fmt.Errorf("@%s is private, so the message was not sent; send it without the @, or approve the file", m.path)
			}
		}
		result, err := a.talk.workspace.Attach(ctx, m.path, m.first, m.last)
		if err != nil {
			return session.Item{}, detail, fmt.Errorf("cannot attach @%s: %w", m.path, err)
		}
		text, images = joinText(text, fmt.Sprintf("[attached: %s]\n%s", m.path, result.Text)), append(images, result.Images...)
		if attached, ok := result.Detail.(tools.Detail); ok {
			detail.Shown = append(detail.Shown, attached.Shown...)
			a.talk.visited = append(a.talk.visited, attached.Path)
		}
	}
	message := llm.UserText(valid(a.mask(text)))
	for _, image := range images {
		message.Content = append(message.Content, image)
	}
	if model := a.models.Chosen().Model(); len(images) > 0 && !model.Sees() {
		a.warn(model.ID + ` is not known to take images, so it gets none; if it does, give it "input": ["text", "image"] in models.json`)
	}
	item := session.NewItem(kind, message)
	if text != input.Text {
		item.Typed = a.mask(joinText(input.Text, termtext.Line(input.Data, summaryLength)))
	}
	return item, detail, nil
}

// LoadImage reads a picture for [Input.Images]. It may be called at any time.
func (a *App) LoadImage(path string) (llm.Image, error) {
	return (&tools.Workspace{Dirs: a.dirs}).LoadImage(path)
}
