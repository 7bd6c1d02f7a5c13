package llm_test

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
)

func TestEstimates(t *testing.T) {
	digits := llm.UserText(strings.Repeat("7", 1000))
	pictures := llm.UserMessage(llm.Image{}, llm.ToolResult{Images: []llm.Image{{}}})
	for name, c := range map[string]struct {
		estimator   llm.Estimator
		request     llm.Request
		least, most int
	}{
		"by length":          {llm.Estimator{}, llm.Request{Messages: []*llm.Message{digits}}, 300, 320},
		"a digit is a token": {llm.Estimator{Scan: true}, llm.Request{Messages: []*llm.Message{digits}}, 1000, 1020},
		"a word is a token":  {llm.Estimator{Scan: true}, llm.Request{System: strings.Repeat(" word", 100)}, 100, 105},
		"images":             {llm.Estimator{}, llm.Request{Messages: []*llm.Message{pictures}}, 3200, 3220},
		"images not sent":    {llm.Estimator{SkipImages: true}, llm.Request{Messages: []*llm.Message{pictures}}, 1, 20},
		"tools":              {llm.Estimator{}, llm.Request{Tools: []llm.Tool{{Description: digits.Text()}}}, 400, 420},
	} {
		if got := c.estimator.Request(c.request); got < c.least || got > c.most {
			t.Errorf("%s: %d tokens, want %d to %d", name, got, c.least, c.most)
		}
	}
}
